//! From what was observed and what is asked for to a list of steps. It reads nothing and writes nothing.

mod apply;
mod change;
mod cluster;
pub mod converge;
mod files;
mod host;
mod kubeadm_flags;
mod kubelet_config;
pub mod leave;
mod order;
mod policy;
mod rollback;
mod runtime;
mod step;
mod summary;

pub use apply::apply;
pub use change::{Action, Change, Diff};
pub use cluster::{ClusterWait, sync_node};
pub use files::FileChanges;
pub use host::HostChanges;
pub use policy::{DrainPolicy, Policy};
pub use rollback::{rollback, rollback_to_healthy};
pub use step::{HealthWait, Step};
pub use summary::at_restart;

use crate::record::Restart;

/// A dry run is a plan that is not carried out.
#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
}

/// The changes to a node's files, which `apply` and `rollback` stop at and `converge` goes on from.
pub struct FilePlan {
    pub files: FileChanges,
    pub host: HostChanges,
    /// Where the kubelet answers once they are made.
    pub health_url: Option<String>,
    pub refresh_command: Option<Vec<String>>,
    /// Of all that decides whether the kubelet survives them.
    pub outcome_digest: String,
}

impl Plan {
    /// The restarts in it: those that are switched off, or with `with_own` all of them.
    pub fn restarts(&self, with_own: bool) -> Vec<&Restart> {
        let steps = self.steps.iter().filter_map(|step| match step {
            Step::Skipped(step) => Some(&**step),
            step => with_own.then_some(step),
        });
        steps
            .filter_map(|step| if let Step::Restart(restart) = step { Some(restart) } else { None })
            .collect()
    }
}

impl FilePlan {
    /// The files, and the restarts that they leave to the caller.
    pub fn into_plan(self) -> Plan {
        let restarts = self
            .files
            .restarts
            .clone()
            .into_iter()
            .map(|restart| Step::Skipped(Step::Restart(restart).into()));
        Plan { steps: [Step::WriteFiles(self.files.into())].into_iter().chain(restarts).collect() }
    }
}
