//! One file for each command. Each calls the stages in order, and decides nothing else.

mod apply;
mod check;
mod converge;
mod facts;
mod outcome;
mod render;
mod response;
mod rollback;

pub use apply::apply;
pub use check::check;
pub use converge::{Converge, converge};
pub use facts::facts;
pub use outcome::Outcome;
pub use render::render;
pub use response::Response;
pub use rollback::rollback;

/// What the commands that change a node share.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub root: Option<&'a std::path::Path>,
    pub dry_run: bool,
    pub diff: bool,
}
