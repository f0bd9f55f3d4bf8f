//! What `apply` and `rollback` tell their callers, so that no wrapper needs a rule of its own.

use serde::Serialize;

use super::change::{Action, Diff};
use super::plan::Plan;
use super::record;
use super::restarts::Restart;
use crate::host::{CA_CERTIFICATE, KUBECONFIG, KubeletFiles, Root};
use crate::request::{Request, RequestOption, Value};
use crate::types::Secrets;

#[derive(Default, Serialize)]
pub struct Outcome {
    pub changed: bool,
    pub joined: bool,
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
    /// What a failed join leaves that would stop the next one.
    pub join_leftovers: Vec<String>,
}

#[derive(Serialize)]
pub struct Changed {
    pub path: String,
    pub action: Action,
}

/// Other tools keep a control plane's configuration at the same path.
fn is_workers_join_file(root: &Root, path: &str) -> bool {
    let documents = KubeletFiles::on(root).documents(path).unwrap_or_default();
    let has = |kind: &str| {
        documents.iter().any(|document| document.get("kind").and_then(Value::word) == Some(kind))
    };
    has("JoinConfiguration") && !has("InitConfiguration") && !has("ClusterConfiguration")
}

impl Outcome {
    /// What holds even when nothing is planned.
    pub fn of_node(root: &Root, joined: bool, request: Option<&Request>) -> Self {
        let ca_certificate = request
            .and_then(|request| request.ca_cert_path.as_ref())
            .map_or(CA_CERTIFICATE, |path| &path.value);
        let join_file = request
            .and_then(|request| request.config_file.as_ref())
            .map_or(RequestOption::default_path("config_file"), |path| &path.value);
        let join_marker = format!("{}/join-started", record::FOLDER);
        Self {
            joined,
            join_file: join_file.to_owned(),
            join_file_spent: joined && is_workers_join_file(root, join_file),
            join_unfinished: root.exists(&join_marker),
            join_marker,
            join_leftovers: [KUBECONFIG, "/etc/kubernetes/bootstrap-kubelet.conf", ca_certificate]
                .map(str::to_owned)
                .into(),
            ..Self::default()
        }
    }

    /// `secrets` is given when a diff is wanted.
    pub(super) fn add(&mut self, plan: &Plan, restarts: &[Restart], secrets: Option<&Secrets>) {
        let folders =
            plan.missing_folders.iter().map(|path| Changed { path: path.clone(), action: Action::Create });
        let files =
            plan.changes.iter().map(|change| Changed { path: change.path.clone(), action: change.action });
        self.changed = plan.changes_anything();
        self.changes = folders.chain(files).collect();
        self.diff = secrets.map(|secrets| plan.changes.iter().map(|change| change.diff(secrets)).collect());
        self.restart_required = restarts.iter().map(|restart| restart.service.clone()).collect();
        self.daemon_reload = restarts.iter().any(|restart| restart.daemon_reload);
        self.remove_while_stopped =
            restarts.iter().flat_map(|restart| restart.remove_while_stopped.clone()).collect();
    }
}
