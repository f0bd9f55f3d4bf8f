//! The only writer. It carries out the steps of a plan, and decides nothing.

mod cluster;
mod files;
mod health;
mod join;
mod logs;
mod progress;

use std::time::Duration;

pub use progress::{Progress, Silent, Status, StepReport};

use crate::cluster::Obstacle;
use crate::files::FileError;
use crate::files::paths::{BOOTSTRAP_KUBECONFIG, JOIN_MARKER, RECORD, RECORD_FOLDER};
use crate::finding::{Code, Finding, Place, Severity};
use crate::node::{KUBELET, sysctl};
use crate::plan::{HostChanges, Plan, Step};
use crate::record::{Record, Restart};
use crate::system::{Host, Lock, System};
use crate::types::shell_line;

/// systemd gives a service 90 seconds to stop, and as long to start.
const COMMAND_TIME_LIMIT: Duration = Duration::from_secs(300);

pub enum Failure {
    File(FileError),
    /// The cause, as one or more sentences.
    Step(Code, String),
    Cluster(Obstacle),
}

impl Failure {
    /// `help` is for a failed step. A failure of I/O has its own.
    pub fn finding(&self, help: &str) -> Finding {
        match self {
            Self::File(error) => error.finding(),
            Self::Cluster(obstacle) => obstacle.finding(Severity::Error).never_allow().clone(),
            Self::Step(code, cause) => {
                Finding::new(Severity::Error, *code, &Place::default(), cause.clone(), help.to_owned())
            }
        }
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::File(error)
    }
}

pub struct Executor<'a> {
    system: &'a System,
    /// `None` for steps that leave this machine alone.
    lock: Option<Box<dyn Lock>>,
    progress: &'a mut dyn Progress,
    is_dry_run: bool,
    /// As this run last wrote it, or else as it was found.
    record: Option<Record>,
    /// When this run last asked for the kubelet to start, in seconds since 1970.
    since: u64,
    pub steps: Vec<StepReport>,
}

impl<'a> Executor<'a> {
    /// Waits for the lock, and holds it until it is dropped.
    pub fn lock(
        system: &'a System,
        is_dry_run: bool,
        progress: &'a mut dyn Progress,
    ) -> Result<Self, FileError> {
        let lock = system.disk.lock(&mut |holder| progress.waiting_for(holder))?;
        Ok(Self { lock: Some(lock), ..Self::for_cluster(system, is_dry_run, progress) })
    }

    pub fn for_cluster(system: &'a System, is_dry_run: bool, progress: &'a mut dyn Progress) -> Self {
        Self { system, lock: None, progress, is_dry_run, record: None, since: logs::now(), steps: Vec::new() }
    }

    /// Stops at the first step that fails. A dry run only lists the steps.
    pub fn run(&mut self, plan: &Plan) -> Result<(), Failure> {
        for step in &plan.steps {
            let planned = match step {
                Step::Skipped(_) => Status::Skipped,
                _ if self.is_dry_run => Status::Would,
                _ => Status::Done,
            };
            let mut report = step.description().map(|(name, detail)| StepReport {
                name,
                detail,
                status: planned,
                is_change: step.is_change(),
            });
            let mut result = Ok(());
            if planned == Status::Done {
                report.iter().for_each(|report| self.progress.begin(report));
                result = self.carry_out(step);
            }
            if let Some(mut report) = report.take() {
                report.status = if result.is_ok() { planned } else { Status::Failed };
                self.progress.end(&report);
                self.steps.push(report);
            }
            result?;
        }
        Ok(())
    }

