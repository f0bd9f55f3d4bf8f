//! What `apply` and `rollback` tell their callers, so that no wrapper needs a rule of its own.

use serde::Serialize;

use crate::catalog::Release;
use crate::node::paths::JOIN_MARKER;
use crate::node::{JoinFile, Membership, Seen};
use crate::observe::Observed;
use crate::plan::{Action, Diff, Plan, Step};
use crate::request::Request;
use crate::settings::Base;
use crate::types::Secrets;

#[derive(Default, Serialize)]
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
}

#[derive(Serialize)]
pub struct Changed {
    pub path: String,
    pub action: Action,
}

impl Outcome {
    /// What holds even when nothing is planned.
    pub fn of_node(observed: &Observed, request: &Request) -> Self {
        let (joined, join_file) = (observed.facts.joined == Some(true), request.join_file());
        let release = observed.facts.kubelet_version.map_or(Release::NEWEST, |version| version.release);
        let base = observed.kubelet.as_ref().map(|kubelet| Base::of_kubelet(kubelet, release));
        Self {
            joined,
            membership: observed.join.membership,
            health_url: base.ok().and_then(|base| base.effective(release).health_url()),
            join_file: join_file.to_owned(),
            join_file_spent: joined
                && matches!(JoinFile::read(&observed.files, join_file), Seen::Present(JoinFile::Workers)),
            join_marker: JOIN_MARKER.to_owned(),
            join_unfinished: observed.join.has_marker,
            join_leftovers: observed.join.leftovers.clone(),
            ..Self::default()
        }
    }

    /// `secrets` is given when a diff is wanted.
    pub fn add(&mut self, plan: &Plan, secrets: Option<&Secrets>) {
        (self.health_url, self.refresh_command) = (plan.health_url.clone(), plan.refresh_command.clone());
        for step in &plan.steps {
            match step {
                Step::WriteFiles(files) => {
                    let folders = files.folders.iter().map(|path| (path, Action::Create));
                    let changed =
                        folders.chain(files.changes.iter().map(|change| (&change.path, change.action)));
                    self.changes.extend(changed.map(|(path, action)| Changed { path: path.clone(), action }));
                    self.changed |= files.changes_anything;
                    self.diff = secrets
                        .map(|secrets| files.changes.iter().map(|change| change.diff(secrets)).collect());
                }
                Step::Restart(restart) => {
                    self.restart_required.push(restart.service.clone());
                    self.daemon_reload |= restart.daemon_reload;
                    self.remove_while_stopped.extend_from_slice(&restart.remove_while_stopped);
                }
            }
        }
    }
}
