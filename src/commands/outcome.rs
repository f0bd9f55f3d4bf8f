//! What the commands that change a node tell their callers, so that no wrapper needs a rule of its own.

use serde::Serialize;

use super::NodeStatus;
use crate::files::Seen;
use crate::files::paths::JOIN_MARKER;
use crate::node::{JoinFile, Membership};
use crate::plan::{Action, Diff, FileChanges};
use crate::procedure::{Description, History, Phase, Round, Status, Step};
use crate::record::Restart;
use crate::request::Request;
use crate::resolve::KnownNode;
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
    pub reload_required: Vec<String>,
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
    /// Whether the node was compared with a sound request, so that an error means that it differs.
    #[serde(skip)]
    pub is_assessed: bool,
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
    /// Set by `leave`, so that an administrator deletes this machine's Node and no namesake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine_id: Option<String>,
    pub request_digest: Option<String>,
    pub applied_request_digest: Option<String>,
    /// Whether the run has changed something or waited in vain, so that an error is a failure and no refusal.
    #[serde(skip)]
    pub is_past_refusal: bool,
}

#[derive(Clone, Serialize)]
pub struct StepReport {
    pub name: &'static str,
    pub detail: String,
    pub status: Status,
}

#[derive(Clone, Serialize)]
pub struct Changed {
    pub path: String,
    pub action: Action,
}

impl Outcome {
    /// What holds even when nothing is planned.
    pub fn of_node(known: &KnownNode<'_>, request: &Request) -> Self {
        let observed = known.observed;
        let join_file = request.join_file();
        let is_workers =
            matches!(JoinFile::read(&observed.files, join_file), Seen::Present(JoinFile::Workers));
        Self {
            joined: known.is_joined(),
            membership: observed.join.membership,
            health_url: observed.health_url(),
            join_file: join_file.to_owned(),
            join_file_spent: known.is_joined() && is_workers,
            join_marker: JOIN_MARKER.to_owned(),
            join_unfinished: observed.join.has_marker,
            join_leftovers: observed.join.leftovers.clone(),
            ..Self::default()
        }
    }

    /// What a run has done. `secrets` is given when a diff is wanted.
    pub fn after(
        history: &History,
        known: &KnownNode<'_>,
        request: &Request,
        secrets: Option<&Secrets>,
    ) -> Self {
        let mut outcome = Self::of_node(known, request);
        for (step, status) in history.steps() {
            // A write that fails before it has replaced a file leaves nothing, and one that fails later is rolled back.
            let has_changed = status != Status::Failed || !matches!(step, Step::WriteFiles(_));
            outcome.changed |= step.is_change() && has_changed;
            if let Step::WriteFiles(files) = step
                && has_changed
            {
                outcome.add_changes(files, secrets);
            }
        }
        if let Some(expected) = history.expected() {
            outcome.refresh_command.clone_from(&expected.refresh_command);
            // Only a join brings the cluster's config, and with it the real health endpoint.
            if !history.round(Phase::ProveJoin).is_some_and(Round::has_acted) {
                outcome.health_url.clone_from(&expected.health_url);
            }
        }
        outcome.set_due(&history.restarts_due());
        outcome
    }

    pub fn add_changes(&mut self, files: &FileChanges, secrets: Option<&Secrets>) {
        for (path, action) in files.actions() {
            if self.changes.iter().all(|earlier| earlier.path != *path) {
                self.changes.push(Changed { path: path.clone(), action });
            }
        }
        if let Some(secrets) = secrets {
            self.diff.get_or_insert_default().extend(files.changes.iter().map(|change| change.diff(secrets)));
        }
    }

    pub fn set_due(&mut self, restarts: &[&Restart]) {
        let services = |only_reload: bool| {
            let due = restarts.iter().filter(|restart| restart.only_reload == only_reload);
            due.map(|restart| restart.service.clone()).collect()
        };
        self.restart_required = services(false);
        self.reload_required = services(true);
        self.daemon_reload = restarts.iter().any(|restart| restart.daemon_reload);
        self.remove_while_stopped =
            restarts.iter().flat_map(|restart| restart.remove_while_stopped.clone()).collect();
    }
}

impl Run {
    pub fn of(history: &History, secrets: &Secrets) -> Self {
        let mut run = Self { rolled_back: history.is_rolled_back(), ..Self::default() };
        for (step, mut status) in history.steps() {
            let Some(Description { name, detail }) = step.description() else { continue };
            if run.rolled_back && status == Status::Done && matches!(step, Step::WriteFiles(_)) {
                status = Status::Undone;
            }
            run.steps.push(StepReport { name, detail: secrets.hide(&detail), status });
        }
        run.is_past_refusal = history.rounds.iter().any(|round| match round.plan.phase {
            Phase::TestJoin | Phase::SettleJoin => false,
            Phase::AwaitCluster => round.failure.is_some(),
            _ => round.has_acted(),
        });
        run
    }
}
