//! The steps of a plan.

use std::time::Duration;

use super::{Action, ClusterWait, DrainPolicy, FileChanges, HostChanges};
use crate::cluster::{NodeAccess, WantedNode};
use crate::files::paths::RECORD_FOLDER;
use crate::node::KUBELET;
use crate::record::{FailedChange, Restart};
use crate::types::shell_line;

pub enum Step {
    /// Starts the kubelet of a join that was cut short, to see whether that join had worked.
    StartKubelet,
    /// Removes the marker of such a join, and its bootstrap credentials.
    KeepJoin,
    /// Stops the kubelet, and removes these files of a failed join and its marker.
    CleanUp(Vec<String>),
    /// One step, since the files and the record change together.
    WriteFiles(Box<FileChanges>),
    /// The same, for a rollback by `converge`.
    RestoreFiles(Box<FileChanges>),
    PrepareHost(HostChanges),
    RefreshConfig(Vec<String>),
    ReloadUnits,
    Restart(Restart),
    EnableKubelet,
    Join {
        command: Vec<String>,
        time_limit: Duration,
        down_limit: Duration,
    },
    AwaitHealth(HealthWait),
    /// Notes in the record that the files are known to work, and removes the marker of a join.
    RecordHealth(Option<FailedChange>),
    RemoveJoinFile(String),
    /// With the reason to wait.
    AwaitCluster(ClusterWait, String),
    Drain {
        access: NodeAccess,
        policy: DrainPolicy,
        pods: usize,
    },
    /// Waits this long for the Node to be Ready.
    Uncordon(NodeAccess, Duration),
    SyncNode {
        access: NodeAccess,
        wanted: WantedNode,
        detail: String,
    },
    DeleteNode(NodeAccess),
    UpgradeNode {
        command: Vec<String>,
        kubeadm_version: Option<String>,
    },
    Reset(Vec<String>),
    /// These, and then the record with its folder.
    RemoveOwnFiles(Vec<String>),
    /// One that is due, and that the caller has switched off.
    Skipped(Box<Step>),
}

#[derive(Clone)]
pub struct HealthWait {
    /// Without one, running counts as healthy.
    pub url: Option<String>,
    pub time_limit: Duration,
    pub period: Duration,
}

impl HealthWait {
    /// systemd starts a dead kubelet again every 10 seconds, so by now it has died three times.
    pub fn down_limit(&self) -> Duration {
        self.time_limit.min(Duration::from_secs(25))
    }
}

impl Step {
    /// Its name in a response, and what it does. `None` for one that only keeps a record, or prepares the next.
    pub fn description(&self) -> Option<(&'static str, String)> {
        Some(match self {
            Self::StartKubelet => {
                ("settle-join", "start the kubelet, and join again unless it stays healthy".into())
            }
            Self::KeepJoin => ("settle-join", "keep an interrupted join, which had succeeded".into()),
            Self::CleanUp(files) if files.is_empty() => {
                ("clean-up", "stop the kubelet after a failed join".into())
            }
            Self::CleanUp(files) => (
                "clean-up",
                format!("stop the kubelet and remove what a failed join left: {}", files.join(", ")),
            ),
            Self::WriteFiles(files) => ("write-files", changed_files(files)?),
            Self::RestoreFiles(files) => {
                ("roll-back", format!("go back to the last healthy files: {}", changed_files(files)?))
            }
            Self::PrepareHost(changes) => {
                ("prepare-host", Some(changes.commands().join(", ")).filter(|detail| !detail.is_empty())?)
            }
            Self::RefreshConfig(command) => ("refresh-config", shell_line(command)),
            Self::Restart(Restart { service, remove_while_stopped, .. }) => {
                let removed = remove_while_stopped.iter().map(|path| format!(", without {path}"));
                let name = if service == KUBELET { "restart-kubelet" } else { "restart-runtime" };
                (name, format!("restart {service}{}", removed.collect::<String>()))
            }
            Self::EnableKubelet => ("enable-kubelet", "enable kubelet".into()),
            Self::Join { command, .. } => ("join", shell_line(command)),
            Self::AwaitHealth(wait) => {
                ("await-health", format!("see the kubelet stay healthy for {} s", wait.period.as_secs()))
            }
            Self::RecordHealth(_) | Self::ReloadUnits => return None,
            Self::RemoveJoinFile(path) => ("remove-join-file", format!("remove {path}")),
            Self::AwaitCluster(wait, reason) => {
                ("await-cluster", format!("wait up to {} s. {reason}", wait.time_limit.as_secs()))
            }
            Self::Drain { access, pods, .. } => {
                ("drain", format!("cordon {} and evict {pods} of its pods", access.name))
            }
            Self::Uncordon(access, _) => ("uncordon", format!("uncordon {} once it is Ready", access.name)),
            Self::SyncNode { detail, .. } => ("sync-node", detail.clone()),
            Self::DeleteNode(access) => ("delete-node", format!("delete the Node {}", access.name)),
            Self::UpgradeNode { command, .. } => ("upgrade-node", shell_line(command)),
            Self::Reset(command) => ("reset", shell_line(command)),
            Self::RemoveOwnFiles(files) => (
                "remove-files",
                format!("remove {}", [files.as_slice(), &[RECORD_FOLDER.to_owned()]].concat().join(", ")),
            ),
            Self::Skipped(step) => step.description()?,
        })
    }

    pub fn is_change(&self) -> bool {
        !matches!(self, Self::AwaitHealth(_) | Self::AwaitCluster(..) | Self::Skipped(_))
            && self.description().is_some()
    }
}

fn changed_files(files: &FileChanges) -> Option<String> {
    let verb = |action| match action {
        Action::Create => "create",
        Action::Update => "update",
        Action::Remove => "remove",
    };
    let each: Vec<String> =
        files.actions().map(|(path, action)| format!("{} {path}", verb(action))).collect();
    files
        .changes_anything
        .then(|| if each.is_empty() { "update kubejoin's record".into() } else { each.join(", ") })
}
