//! JSON and YAML: parsing within limits, values that know their line, and writing and editing YAML.

mod equality;
mod go_yaml;
mod json;
mod limits;
mod parse;
mod value;
pub mod write_yaml;
mod yaml;
pub mod yaml_edit;

pub use equality::{same_by, same_value};
pub use limits::LARGEST_INPUT;
pub use parse::{Document, Unreadable, decode};
pub use value::{Content, Map, Value};
