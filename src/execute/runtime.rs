//! Waits for the container runtime, and has it start one sandbox.

use std::io;
use std::time::Duration;

use super::Executor;
use super::health::POLL;
use crate::finding::{Code, Finding, Place, Severity};
use crate::observe::{RuntimeService, runtime_down, see_log};
use crate::procedure::{Failure, RuntimeWait, SandboxFailure, SandboxTest};
use crate::system::Host;
use crate::types::{CgroupDriver, Socket, registry_of};

/// A kubelet removes a sandbox that it does not know, and may be at it.
const REMOVAL_ATTEMPTS: usize = 5;

impl Executor<'_> {
    pub(super) fn start_runtime(&mut self, verb: &str, unit: &str) -> Result<(), Failure> {
        match self.start(verb, unit) {
            Err(Failure::Step(_, cause)) => Err(Failure::Runtime(runtime_down(cause, &see_log(unit)).into())),
            started => started,
        }
    }

    pub(super) fn await_runtime(&mut self, wait: &RuntimeWait) -> Result<(), Failure> {
        let host = self.host()?;
        let began = host.now();
        let service = loop {
            let service = RuntimeService::read(host, &wait.socket, &wait.units);
            if service.answer.is_ok() || service.stays_down() || host.now().since(&began) >= wait.time_limit {
                break service;
            }
            host.sleep(POLL);
            self.progress.tick();
        };
        if let Some(finding) = service.down_finding(host) {
            return Err(Failure::Runtime(finding.into()));
        }
        if let (Some(running), Some(wanted)) =
            (service.answer.ok().and_then(|answer| answer.pause_image), &wait.pause_image)
            && running != *wanted
        {
            let message =
                format!("After its restart the runtime has the pause image {running}, and not {wanted}.");
            let help =
                "It reads another config than its unit names. Set the image there yourself.".to_owned();
            let at = Place::option("pause_image");
            return Err(Failure::Runtime(
                Finding::new(Severity::Error, Code::PauseImageNotUsed, &at, message, help).into(),
            ));
        }
        Ok(())
    }

    pub(super) fn test_sandbox(&mut self, test: &SandboxTest) -> Result<(), Failure> {
        let host = self.host()?;
        let answer = host.ask_runtime(&test.socket).unwrap_or_default();
        let image = answer.pause_image.as_deref().or(test.pause_image.as_deref());
        let cgroup_parent = match answer.cgroup_driver.or(test.cgroup_driver) {
            Some(CgroupDriver::Cgroupfs) => "/",
            _ => "/system.slice",
        };
        let mut tested = twice(host, || host.run_test_sandbox(&test.socket, cgroup_parent));
        let has_started = tested.is_ok();
        let removed = self.remove_test_sandboxes(&test.socket);
        // An image that the node has already proves nothing of the way to its registry.
        if let Some(image) = image.filter(|image| has_started && test.registries.bear_on(registry_of(image)))
        {
            tested = twice(host, || host.pull_image(&test.socket, image));
        }
        let Err(error) = tested else { return removed };
        let failure = SandboxFailure { said: &error.to_string(), image, registries: &test.registries };
        let mut finding = failure.finding();
        if has_started && !failure.cause().is_certain() {
            finding.severity = Severity::Note;
            finding.code = Code::NotChecked;
            finding.help =
                "The node has that image, so pods can start. Pulling others is untested.".to_owned();
        } else if !test.is_allowed {
            return Err(Failure::Runtime(finding.into()));
        }
        self.findings.push(finding);
        removed
    }

    pub(super) fn remove_test_sandboxes(&mut self, socket: &Socket) -> Result<(), Failure> {
        let host = self.host()?;
        let mut cause = String::new();
        for _ in 0..REMOVAL_ATTEMPTS {
            let removed = host.ask_runtime(socket).and_then(|answer| {
                answer.test_sandboxes.iter().try_for_each(|id| host.remove_sandbox(socket, id))
            });
            let Err(error) = removed else { return Ok(()) };
            cause = error.to_string();
            host.sleep(POLL);
        }
        Err(Failure::Step(
            Code::StepFailed,
            format!("The runtime does not remove kubejoin's test sandbox: {cause}."),
        ))
    }
}

/// What fails twice is no bad luck. A slow call is not made again, since the runtime has made its own retries.
fn twice(host: &dyn Host, call: impl Fn() -> io::Result<()>) -> io::Result<()> {
    const SLOW: Duration = Duration::from_secs(3);
    let began = host.now();
    match call() {
        Err(_) if host.now().since(&began) < SLOW => call(),
        result => result,
    }
}
