//! Plans the changes that make a node match a request.

use super::change::Change;
use super::files::{Wanted, has_run};
use super::{FilePlan, host, kubeadm_flags, kubelet_config, order, runtime, summary};
use crate::catalog::{field, flag};
use crate::document::yaml_edit;
use crate::files::paths::{
    CGROUPS_FILE, CONFIG_FILE, FLAGS_FILE, INSTANCE_CONFIG, MODULES_FILE, SYSCTL_FILE,
};
use crate::files::{FileError, Files, Mode, PlannedFiles};
use crate::finding::{Code, Place, Report, listed};
use crate::node::{ConfigFile, KUBELET, Kubelet, is_written_by_kubejoin};
use crate::observe::Observed;
use crate::record::{Keys, Owned};
use crate::render::{Rendered, Role};
use crate::resolve::{KubeadmFlags, KubeletConfig, OnNode, Worker};
use crate::settings::{Base, Settings};
use crate::types::Socket;
use crate::validate::drain::Drain;
use crate::validate::node_object;

/// A change can be unsafe where the state after it is not, so planning adds findings too.
///
/// `is_steady` is given by a caller that has checked the kubelet's health, and that restarts it only where that has an effect.
pub fn apply(
    worker: &Worker,
    node: &OnNode,
    rendered: &Rendered,
    observed: &Observed,
    is_steady: Option<bool>,
    report: &mut Report,
) -> Result<FilePlan, FileError> {
    let planner = Planner { worker, node, observed };
    let own_files = rendered.files.iter().rev().filter(|file| file.role != Role::JoinConfiguration);
    let after = Owned {
        files: own_files.map(|file| file.path.clone()).collect(),
        allow: report.waivers.allow.clone(),
        request_digest: worker.request_digest.clone(),
        request: worker.request_for_record.clone(),
        ..Owned::default()
    };
    let mut wanted = Wanted {
        changes: [runtime::changes(observed, worker, report)?, planner.own_files(rendered, &after.files)?]
            .concat(),
        owned: [node.owned.clone(), after],
        folders: Vec::new(),
        state_files: Vec::new(),
        renews_record: node.is_record_lost,
        restarts_kubelet: true,
        is_healthy: is_steady
            .map_or_else(|| has_run(observed), |is_steady| Ok(is_steady && !observed.has_restart_due()?))?,
        kubelet_release: Some(worker.target.kubelet.to_string()),
    };
    host::refuse_foreign(&wanted.changes, node, report);
    match &node.shared {
        Some((flags, config)) => planner.joined(flags, config, &mut wanted, report)?,
        None => planner.before_join(&mut wanted)?,
    }
    let refresh_command = refresh_command(&wanted.owned, worker, report);
    // The command that refreshes the config fails without its folder.
    let for_refresh = (refresh_command.is_some() && !worker.uses_patches()).then_some(&worker.paths.patches);
    for folder in rendered.directories.iter().map(|folder| &folder.path).chain(for_refresh) {
        wanted.folders.extend((!observed.files.is_folder(folder)?).then(|| folder.clone()));
    }
    let [before, after] = [observed.kubelet()?, &planner.kubelet_after(&wanted.changes)?]
        .map(|kubelet| summary::at_restart(kubelet, worker.target.kubelet, !planner.keeps_node()));
    wanted.restarts_kubelet = is_steady.is_none()
        || before != after
        || wanted.changes.iter().any(|change| change.path == CGROUPS_FILE);
    let outcome_digest = summary::outcome_digest(&after, worker, &observed.files)?;
    let undo = wanted.undo(observed.record()?).filter(|_| worker.is_joined());
    let files = wanted.planned([undo.clone(), undo], observed)?;
    Ok(FilePlan {
        host: host::changes(worker, &files, observed)?,
        files,
        health_url: worker.effective().health_url(),
        refresh_command,
        outcome_digest,
    })
}

struct Planner<'a> {
    worker: &'a Worker,
    node: &'a OnNode,
    observed: &'a Observed,
}

