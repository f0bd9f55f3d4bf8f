//! `sync-node`: an administrator's changes to one Node. It reads nothing of the machine but the kubeconfig.

use std::path::Path;

use super::outcome::Run;
use super::{Options, Response};
use crate::catalog::Release;
use crate::cluster::{NodeAccess, Obstacle, WantedNode};
use crate::execute::{Executor, Progress};
use crate::finding::{Code, Place, Report, Severity};
use crate::procedure::{self, Failure, History, Phase, Plan, Step};
use crate::request::{Layers, Request};
use crate::validate;

pub struct SyncNode<'a> {
    pub kubeconfig: Option<&'a Path>,
    pub deletes: bool,
    /// Of the machine that has left.
    pub machine_id: Option<&'a str>,
}

pub fn sync_node(
    layers: Option<Layers>,
    options: Options<'_>,
    asked: &SyncNode<'_>,
    progress: &mut dyn Progress,
    report: Report,
) -> Response {
    Response::of_node(report, |outcome, report| {
        outcome.run = Some(Run::default());
        let Some(request) = layers.map(|layers| Request::read(layers, report)) else { return Ok(None) };
        let (system, wanted) = (Options { root: None, ..options }.open()?, WantedNode::of(&request, report));
        let name = request.node_name.map(|name| name.value.to_string());
        for (option, is_given) in [("node_name", name.is_some()), ("kubeconfig", asked.kubeconfig.is_some())]
        {
            if !is_given && !report.has_error_at(option) {
                let message = format!("sync-node needs {option}.");
                report.error(
                    Code::MissingOption,
                    &Place::option(option),
                    message,
                    "Give the Node's name and an administrator's kubeconfig.",
                );
            }
        }
        let (Some(name), Some(connection), Some(host), false) =
            (name, options.read_kubeconfig(asked.kubeconfig)?, system.host.as_deref(), report.refuses())
        else {
            return Ok(None);
        };
        let access =
            NodeAccess { connection, name, is_admin: true, release: Release::NEWEST, deadline: None };
        let node = access.read(host).map_err(|error| {
            Failure::Cluster(Obstacle {
                code: Code::ApiUnreachable,
                ..Obstacle::of_call(&access.connection, &error)
            })
        })?;
        let step = match node {
            Some(node) if asked.deletes => {
                let may_delete = validate::leave::may_delete(&node, &access.name, asked.machine_id, report);
                may_delete.then(|| Step::DeleteNode(access.clone()))
            }
            Some(node) => procedure::sync_by_administrator(&access, &node, wanted, host, report),
            None if asked.deletes => None,
            None => {
                report.add(validate::cluster::deleted_node(&access.name, Severity::Error));
                None
            }
        };
        let mut executor = Executor::new(&system, options.dry_run, &report.secrets, progress);
        let is_due = step.is_some();

        let history = History::from(executor.run(Plan::new(Phase::KeepNode, Vec::from_iter(step))));

        history.report(report);
        let has_failed = history.first_failure().is_some();
        outcome.changed = is_due && !has_failed;
        let is_pending = is_due && options.dry_run;
        let in_sync = !report.refuses() && !is_pending;
        outcome.run =
            Some(Run { in_sync, node_name: Some(access.name), ..Run::of(&history, &report.secrets) });
        Ok(None)
    })
}
