//! Tells the caller of each step as it happens.

use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct StepReport {
    pub name: &'static str,
    pub detail: String,
    pub status: Status,
    #[serde(skip)]
    pub is_change: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Done,
    /// In a dry run.
    Would,
    Skipped,
    Failed,
    /// Done, and then rolled back.
    Undone,
}

pub trait Progress {
    /// Another run holds the lock.
    fn waiting_for(&mut self, _holder: &str) {}

    fn begin(&mut self, _step: &StepReport) {}

    /// The step that has begun is still waiting.
    fn tick(&mut self) {}

    /// Also for a step that was only listed, and so never began.
    fn end(&mut self, _step: &StepReport) {}
}

pub struct Silent;

impl Progress for Silent {}
