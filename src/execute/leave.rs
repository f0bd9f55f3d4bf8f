//! The steps that take this machine out of its cluster.

use std::time::Duration;

use super::Executor;
use crate::files::paths::LEAVE_MARKER;
use crate::finding::{Code, listed};
use crate::node::KUBELET;
use crate::procedure::Failure;
use crate::procedure::leave::{LeaveStep, Reset};
use crate::runtime::host_folder;
use crate::system::PodRuntime;

/// A container that has just been stopped can hold on to its pod or its volume for a moment.
const ATTEMPTS: usize = 5;
const PAUSE: Duration = Duration::from_secs(1);

impl Executor<'_> {
    pub(super) fn leave(&mut self, step: &LeaveStep) -> Result<(), Failure> {
        match step {
            LeaveStep::MarkLeaving(name) => Ok(self.write_marker(LEAVE_MARKER, name)?),
            LeaveStep::Reset(reset) => self.while_stopped(KUBELET, |executor| executor.reset(reset)),
            LeaveStep::EditRuntimeConfig(edits) => {
                for edit in edits {
                    self.system.disk.prepare(&edit.path, Some(&edit.content), None)?.commit()?;
                }
                Ok(())
            }
            LeaveStep::RemoveOwnFiles(files) => {
                for path in files {
                    self.system.disk.remove(path)?;
                    if let Some(folder) = host_folder(path) {
                        self.system.disk.remove_empty_folder(folder)?;
                    }
                }
                Ok(self.remove_record()?)
            }
        }
    }

    /// No file is deleted until every volume is unmounted.
    fn reset(&mut self, reset: &Reset) -> Result<(), Failure> {
        if let Some(runtime) = &reset.runtime {
            self.remove_pods(runtime)?;
        }
        // The kubelet has made and removed pods' folders until now.
        let mut state = Vec::new();
        for folders in &reset.folders {
            state.extend(folders.state(&*self.system.disk)?);
        }
        for path in &state {
            self.unmount_below(path)?;
        }
        for path in &state {
            self.log(&format!("remove {path}"));
            self.system.disk.remove_tree(path)?;
        }
        self.remove(reset.files.iter().map(String::as_str))
    }

    /// A stopped pod whose network cannot be taken down does no harm, and the next kubelet collects it.
    fn remove_pods(&mut self, runtime: &PodRuntime) -> Result<(), Failure> {
        let host = self.host()?;
        let failed = |what: String| Failure::Step(Code::StepFailed, format!("{runtime} {what}."));
        let list = || runtime.pods(host).map_err(|error| failed(format!("does not list its pods: {error}")));
        let mut running = Vec::new();
        for _ in 0..ATTEMPTS {
            for pod in list()? {
                if let Err(error) = runtime.remove(host, &pod) {
                    self.log(&format!("the pod {} is not removed: {error}", pod.name));
                }
                self.progress.tick();
            }
            running = list()?.into_iter().filter(|pod| pod.is_running).map(|pod| pod.name).collect();
            if running.is_empty() {
                return Ok(());
            }
            host.sleep(PAUSE);
        }
        Err(failed(format!("does not stop {}. Its log says why", listed(running, "and"))))
    }

    /// Never lazily, which would hide a volume that is still being written to.
    fn unmount_below(&mut self, path: &str) -> Result<(), Failure> {
        let mut attempt = 1;
        loop {
            let mounts = self.system.disk.mounts_below(path)?;
            let Some(mount) = mounts.last() else { return Ok(()) };
            self.log(&format!("umount {mount}"));
            let result = self.command(&["umount", mount]);
            if self.system.disk.mounts_below(path)?.len() < mounts.len() {
                continue;
            }
            if attempt == ATTEMPTS {
                let cause = result.err().map(|failure| failure.finding().message).unwrap_or_default();
                let message = format!("The volume at {mount} stays mounted, so no file was deleted. {cause}");
                return Err(Failure::Step(Code::StepFailed, message.trim_end().to_owned()));
            }
            attempt += 1;
            self.host()?.sleep(PAUSE);
        }
    }
}
