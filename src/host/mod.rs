//! The only reader of the node.

mod root;

pub use root::{IoFailure, Root, unless_missing};
