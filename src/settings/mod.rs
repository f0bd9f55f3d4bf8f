//! Kubelet settings with their types, from a request or from a node's files, and what they come to together.

mod coerce;
mod command_line;
mod effective;
mod fields;
pub mod flag_text;
mod flags;
mod kubelet_files;
mod names;
mod printed_zeros;
mod reserved;
mod setting;

pub use command_line::flag_shapes;
pub use effective::{Base, Effective, gate_in};
pub use names::absent;
pub use reserved::{amount, threshold_of};
pub use setting::{
    Setting, Settings, is_empty, is_zero, require_same, same_durations, same_setting, text_of,
};
