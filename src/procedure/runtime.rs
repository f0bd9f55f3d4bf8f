//! The steps that see to it that the container runtime answers, and can start a pod.

use std::time::Duration;

use super::{Planner, SandboxTest, Step};
use crate::files::{FileError, PlannedFiles};
use crate::finding::{Code, Report, Severity};
use crate::observe::RuntimeService;
use crate::plan::{Change, FilePlan};
use crate::record::Restart;
use crate::types::Socket;
use crate::validate;

/// For a runtime that this run has not started, and that has missed an answer already.
const SHORT_WAIT: Duration = Duration::from_secs(5);

pub struct RuntimeWait {
    pub socket: Socket,
    pub units: Vec<&'static str>,
    pub time_limit: Duration,
    /// What it has to run with, if it tells.
    pub pause_image: Option<String>,
}

/// By where they go in a plan.
#[derive(Default)]
pub(super) struct RuntimeSteps {
    /// Before anything is drained or written.
    pub first: Vec<Step>,
    /// Between the restarts of the runtime and the start of the kubelet.
    pub proof: Vec<Step>,
}

impl Planner<'_> {
    /// Whether this run may start and restart the runtime. A node that is about to join runs no pods.
    pub(super) fn may_start_runtime(&self) -> bool {
        if self.known().is_joined() {
            self.may_restart()
        } else {
            self.task.policy.join || self.task.policy.restart
        }
    }

    /// Refuses what the runtime would not survive, and reports one that is down if no step is going to.
    pub(super) fn check_runtime(&self, planned: &FilePlan, report: &mut Report) -> Result<(), FileError> {
        let known = self.known();
        let restarts = &planned.comparison.restarts;
        if self.may_start_runtime() {
            let mut files = PlannedFiles::over(&self.observed.files);
            for change in &planned.files.changes {
                files = files.with(&change.path, change.after.as_deref());
            }
            validate::runtime_restart::check(&known, &files, restarts, report)?;
        }
        let Some(service) = known.runtime.as_ref().map(|running| &running.service) else { return Ok(()) };
        let is_masked = service.units.iter().any(|unit| unit.state.is_masked);
        let has_steps = self.may_start_runtime()
            && !self.task.is_dry_run
            && !is_masked
            && !self.allows(Code::RuntimeDown);
        if has_steps || !known.is_joined() && !self.task.policy.join {
            return Ok(());
        }
        if let Some(mut finding) = self.observed.runtime_down(service) {
            let would_start = !is_masked
                && (restarts.iter().any(Restart::restarts_runtime) || !stopped_units(service).is_empty());
            // The same playbook or catalog may be about to install it.
            let may_arrive = self.task.is_dry_run && !known.is_joined() && service.units.is_empty();
            if would_start || may_arrive || !self.may_start_runtime() {
                finding.severity = Severity::Warning;
            }
            report.add(finding);
        }
        Ok(())
    }

    /// `joins` is for a plan that ends in a join.
    pub(super) fn runtime_steps(&self, planned: &FilePlan, joins: bool) -> RuntimeSteps {
        let mut steps = RuntimeSteps::default();
        let known = self.known();
        let Some(service) = known.runtime.as_ref().map(|running| &running.service) else { return steps };
        if service.answer.as_ref().is_ok_and(|answer| !answer.test_sandboxes.is_empty()) {
            steps.first.push(Step::RemoveTestSandboxes(service.socket.clone()));
        }
        let comparison = &planned.comparison;
        let is_restart_due = comparison.restarts.iter().any(Restart::restarts_runtime);
        let is_changed = is_restart_due
            || planned.files.changes.iter().any(Change::is_runtimes)
            || comparison.has_untested_runtime;
        let mut checks = Vec::new();
        if self.may_start_runtime() && (joins || known.is_joined() || is_restart_due) {
            checks = self.start_and_wait(service, &comparison.restarts);
        }
        let will_answer = match &service.answer {
            _ if self.may_start_runtime() && !self.allows(Code::RuntimeDown) => true,
            answer => answer.is_ok() && (!is_restart_due || self.may_start_runtime()),
        };
        if will_answer && (joins || known.is_joined() && (is_changed || comparison.moves_runtime())) {
            checks.push(Step::TestSandbox(self.sandbox_test(service, planned).into()));
        }
        if self.may_start_runtime() && (joins || known.is_joined()) {
            let disabled = service.units.iter().filter(|unit| unit.state.is_disabled);
            checks.extend(disabled.map(|unit| Step::EnableRuntime(unit.name)));
        }
        if is_changed {
            steps.proof = checks;
        } else {
            steps.first.extend(checks);
        }
        steps
    }

    /// A rollback asks no more of the runtime than an answer, since the node may have had other faults before.
    pub(super) fn runtime_steps_of_rollback(&self, restarts: &[Restart]) -> Vec<Step> {
        match &self.known().runtime {
            Some(running) if self.may_start_runtime() && restarts.iter().any(Restart::restarts_runtime) => {
                self.wait_for(&running.service, self.task.policy.health_timeout)
                    .into_iter()
                    .map(Step::AwaitRuntime)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn start_and_wait(&self, service: &RuntimeService, restarts: &[Restart]) -> Vec<Step> {
        let is_restarted = restarts.iter().any(Restart::restarts_runtime);
        if service.answer.is_ok() && !is_restarted {
            return Vec::new();
        }
        let mut stopped = if service.answer.is_ok() { Vec::new() } else { stopped_units(service) };
        stopped.retain(|unit| restarts.iter().all(|restart| restart.service != *unit));
        let time_limit =
            if is_restarted || !stopped.is_empty() { self.task.policy.health_timeout } else { SHORT_WAIT };
        let mut steps: Vec<Step> = stopped.into_iter().map(Step::StartRuntime).collect();
        if let Some(mut wait) = self.wait_for(service, time_limit) {
            if is_restarted && self.task.request.configure_runtime.is_some() {
                wait.pause_image =
                    self.task.request.pause_image.as_ref().map(|image| image.value.to_string());
            }
            steps.push(Step::AwaitRuntime(wait));
        }
        steps
    }

    /// `None` if the request allows a runtime that is down.
    fn wait_for(&self, service: &RuntimeService, time_limit: Duration) -> Option<RuntimeWait> {
        (!self.allows(Code::RuntimeDown)).then(|| RuntimeWait {
            socket: service.socket.clone(),
            units: service.units.iter().map(|unit| unit.name).collect(),
            time_limit,
            pause_image: None,
        })
    }

    fn sandbox_test(&self, service: &RuntimeService, planned: &FilePlan) -> SandboxTest {
        let request = self.task.request;
        let facts = self.known().facts;
        let requested = request.pause_image.as_ref().map(|image| image.value.to_string());
        let built_in =
            || Some(facts.container_runtime?.built_in_pause_image(facts.runtime_version?)?.to_owned());
        SandboxTest {
            socket: service.socket.clone(),
            cgroup_driver: planned
                .comparison
                .next
                .runtime_cgroup_driver
                .as_ref()
                .and_then(|driver| driver.parse().ok()),
            pause_image: requested.or_else(|| facts.runtime_pause_image.clone()).or_else(built_in),
            registries: request.registries.clone(),
            is_allowed: self.allows(Code::SandboxFailed),
        }
    }

    fn allows(&self, code: Code) -> bool {
        self.task.allow.iter().any(|entry| entry == code.name())
    }
}

fn stopped_units(service: &RuntimeService) -> Vec<&'static str> {
    let stopped = service.units.iter().filter(|unit| !unit.state.is_running() && !unit.state.is_masked);
    stopped.map(|unit| unit.name).collect()
}
