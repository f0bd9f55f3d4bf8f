//! A service's command line, worked out from its files as systemd does.

mod arguments;
pub mod conf_files;
mod dependencies;
mod environment_file;
mod service;
mod specifiers;
mod unit_file;
mod words;

pub use arguments::Argument;
pub use dependencies::{restarts_with, starts_at_boot};
pub use environment_file::{Assignment, environment_file, is_in_name, variable_names};
pub use service::{PreStart, Service, Variable};
pub use words::Word;
