//! From bytes to a `Request`: parsing, limits, layers, and the forms in which values really arrive.

mod document;
mod env_file;
mod join_command;
mod json;
mod layers;
mod limits;
mod map_forms;
mod node;
mod options;
mod reader;
mod request;
mod taints;
mod yaml;

pub use document::{Document, Unreadable};
pub use env_file::{Argument, arguments, environment_file};
pub use layers::Layers;
pub use limits::LARGEST_INPUT;
pub use node::{Map, Node, Value};
pub use options::{Kind, OPTIONS, RequestOption};
pub use request::{Discovery, Request};