    fn carry_out(&mut self, step: &Step) -> Result<(), Failure> {
        match step {
            Step::StartKubelet => self.systemctl("start", KUBELET),
            Step::KeepJoin => self.remove([BOOTSTRAP_KUBECONFIG, JOIN_MARKER]),
            Step::CleanUp(files) => {
                self.systemctl("stop", KUBELET)?;
                self.remove(files.iter().map(String::as_str).chain([JOIN_MARKER]))
            }
            Step::WriteFiles(changes) | Step::RestoreFiles(changes) => Ok(self.write_files(changes)?),
            Step::PrepareHost(HostChanges { module, sysctls, reloads_units }) => {
                module.iter().try_for_each(|module| self.command(&["modprobe", module]))?;
                sysctls.iter().try_for_each(|(key, value)| {
                    self.system.disk.write_in_place(&sysctl::path(key), value)
                })?;
                if *reloads_units { self.carry_out(&Step::ReloadUnits) } else { Ok(()) }
            }
            Step::RefreshConfig(command) => {
                self.kubeadm(command)?;
                Ok(self.record_refresh()?)
            }
            Step::ReloadUnits => self.command(&["systemctl", "daemon-reload"]),
            Step::Restart(restart) => self.restart(restart),
            Step::EnableKubelet => self.systemctl("enable", KUBELET),
            Step::Join { command, time_limit, down_limit } => self.join(command, *time_limit, *down_limit),
            Step::AwaitHealth(wait) => self.await_health(wait),
            Step::RecordHealth(failed) => {
                self.record_health(failed.clone())?;
                self.remove([JOIN_MARKER])
            }
            Step::RemoveJoinFile(path) => self.remove([path.as_str()]),
            Step::AwaitCluster(wait, _) => self.await_cluster(wait),
            Step::Drain { access, policy, .. } => {
                self.drain(access, policy.consent, policy.time_limit.unwrap_or(std::time::Duration::MAX))
            }
            Step::Uncordon(access, limit) => self.uncordon(access, *limit),
            Step::SyncNode { access, wanted, .. } => self.sync_node(access, wanted),
            Step::DeleteNode(access) => self.delete_node(access),
            Step::UpgradeNode { command, kubeadm_version } => {
                self.kubeadm(command)?;
                Ok(self.record_upgrade(kubeadm_version.clone())?)
            }
            Step::Reset(command) => self.kubeadm(command),
            Step::RemoveOwnFiles(files) => {
                self.remove(files.iter().map(String::as_str))?;
                self.system.disk.sweep(RECORD);
                self.remove([RECORD])?;
                Ok(self.system.disk.remove_empty_folder(RECORD_FOLDER)?)
            }
            Step::Skipped(_) => Ok(()),
        }
    }

    fn restart(&mut self, restart: &Restart) -> Result<(), Failure> {
        let service = &restart.service;
        if restart.daemon_reload {
            self.carry_out(&Step::ReloadUnits)?;
        }
        self.since = logs::now();
        if restart.remove_while_stopped.is_empty() {
            return self.systemctl("restart", service);
        }
        self.systemctl("stop", service)?;
        self.remove(restart.remove_while_stopped.iter().map(String::as_str))?;
        self.systemctl("start", service)
    }

    fn host(&self) -> Result<&'a dyn Host, Failure> {
        let under_root = || Failure::Step(Code::StepFailed, "Under --root no program is run.".into());
        self.system.host.as_deref().ok_or_else(under_root)
    }

    fn command(&self, command: &[&str]) -> Result<(), Failure> {
        let failed =
            |error| Failure::Step(Code::StepFailed, format!("`{}` failed: {error}.", shell_line(command)));
        let host = self.host()?;
        host.spawn(command).and_then(|child| host.wait(child, COMMAND_TIME_LIMIT)).map(drop).map_err(failed)
    }

    fn kubeadm(&self, command: &[String]) -> Result<(), Failure> {
        self.command(&command.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// systemctl says only that a start failed, so the service's own last words come first.
    fn systemctl(&self, verb: &str, service: &str) -> Result<(), Failure> {
        self.command(&["systemctl", verb, service]).or_else(|failure| {
            let Failure::Step(code, said) = failure else { return Err(failure) };
            let cause =
                logs::fatal_line(self.host()?, service, None, self.since).filter(|_| verb.ends_with("start"));
            Err(Failure::Step(
                code,
                cause.map_or(said.clone(), |cause| format!("{service} did not start: {cause}. {said}")),
            ))
        })
    }

    fn remove<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Result<(), Failure> {
        Ok(paths.into_iter().try_for_each(|path| self.system.disk.remove(path))?)
    }
}