impl Planner<'_> {
    fn own_files(&self, rendered: &Rendered, kept: &[String]) -> Result<Vec<Change>, FileError> {
        let files = &self.observed.files;
        let reader = |path: &str| {
            let is_kubelets = path.ends_with(".conf") && ![SYSCTL_FILE, MODULES_FILE].contains(&path);
            (is_kubelets && self.worker.is_joined()).then_some(KUBELET)
        };
        let mut changes = Vec::new();
        // The join file names the others, so it comes after them.
        for file in rendered.files.iter().rev() {
            changes.extend(Change::to(
                files,
                &file.path,
                Some(&file.content),
                Some(file.mode),
                reader(&file.path),
            )?);
        }
        for path in self.node.own_files.iter().filter(|path| !kept.contains(path)) {
            changes.extend(Change::to(files, path, None, Some(Mode::FILE), reader(path))?);
        }
        changes.iter_mut().for_each(|change| change.daemon_reload = change.path == CGROUPS_FILE);
        Ok(changes)
    }

    fn before_join(&self, wanted: &mut Wanted) -> Result<(), FileError> {
        let (worker, files, [before, after]) = (self.worker, &self.observed.files, &mut wanted.owned);
        let moved = before.join_file.as_deref().filter(|old| *old != worker.paths.join_file);
        if let Some(old) = moved.filter(|old| is_written_by_kubejoin(files, old)) {
            wanted.changes.extend(Change::to(files, old, None, Some(Mode::SECRET), None)?);
        }
        after.flags =
            KubeadmFlags::claims_before_join(&kubeadm_flags::asked_as_flags(worker), worker.target.kubelet);
        after.fields = KubeletConfig::claims_before_join(&Settings::nested(worker.patched()));
        after.join_file = Some(worker.paths.join_file.clone());
        after.node_name = worker.registration.name.as_ref().map(|name| name.value.to_string());
        Ok(())
    }

    fn joined(
        &self,
        flags: &KubeadmFlags,
        config: &KubeletConfig,
        wanted: &mut Wanted,
        report: &mut Report,
    ) -> Result<(), FileError> {
        let (worker, files, [before, after]) = (self.worker, &self.observed.files, &mut wanted.owned);
        let moved = self.moved_socket()?;
        let (flags_text, flag_claims) =
            kubeadm_flags::plan(flags, worker, moved.as_ref().map(|[_, new]| new), self.lost_name(), report);
        let mut read_by_kubelet: Vec<Change> =
            wanted.changes.extract_if(.., |change| change.service.as_deref() == Some(KUBELET)).collect();
        if let Some((text, claims)) = kubelet_config::plan(config, worker, before) {
            read_by_kubelet.extend(Change::to(files, CONFIG_FILE, Some(&text), None, Some(KUBELET))?);
            after.original_config = config.without_kubejoin.clone().filter(|_| !claims.is_empty());
            after.fields = claims;
        }
        read_by_kubelet.extend(Change::to(files, FLAGS_FILE, flags_text.as_deref(), None, Some(KUBELET))?);
        // Where the order makes no other difference, removals come last.
        read_by_kubelet.sort_by_key(|change| change.after.is_none());
        wanted.changes.extend(order::safest(read_by_kubelet, files, worker)?);
        // Last, since a run that is cut short must still find the old socket here if the flag lacks the new one.
        wanted.changes.extend(self.instance_config()?);

        let is_unclaimed = |path: &&Keys| !after.fields.iter().any(|claim| claim.path == **path);
        after.unrestored =
            before.unrestored.iter().filter(is_unclaimed).chain(&config.unrestored).cloned().collect();
        (after.flags, after.join_file, after.node_name) =
            (flag_claims, before.join_file.clone(), before.node_name.clone());
        wanted.state_files = self.check_transition(&wanted.changes, moved, config, report)?;
        Ok(())
    }

    fn keeps_node(&self) -> bool {
        self.worker.configure_node.is_some()
            && self.observed.asked_cluster().is_some_and(|cluster| cluster.known_node().is_some())
    }

    fn kubelet_after(&self, changes: &[Change]) -> Result<Kubelet, FileError> {
        let found = PlannedFiles::over(&self.observed.files);
        Kubelet::read(
            &changes.iter().fold(found, |files, change| files.with(&change.path, change.after.as_deref())),
        )
    }

    /// The node's name, if the request gives it and the host no longer goes by it.
    fn lost_name(&self) -> Option<&str> {
        let (worker, name) = (self.worker, &*self.worker.registration.name.as_ref()?.value);
        let flag = worker.base.flags.get(flag::HOSTNAME_OVERRIDE).and_then(|flag| flag.value.as_str());
        let used = flag.or(worker.facts.hostname.as_deref())?;
        (!used.eq_ignore_ascii_case(name) && self.observed.join.certified_name()? == name).then_some(name)
    }

    /// The old and the new socket, if the node moves to another runtime.
    fn moved_socket(&self) -> Result<Option<[Socket; 2]>, FileError> {
        let Some(new) = &self.worker.registration.socket else { return Ok(None) };
        let old = match self.observed.kubelet()?.runtime_endpoint(&self.observed.files) {
            // A config that cannot be parsed has its own finding.
            Err(FileError::Content { .. }) => None,
            endpoint => endpoint?.and_then(|endpoint| endpoint.parse::<Socket>().ok()),
        };
        Ok(old.filter(|old| !old.is_same(&new.value)).map(|old| [old, new.value.clone()]))
    }

    /// kubeadm takes the node's socket from this file when it upgrades or resets the node.
    fn instance_config(&self) -> Result<Option<Change>, FileError> {
        let files = &self.observed.files;
        let Some(new) = &self.worker.registration.socket else { return Ok(None) };
        let Some(text) = files.lossy_text(INSTANCE_CONFIG).known()? else { return Ok(None) };
        let Some(mut fields) = yaml_edit::fields(&text) else { return Ok(None) };
        let old =
            fields[field::CONTAINER_RUNTIME_ENDPOINT].as_str().and_then(|old| old.parse::<Socket>().ok());
        if old.is_none_or(|old| old.is_same(&new.value)) {
            return Ok(None);
        }
        fields[field::CONTAINER_RUNTIME_ENDPOINT] = new.value.address().into();
        Change::to(files, INSTANCE_CONFIG, Some(&yaml_edit::rewritten(&text, &fields)), None, None)
    }

    /// Reports what a restart does not carry over, and gives the state files that become stale.
    fn check_transition(
        &self,
        changes: &[Change],
        moved: Option<[Socket; 2]>,
        config: &KubeletConfig,
        report: &mut Report,
    ) -> Result<Vec<String>, FileError> {
        let (worker, files, release) = (self.worker, &self.observed.files, self.worker.target.kubelet);
        let bases = [self.as_last_asked()?, Base::of_kubelet(&self.kubelet_after(changes)?, release)];
        let [before, after] = bases.each_ref().map(|base| base.effective(release));
        let drain = Drain { before, after, request: &worker.settings };
        let state_files = drain.check(files, report)?;
        worker.facts.cpus.iter().for_each(|online| drain.resized(files, online, &state_files, report));
        if let Some([old, new]) = moved {
            drain.socket_moved(&old, &new, report);
        } else if let Some((old, new)) = worker.facts.runtime_cgroup_driver.zip(worker.cgroup_driver())
            && old != new
            && worker.configure_runtime.is_some()
        {
            drain.runtime_driver_changed([old, new], report);
        }
        if config.unrestored.iter().any(|path| path == &[field::CGROUP_DRIVER]) {
            drain.driver_given_up(report);
        }
        let name = node_object::name(self.observed, before, &self.node.owned)?;
        node_object::check(name.as_deref(), [before, after], worker, self.keeps_node(), report);
        Ok(state_files)
    }

    /// The node's settings with kubejoin's last patch laid over them, in case an upgrade has wiped it.
    fn as_last_asked(&self) -> Result<Base, FileError> {
        let release = self.worker.target.kubelet;
        let mut base = Base::of_kubelet(self.observed.kubelet()?, release);
        let patch = ConfigFile::read(&self.observed.files, &self.worker.paths.patch_file());
        if let Some((config, patch)) = base.config.as_mut().zip(Settings::of_file(&patch, release)) {
            config.overlay(patch);
        }
        Ok(base)
    }
}

/// It stays in the response until kubeadm has written the config again.
fn refresh_command(
    [before, after]: &[Owned; 2],
    worker: &Worker,
    report: &mut Report,
) -> Option<Vec<String>> {
    let earlier = after.unrestored.iter().filter(|path| before.unrestored.contains(path));
    let earlier = listed(earlier.map(|path| path.join(".")), "and");
    if !earlier.is_empty() {
        let message = format!(
            "These settings were removed earlier, and may not be back at the cluster's value: {earlier}."
        );
        report.note(
            Code::ClusterValueUnknown,
            &Place::default(),
            message,
            "Run `converge --refresh` or the response's refresh_command. The next upgrade also restores them.",
        );
    }
    let command =
        ["kubeadm", "upgrade", "node", "phase", "kubelet-config", "--patches", &worker.paths.patches];
    (!after.unrestored.is_empty()).then(|| command.map(str::to_owned).into())
}
