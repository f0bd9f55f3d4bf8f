//! The steps that run kubeadm.

use std::time::Duration;

use super::certificate_watch::CertificateWatch;
use super::health::{KubeletWatch, POLL};
use super::programs::{ShownLines, failed};
use super::{Executor, logs};
use crate::cluster::Obstacle;
use crate::document::yaml_edit;
use crate::files::FileError;
use crate::files::paths::{CONFIG_FILE, FLAGS_FILE, JOIN_MARKER, LEAVE_MARKER};
use crate::finding::{Code, Finding, Place, Severity};
use crate::node::KUBELET;
use crate::procedure::{Failure, FetchConfig};
use crate::record::{Fetch, Record, Undo, UneditedConfig, restarts};

/// kubeadm has limits of its own. This one only frees the node's lock from a kubeadm that hangs for good.
const LAST_RESORT: Duration = Duration::from_secs(2 * 60 * 60);

impl Executor<'_> {
    /// By itself, `kubeadm join` would wait minutes for a kubelet that cannot start.
    pub(super) fn join(
        &mut self,
        command: &[String],
        time_limit: Duration,
        down_limit: Duration,
    ) -> Result<(), Failure> {
        let host = self.host()?;
        let cannot_run = |error| Failure::Step(Code::JoinFailed, format!("Cannot run kubeadm: {error}."));
        self.remove([LEAVE_MARKER])?;
        self.write_marker(JOIN_MARKER, "")?;
        let mut kubeadm = host.spawn(&words(command)).map_err(cannot_run)?;
        let began = host.now();
        let mut shown = ShownLines::default();
        let mut watch: Option<KubeletWatch<'_>> = None;
        let mut certificate: Option<CertificateWatch<'_>> = None;
        let reason = loop {
            let ended = kubeadm.poll().map_err(cannot_run)?;
            let output = kubeadm.output();
            self.show(&output, ended.is_some(), &mut shown);
            if ended == Some(true) {
                // The join has worked all the same, and the files' times can still tell what kubeadm wrote.
                let _ = self.record_kubeadms_config();
                return Ok(());
            }
            let printed = output.both();
            // Until then the kubelet has no config, and dies as it did before.
            if watch.is_none() && printed.lines().any(|line| line.starts_with("[kubelet")) {
                watch = Some(KubeletWatch::new(host));
                self.since = logs::now();
            }
            if let Some(watch) = &mut watch {
                // A systemd that does not answer is no reason to stop a join halfway.
                let _ = watch.look();
                certificate = certificate.or_else(|| CertificateWatch::begin(host, &*self.system.disk));
            }
            if ended.is_some() {
                break format!("kubeadm failed: {}.", logs::kubeadms_reason(&printed));
            }
            if host.now().since(&began) > time_limit {
                let at = logs::kubeadms_reason(&printed);
                break format!("kubeadm was stopped after {} seconds, at: {at}.", time_limit.as_secs());
            }
            if watch.as_ref().is_some_and(|watch| watch.keeps_dying(down_limit)) {
                break "So kubeadm was stopped.".to_owned();
            }
            if let Some(call) = certificate.as_mut().and_then(CertificateWatch::new_call_for_approval) {
                self.log(&format!("Waiting for {call}."));
                self.progress.waiting_for(&self.secrets.hide(&call));
            }
            host.sleep(POLL / 2);
            self.progress.tick();
        };
        let cause = match watch {
            Some(watch) if watch.has_died() => {
                format!("{} {reason}", watch.explain("The kubelet does not stay up", self.since))
            }
            _ => reason,
        };
        match certificate.and_then(|certificate| certificate.obstacle()) {
            Some(obstacle) => {
                Err(Failure::Join(Obstacle { message: format!("{} {cause}", obstacle.message), ..obstacle }))
            }
            None => Err(Failure::Step(Code::JoinFailed, cause)),
        }
    }

    /// The record has the fetch before kubeadm starts, since a run can be killed once the config is rewritten.
    pub(super) fn fetch_config(&mut self, fetch: &FetchConfig) -> Result<(), Failure> {
        let unfetched = Record::read(&*self.system.disk)?;
        // kubeadm backs the config up first, and fails if there is none.
        if self.kubeadms_files()?.config.is_none() {
            self.system.disk.prepare(CONFIG_FILE, Some(""), None)?.commit()?;
        }
        let files_before = self.kubeadms_files()?;
        self.update_record(|record| begin_fetch(record, fetch))?;
        let result = self.kubeadm(&fetch.command);
        let files_after = self.kubeadms_files()?;
        if result.is_err() && files_after == files_before {
            if let Some(record) = unfetched {
                self.save(&record)?;
            }
            return result;
        }
        let now = self.host()?.now();
        let fetched = files_after.config.as_deref().and_then(yaml_edit::fields);
        self.update_record(|record| {
            for undo in record.since_healthy.iter_mut().chain(&mut record.undo) {
                if let Some(fetch) = &mut undo.fetch {
                    fetch.fetched.extend(fetched.clone());
                }
            }
            if result.is_ok() || files_after.config != files_before.config {
                record.owned.unedited_config = fetched.clone().map(UneditedConfig::written_by_kubeadm);
            }
            for restart in &mut record.restarts {
                restart.since.get_or_insert(now.clone());
            }
            if result.is_ok() && fetch.upgrades_to.is_some() {
                record.kubeadm_version.clone_from(&fetch.upgrades_to);
            }
        })?;
        result
    }

    /// kubeadm only warns of much that goes wrong, such as containers that it could not remove.
    pub(super) fn kubeadm(&mut self, command: &[String]) -> Result<(), Failure> {
        let command = words(command);
        let ended = self.run_program(&command, LAST_RESORT)?;
        let printed = ended.output.both();
        for warning in logs::kubeadms_warnings(&printed) {
            let message = format!("kubeadm warned: {warning}.");
            let help = "See whether it matters. --verbose shows kubeadm's whole output.".to_owned();
            self.findings.push(Finding::new(
                Severity::Warning,
                Code::KubeadmWarning,
                &Place::default(),
                message,
                help,
            ));
        }
        match ended.succeeded {
            Ok(true) => Ok(()),
            Ok(false) => Err(failed(&command, &logs::kubeadms_reason(&printed))),
            Err(error) => Err(failed(&command, &format!("{error}, at: {}", logs::kubeadms_reason(&printed)))),
        }
    }

    fn record_kubeadms_config(&self) -> Result<(), FileError> {
        let fields = self.kubeadms_files()?.config.as_deref().and_then(yaml_edit::fields);
        self.update_record(|record| {
            record.owned.unedited_config = fields.map(UneditedConfig::written_by_kubeadm)
        })
    }

    fn kubeadms_files(&self) -> Result<KubeadmsFiles, FileError> {
        let disk = &self.system.disk;
        Ok(KubeadmsFiles {
            config: disk.lossy_text(CONFIG_FILE).known()?,
            flags: disk.lossy_text(FLAGS_FILE).known()?,
        })
    }
}

#[derive(PartialEq)]
struct KubeadmsFiles {
    config: Option<String>,
    flags: Option<String>,
}

/// A fetch over an unproven one keeps the first one's way back.
fn begin_fetch(record: &mut Record, step: &FetchConfig) {
    let unproven =
        record.since_healthy.get_or_insert_with(|| Undo { owned: record.owned.clone(), ..Undo::default() });
    let fetch = unproven.fetch.get_or_insert_with(|| Fetch {
        before: step.before.clone(),
        fetched: Vec::new(),
        expected: None,
        kubeadm_version: record.kubeadm_version.clone(),
    });
    fetch.fetched.extend(step.expected.clone());
    fetch.expected.clone_from(&step.expected);
    if let Some(undo) = &mut record.undo {
        undo.fetch = Some(fetch.clone());
    }
    record.failed = None;
    restarts::require(&mut record.restarts, KUBELET, false, &[]);
}

fn words(command: &[String]) -> Vec<&str> {
    command.iter().map(String::as_str).collect()
}
