//! What kubejoin knows, for people and for editors.

mod details;
mod explain;
mod schema;

pub use explain::explain;
pub use schema::{response_schema, schema};
