//! The steps of `leave`.

use std::collections::BTreeSet;

use super::{Description, Phase, Plan, Step, drain};
use crate::files::paths::{self, HOST_FILES, JOIN_MARKER, RECORD_FOLDER};
use crate::files::{FileError, Files};
use crate::finding::{Report, Severity, listed};
use crate::node::{KubeletFolders, hardware, is_written_by_kubejoin};
use crate::observe::{Footprint, Observed};
use crate::plan::DrainPolicy;
use crate::request::Request;
use crate::resolve::KnownNode;
use crate::runtime::{self, RuntimeEdit};
use crate::system::PodRuntime;
use crate::validate;

pub enum LeaveStep {
    /// Keeps the Node's name for a `leave` that is cut short.
    MarkLeaving(String),
    Reset(Reset),
    /// Takes kubejoin's passwords, and its folder of mirrors, out of containerd's config.
    EditRuntimeConfig(Vec<RuntimeEdit>),
    /// These, and then the record with its folder.
    RemoveOwnFiles(Vec<String>),
}

/// In place of `kubeadm reset`, which empties whole folders, and volumes that it cannot unmount.
pub struct Reset {
    /// `None` if it does not answer.
    pub runtime: Option<PodRuntime>,
    pub folders: Vec<KubeletFolders>,
    pub files: Vec<String>,
}

impl Reset {
    fn detail(&self) -> String {
        let mut roots: Vec<&str> = self.folders.iter().map(|folders| folders.root.as_str()).collect();
        roots.dedup();
        let state = format!("its pods and state in {}", roots.join(" and "));
        let removed = [std::slice::from_ref(&state), &self.files].concat().join(", ");
        format!("stop the kubelet and its containers, unmount their volumes, and remove {removed}")
    }
}

impl LeaveStep {
    pub(super) fn description(&self) -> Option<Description> {
        let (name, detail) = match self {
            Self::MarkLeaving(_) => return None,
            Self::Reset(reset) => ("reset", reset.detail()),
            Self::EditRuntimeConfig(edits) => {
                let paths = listed(edits.iter().map(|edit| &edit.path), "and");
                ("remove-files", format!("remove kubejoin's settings for registries from {paths}"))
            }
            Self::RemoveOwnFiles(files) => (
                "remove-files",
                format!("remove {}", [files.as_slice(), &[RECORD_FOLDER.to_owned()]].concat().join(", ")),
            ),
        };
        Some(Description { name, detail })
    }
}

/// Whether the cluster has a Node for this machine, or may have.
pub fn has_node(observed: &Observed) -> Result<bool, FileError> {
    let was_member = observed.join.credentials.is_some() || observed.leaving_name()?.is_some();
    Ok(was_member && !observed.lacks_node() && !has_namesake(observed)?)
}

/// Whether the Node of this machine's name is another machine's.
fn has_namesake(observed: &Observed) -> Result<bool, FileError> {
    let Some(node) = observed.node_object() else { return Ok(false) };
    Ok(node.is_of_other_machine(&hardware::machine_id(&observed.files)?))
}

pub fn plan(
    observed: &Observed,
    footprint: Option<&Footprint>,
    request: &Request,
    drain: Option<DrainPolicy>,
    is_admin: bool,
    report: &mut Report,
) -> Result<Plan, FileError> {
    let refused = Plan::new(Phase::Refused, Vec::new());
    if !validate::leave::may_leave(observed, report) {
        return Ok(refused);
    }
    if let Some(footprint) = footprint {
        validate::leave::pods_can_go(footprint, report);
    }
    let mut steps = Vec::new();
    if drain.is_some() && has_namesake(observed)? {
        validate::leave::refuse_to_drain_namesake(&observed.node_name().unwrap_or_default(), report);
    } else if let Some(policy) = drain
        && observed.join.credentials.is_some()
    {
        match drain::step(observed, policy) {
            Ok(step) => steps.extend(step),
            Err(refusal) => report.add(*refusal).help.push_str(" --no-drain leaves without a drain."),
        }
    } else if let Some(Err(obstacle)) = &observed.cluster
        && is_admin
    {
        // Whoever gives a kubeconfig expects the Node to go too.
        report
            .add(obstacle.finding(Severity::Error))
            .help
            .push_str(" Without --kubeconfig the Node is left in place.");
    }
    if report.refuses() {
        return Ok(refused);
    }
    let has_node = has_node(observed)?;
    if has_node {
        steps.extend(observed.node_name().map(LeaveStep::MarkLeaving).map(Step::Leave));
    }
    steps.extend(footprint.map(reset));
    if let Some(cluster) = observed.asked_cluster()
        && has_node
        && is_admin
    {
        steps.push(Step::DeleteNode(cluster.access.clone()));
    }
    steps.extend(remove_files(observed, request, has_node)?);
    Ok(Plan::new(Phase::Leave, steps))
}

fn reset(footprint: &Footprint) -> Step {
    let runtime = if footprint.runtime_error.is_none() { Some(footprint.runtime.clone()) } else { None };
    Step::Leave(LeaveStep::Reset(Reset {
        runtime,
        folders: footprint.folders.clone(),
        files: footprint.files.clone(),
    }))
}

/// The files of kubejoin's own that a plan removes.
pub fn own_files(plan: &Plan) -> &[String] {
    for step in &plan.steps {
        if let Step::Leave(LeaveStep::RemoveOwnFiles(files)) = step {
            return files;
        }
    }
    &[]
}

/// Only files that still have kubejoin's banner. The record goes last, so a run that is cut short can go on.
fn remove_files(observed: &Observed, request: &Request, has_node: bool) -> Result<Vec<Step>, FileError> {
    let files = &observed.files;
    let mut own = BTreeSet::from([
        paths::patch_in(request.patches_folder()),
        paths::drop_in_in(request.drop_in_folder()),
        request.join_file().to_owned(),
    ]);
    own.extend(HOST_FILES.map(str::to_owned));
    let mut registry_files = &[][..];
    if let Some(record) = observed.record()? {
        own.extend(record.owned.files.iter().chain(&record.owned.join_file).cloned());
        registry_files = &record.owned.registry_files;
    }
    own.retain(|path| is_written_by_kubejoin(files, path));
    if observed.join.has_marker {
        own.insert(JOIN_MARKER.to_owned());
    }
    let own: Vec<String> =
        own.into_iter().chain(runtime::own_registry_files(files, registry_files)?).collect();
    let needs_reload = own.iter().any(|path| path.contains(".service.d/")) && observed.processes.is_some();
    let mut steps = Vec::new();
    let edits = KnownNode::new(observed, request).runtimes().without_registry_values();
    if !edits.is_empty() {
        steps.push(Step::Leave(LeaveStep::EditRuntimeConfig(edits)));
    }
    if !own.is_empty() || has_node || files.exists(RECORD_FOLDER)? {
        steps.push(Step::Leave(LeaveStep::RemoveOwnFiles(own)));
    }
    if needs_reload {
        steps.push(Step::ReloadUnits);
    }
    Ok(steps)
}
