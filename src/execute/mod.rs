//! The only writer. It carries out the steps of a plan, and decides nothing.

mod disk;
mod files;

use crate::node::FileError;
use crate::plan::{Plan, Step};
use crate::system::{Lock, System};

/// Carries out the steps that change files, and leaves the rest to the caller.
pub fn file_steps(plan: &Plan, system: &System, lock: &mut Lock) -> Result<(), FileError> {
    plan.steps.iter().try_for_each(|step| match step {
        Step::WriteFiles(changes) => files::write(changes, system, lock),
        Step::Restart(_) => Ok(()),
    })
}
