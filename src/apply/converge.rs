//! Judges a worker against its node, and plans the changes that make the node match.

use super::change::Change;
use super::drain::Drain;
use super::flags::{self, FlagsFile};
use super::plan::{Plan, refreshed};
use super::record::{self, Owned, Record};
use super::restarts::KUBELET;
use super::{config, drop_ins, node_object, order, recovery, running, runtime};
use crate::catalog::field;
use crate::finding::Report;
use crate::host::{CONFIG_FILE, FLAGS_FILE, IoFailure, KubeletFiles, Root, kubelet_endpoint, read_runtime};
use crate::render::{self, Mode, Rendered, Role};
use crate::resolve::{Base, Settings, Worker};
use crate::types::Socket;
use crate::validate;

/// `had_folder`: the record's folder was there before this run.
pub fn plan(
    root: &Root,
    worker: &mut Worker,
    had_folder: bool,
    report: &mut Report,
) -> Result<(Rendered, Plan), IoFailure> {
    let found = Record::load(root, report)?;
    let mut node =
        Node { files: KubeletFiles::on(root), before: Owned::default(), after: Owned::default(), report };
    let mut renews_record = found.is_none() && had_folder;
    match &found {
        Some(record) => node.before = record.owned.clone(),
        None if worker.is_joined() && !root.exists(record::PATH) => {
            let recovered = recovery::recover(&node.files, worker, had_folder, node.report)?;
            renews_record |= recovered.is_some();
            node.before = recovered.unwrap_or_default();
        }
        None => {}
    }
    if found.as_ref().is_some_and(|record| refreshed(root, record).is_some()) {
        node.before.unrestored.clear();
    }

    let (rendered, changes, state_files) =
        if worker.is_joined() { node.joined(worker)? } else { node.before_join(worker)? };
    let changes = [runtime::changes(root, worker, node.report)?, changes].concat();
    let mut folders: Vec<String> = rendered.directories.iter().map(|folder| folder.path.clone()).collect();
    // The command that refreshes the config fails without it.
    folders.extend(
        (!node.after.unrestored.is_empty() && !worker.uses_patches()).then(|| worker.paths.patches.clone()),
    );
    folders.retain(|folder| !root.resolve(folder).is_ok_and(|real| real.is_dir()));
    let mut plan = Plan {
        found,
        owned: [node.before, node.after],
        missing_folders: folders,
        changes,
        is_joined: worker.is_joined(),
        state_files,
        undo: [None, None],
        renews_record,
    };
    plan.keep_for_rollback();
    Ok((rendered, plan))
}

/// The files to report, the changes in order, and the state files that they make stale.
type Planned = (Rendered, Vec<Change>, Vec<String>);

struct Node<'a> {
    files: KubeletFiles<'a>,
    before: Owned,
    after: Owned,
    report: &'a mut Report,
}

