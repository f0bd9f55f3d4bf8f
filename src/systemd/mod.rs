//! A service's command line, worked out from its files as systemd does.

mod arguments;
pub mod conf_files;
mod environment_file;
mod service;
mod unit_file;
mod words;

pub use arguments::Argument;
pub use environment_file::{Assignment, environment_file};
pub use service::Service;
pub use words::Word;
