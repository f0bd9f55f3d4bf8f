//! What `apply` and `rollback` tell their callers, so that no wrapper needs a rule of its own.

use serde::Serialize;

use super::NodeStatus;
use crate::execute::{Status, StepReport};
use crate::files::Seen;
use crate::files::paths::JOIN_MARKER;
use crate::node::{JoinFile, Membership};
use crate::observe::Observed;
use crate::plan::{Action, Diff, FilePlan};
use crate::record::Restart;
use crate::request::Request;
use crate::types::Secrets;

#[derive(Clone, Default, Serialize)]
pub struct Outcome {
    pub changed: bool,
    pub joined: bool,
    pub membership: Membership,
    pub changes: Vec<Changed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Vec<Diff>>,
    pub restart_required: Vec<String>,
    pub daemon_reload: bool,
    pub remove_while_stopped: Vec<String>,
    pub refresh_command: Option<Vec<String>>,
    pub health_url: Option<String>,
    pub join_file: String,
    /// Whether that file is a worker's, and the join that needed its token is over.
    pub join_file_spent: bool,
    /// A wrapper creates it before the join and removes it after, so a join that was cut short shows.
    pub join_marker: String,
    pub join_unfinished: bool,
    /// What a failed join leaves that would stop the next one. Empty where nothing may be deleted.
    pub join_leftovers: Vec<String>,
    #[serde(flatten)]
    pub run: Option<Run>,
    #[serde(flatten)]
    pub status: Option<NodeStatus>,
}

/// What `converge`, `sync-node` and `leave` add.
#[derive(Clone, Default, Serialize)]
pub struct Run {
    pub steps: Vec<StepReport>,
    pub rolled_back: bool,
    /// Whether the kubelet is healthy, and runs what was asked.
    pub in_sync: bool,
    pub needs_token: bool,
    /// Whether the Node needs a change that only an administrator may make.
    pub needs_admin: bool,
    pub node_name: Option<String>,
    pub request_digest: Option<String>,
    pub applied_request_digest: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Changed {
    pub path: String,
    pub action: Action,
}

impl Outcome {
    /// What holds even when nothing is planned.
    pub fn of_node(observed: &Observed, request: &Request) -> Self {
        let (joined, join_file) = (observed.facts.joined == Some(true), request.join_file());
        Self {
            joined,
            membership: observed.join.membership,
            health_url: observed.health_url(),
            join_file: join_file.to_owned(),
            join_file_spent: joined
                && matches!(JoinFile::read(&observed.files, join_file), Seen::Present(JoinFile::Workers)),
            join_marker: JOIN_MARKER.to_owned(),
            join_unfinished: observed.join.has_marker,
            join_leftovers: observed.join.leftovers.clone(),
            ..Self::default()
        }
    }

    /// The outcome once these files are written. `secrets` is given when a diff is wanted.
    pub fn with_files(&self, planned: &FilePlan, secrets: Option<&Secrets>) -> Self {
        let files = &planned.files;
        let mut outcome = Self {
            changed: files.changes_anything,
            changes: files.actions().map(|(path, action)| Changed { path: path.clone(), action }).collect(),
            diff: secrets.map(|secrets| files.changes.iter().map(|change| change.diff(secrets)).collect()),
            health_url: planned.health_url.clone(),
            refresh_command: planned.refresh_command.clone(),
            ..self.clone()
        };
        outcome.set_due(&files.restarts.iter().collect::<Vec<_>>());
        outcome
    }

    pub fn set_run(&mut self, run: Run) {
        self.changed = run.steps.iter().any(|step| step.is_change && step.status != Status::Skipped);
        self.run = Some(run);
    }

    pub fn add_earlier_changes(&mut self, earlier: Self) {
        self.changes.retain(|change| earlier.changes.iter().all(|first| first.path != change.path));
        self.changes.splice(0..0, earlier.changes);
        self.diff =
            earlier.diff.map(|diff| diff.into_iter().chain(self.diff.take().into_iter().flatten()).collect());
    }

    pub fn set_due(&mut self, restarts: &[&Restart]) {
        self.restart_required = restarts.iter().map(|restart| restart.service.clone()).collect();
        self.daemon_reload = restarts.iter().any(|restart| restart.daemon_reload);
        self.remove_while_stopped =
            restarts.iter().flat_map(|restart| restart.remove_while_stopped.clone()).collect();
    }
}
