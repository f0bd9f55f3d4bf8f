//! From what was observed and what is asked for to a list of steps. It reads nothing and writes nothing.

mod apply;
mod change;
mod files;
mod kubeadm_flags;
mod kubelet_config;
mod order;
mod rollback;
mod runtime;

pub use apply::apply;
pub use change::{Action, Change, Diff};
pub use files::FileChanges;
pub use rollback::rollback;

use crate::record::Restart;

/// A dry run is a plan that is not carried out.
pub struct Plan {
    pub steps: Vec<Step>,
    /// Where the kubelet answers once the plan is carried out.
    pub health_url: Option<String>,
    pub refresh_command: Option<Vec<String>>,
}

pub enum Step {
    /// One step, since the files and the record change together.
    WriteFiles(Box<FileChanges>),
    Restart(Restart),
}

impl Plan {
    fn new(files: FileChanges, health_url: Option<String>) -> Self {
        let restarts: Vec<Step> = files.restarts.iter().cloned().map(Step::Restart).collect();
        let steps = [Step::WriteFiles(files.into())].into_iter().chain(restarts).collect();
        Self { steps, health_url, refresh_command: None }
    }
}
