//! The API server: how to reach it, and the few objects that a worker reads or changes there.

mod client;
pub mod discovery;
mod node;
mod obstacle;
pub mod pods;
mod trust;

pub use client::Client;
pub use node::{NodeAccess, NodeChanges, NodeObject, WantedNode};
pub use obstacle::{Obstacle, Outlook};
pub use trust::Trust;
