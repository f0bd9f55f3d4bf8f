//! From documents to a `Request`: options, layers, and the forms in which values really arrive.

mod blanks;
mod checked;
mod host_facts;
mod join_command;
mod knockouts;
mod layers;
mod map_forms;
mod node_object;
mod options;
mod reader;
mod registries;
mod taints;

pub use checked::{Discovery, Request};
pub use layers::Layers;
pub use options::{Kind, OPTIONS, RequestOption};
