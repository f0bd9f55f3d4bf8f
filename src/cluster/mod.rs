//! The API server: how to reach it, and the few objects that a worker reads or changes there.

mod client;
mod connection;
pub mod discovery;
mod node;
mod obstacle;
pub mod pods;

pub use client::{Answer, ApiError, Call, Client};
pub use connection::{Authority, Connection, Identity};
pub use node::{NodeAccess, NodeChanges, NodeObject, WantedNode};
pub use obstacle::{Obstacle, Outlook};