impl Node<'_> {
    /// The join writes the kubelet's config and flags anew, so any that a failed one left do not count.
    fn before_join(&mut self, worker: &mut Worker) -> Result<Planned, IoFailure> {
        let others = self.files.clone().with(CONFIG_FILE, None).with(FLAGS_FILE, None);
        drop_ins::adopt(worker, &others, &[], self.report)?;
        let (rendered, mut changes) = self.judge_and_render(worker, others)?;
        if let Some(old) = self
            .before
            .join_file
            .as_deref()
            .filter(|old| *old != worker.paths.join_file && recovery::is_kubejoins(&self.files, old))
        {
            changes.extend(Change::to(self.files.root, old, None, Some(Mode::SECRET), None)?);
        }
        self.after.flags = flags::claims_before_join(&flags::asked_as_flags(worker), worker.target.kubelet);
        self.after.fields = config::claims_before_join(&Settings::nested(worker.patched()));
        self.after.join_file = Some(worker.paths.join_file.clone());
        self.after.node_name = worker.registration.name.as_ref().map(|name| name.value.to_string());
        Ok((rendered, changes, Vec::new()))
    }

    fn joined(&mut self, worker: &mut Worker) -> Result<Planned, IoFailure> {
        let (root, release) = (self.files.root, worker.target.kubelet);
        let flags = FlagsFile::read(&self.files, &self.before.flags, release)?;
        let others = self.files.clone().with(FLAGS_FILE, flags.without_kubejoin().as_deref());
        drop_ins::adopt(worker, &others, &self.before.flags, self.report)?;
        let config = config::converge(&self.files, worker, &self.before, self.report)?;
        let (rendered, own_changes) =
            self.judge_and_render(worker, others.with(CONFIG_FILE, config.without_kubejoin.as_deref()))?;

        let old_socket = kubelet_endpoint(root).and_then(|endpoint| endpoint.parse::<Socket>().ok());
        let new_socket = worker.registration.socket.as_ref().map(|socket| &socket.value);
        let moved = old_socket.zip(new_socket).filter(|(old, new)| !old.is_same(new));
        let (flags_text, flag_claims) =
            flags.converge(worker, moved.as_ref().map(|(_, new)| *new), self.report);

        let (mut read_by_kubelet, mut changes): (Vec<_>, Vec<_>) =
            own_changes.into_iter().partition(|change| change.service.is_some());
        for (path, text) in [(CONFIG_FILE, &config.text), (FLAGS_FILE, &flags_text)] {
            read_by_kubelet.extend(Change::to(root, path, text.as_deref(), None, Some(KUBELET))?);
        }
        // Where the order makes no other difference, removals come last.
        let removals: Vec<Change> = read_by_kubelet.extract_if(.., |change| change.after.is_none()).collect();
        read_by_kubelet.extend(removals);
        changes.extend(order::safest(read_by_kubelet, &self.files, worker)?);

        let planned = changes
            .iter()
            .fold(self.files.clone(), |files, change| files.with(&change.path, change.after.as_deref()));
        let bases = [self.as_last_asked(worker)?, running::base(&planned, release)?];
        let [before, after] = [&bases[0], &bases[1]].map(|base| base.effective(release));
        let drain = Drain { before, after, request: &worker.settings };
        let state_files = drain.check(root, self.report)?;
        if let Some((old, new)) = moved {
            drain.socket_moved(&old, new, self.report);
        }
        if config.unrestored.iter().any(|path| path == &[field::CGROUP_DRIVER]) {
            drain.driver_given_up(self.report);
        }
        node_object::check(
            node_object::name(root, before, &self.before).as_deref(),
            [before, after],
            worker,
            self.report,
        );

        let is_claimed = |path: &&Vec<String>| config.claims.iter().any(|claim| claim.path == **path);
        self.after.unrestored = self
            .before
            .unrestored
            .iter()
            .filter(|path| !is_claimed(path))
            .chain(&config.unrestored)
            .cloned()
            .collect();
        (self.after.flags, self.after.fields) = (flag_claims, config.claims);
        (self.after.join_file, self.after.node_name) =
            (self.before.join_file.clone(), self.before.node_name.clone());
        Ok((rendered, changes, state_files))
    }

    /// The node's settings with kubejoin's last patch laid over them, in case an upgrade has wiped it.
    fn as_last_asked(&self, worker: &Worker) -> Result<Base, IoFailure> {
        let release = worker.target.kubelet;
        let mut base = running::base(&self.files, release)?;
        for patch in self.files.documents(&worker.paths.patch_file())? {
            base.config
                .iter_mut()
                .for_each(|config| config.overlay(Settings::of_config(&patch, CONFIG_FILE, release)));
        }
        Ok(base)
    }

    /// Runs every check over what `others` configure, and gives the changes to kubejoin's own files.
    fn judge_and_render(
        &mut self,
        worker: &mut Worker,
        others: KubeletFiles<'_>,
    ) -> Result<(Rendered, Vec<Change>), IoFailure> {
        let root = self.files.root;
        let mut own =
            [self.before.files.clone(), vec![worker.paths.patch_file(), worker.paths.drop_in_file()]]
                .concat();
        own.sort();
        own.dedup();
        let rivals = running::adopt(worker, &own.iter().fold(others, |files, path| files.with(path, None)))?;
        validate::worker(
            worker,
            worker.registration.runtime.map(|runtime| read_runtime(root, runtime)).as_ref(),
            self.report,
        );
        validate::named_files(worker, root, self.report);
        validate::overrides(worker, &rivals, self.report);

        let rendered = render::files(worker, self.report);
        let reader = |path: &str| (path.ends_with(".conf") && worker.is_joined()).then_some(KUBELET);
        let mut changes = Vec::new();
        // The join file names the others, so it comes after them.
        for file in rendered.files.iter().rev() {
            changes.extend(Change::to(
                root,
                &file.path,
                Some(&file.content),
                Some(file.mode),
                reader(&file.path),
            )?);
            self.after.files.extend((file.role != Role::JoinConfiguration).then(|| file.path.clone()));
        }
        for path in own.iter().filter(|path| !self.after.files.contains(path)) {
            changes.extend(Change::to(root, path, None, Some(Mode::FILE), reader(path))?);
        }
        Ok((rendered, changes))
    }
}
