//! From bytes to a `Request`: parsing, limits, layers, and the forms in which values really arrive.

mod checked;
mod document;
mod go_yaml;
mod host_facts;
mod join_command;
mod json;
mod knockouts;
mod layers;
mod limits;
mod map_forms;
mod node_object;
mod options;
mod reader;
mod taints;
mod value;
mod yaml;

pub use checked::{Discovery, Request};
pub use document::{Document, Unreadable};
pub use layers::Layers;
pub use limits::LARGEST_INPUT;
pub use options::{Kind, OPTIONS, RequestOption};
pub use value::{Content, Map, Value};
