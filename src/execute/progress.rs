//! Tells the caller of each step as it happens.

use crate::procedure::{Status, Step};

pub trait Progress {
    /// Another run holds the lock, or someone has to act before a step can end.
    fn waiting_for(&mut self, _what: &str) {}

    /// `detail` is the step's own, without secrets.
    fn begin(&mut self, _step: &Step, _name: &str, _detail: &str) {}

    /// The step that has begun is still waiting.
    fn tick(&mut self) {}

    /// A line that a program has printed, without secrets.
    fn output(&mut self, _line: &str) {}

    /// Also for a step that was only listed, and so never began.
    fn end(&mut self, _name: &str, _detail: &str, _status: Status) {}
}

pub struct Silent;

impl Progress for Silent {}
