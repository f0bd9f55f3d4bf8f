//! The steps that take this machine out of its cluster.

use super::Executor;
use crate::files::paths::LEAVE_MARKER;
use crate::procedure::Failure;
use crate::procedure::leave::LeaveStep;

impl Executor<'_> {
    pub(super) fn leave(&mut self, step: &LeaveStep) -> Result<(), Failure> {
        match step {
            LeaveStep::MarkLeaving(name) => Ok(self.write_marker(LEAVE_MARKER, name)?),
            LeaveStep::Reset(command) => self.kubeadm(command),
            LeaveStep::RemoveOwnFiles(files) => {
                self.remove(files.iter().map(String::as_str))?;
                Ok(self.remove_record()?)
            }
        }
    }
}
