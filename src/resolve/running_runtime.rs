//! What the running container runtime says, beside what its files say.

use std::rc::Rc;

use super::KnownNode;
use crate::catalog::{Behaviour, field};
use crate::files::Files;
use crate::finding::Report;
use crate::observe::RuntimeService;
use crate::request::Request;
use crate::runtime::RuntimeConfig;
use crate::settings::Settings;
use crate::system::RuntimeAnswer;
use crate::types::{Runtime, Socket};

pub struct RunningRuntime {
    pub service: Rc<RuntimeService>,
    /// False for a second containerd, or a socket of no known runtime.
    pub has_known_files: bool,
    /// The values that its files have, and that it gets at its next start.
    pub unapplied: Vec<Unapplied>,
}

pub struct Unapplied {
    pub option: &'static str,
    pub running: String,
    pub in_files: String,
    /// Whether kubejoin restarts the runtime for it. Otherwise it is someone else's edit to a working node.
    pub is_due: bool,
}

impl RunningRuntime {
    pub fn answer(&self) -> Option<&RuntimeAnswer> {
        self.service.answer.as_ref().ok()
    }
}

impl KnownNode<'_> {
    /// Asks the runtime, and lets its answer beat the facts from its files. `config` is what those say.
    pub(super) fn add_running_runtime(&mut self, request: &Request, config: Option<&RuntimeConfig>) {
        if self.observed.service.is_none() {
            return;
        }
        let settings = Settings::of_request(request, self.release(), &mut Report::default());
        let Some(socket) = self.runtime_socket(request, &settings) else { return };
        // With no runtime in sight, kubeadm takes containerd's socket.
        let runtime = self.facts.container_runtime.or(Runtime::behind(&socket));
        let has_known_files = match runtime {
            Some(Runtime::Containerd) => {
                let own = self.runtimes().listens_at(Runtime::Containerd, self.release());
                let is_link = self
                    .observed
                    .files
                    .metadata(&socket)
                    .known()
                    .is_ok_and(|file| file.is_some_and(|file| file.is_link));
                is_link || socket.is_same(&own)
            }
            Some(_) => request.container_runtime.is_some() || Runtime::behind(&socket) == runtime,
            None => false,
        };
        let mut units = Vec::new();
        if let Some(runtime) = runtime
            && has_known_files
        {
            units.extend(runtime.descriptor().daemons().map(|daemon| daemon.unit));
        }
        let Some(service) = self.observed.runtime_service(&socket, &units) else { return };
        let mut running = RunningRuntime { service, has_known_files, unapplied: Vec::new() };
        if let Some(answer) = running.answer().cloned() {
            if let Some(config) = config
                && has_known_files
            {
                running.unapplied = self.unapplied(&answer, config, request, &settings);
            }
            if !has_known_files && request.container_runtime.is_none() {
                self.facts.container_runtime = Runtime::behind(&socket);
            }
            self.take_answer(answer, &running, request);
        }
        self.runtime = Some(running);
    }

    /// The one that the kubelet will use. `None` under dockershim, which only a running kubelet serves.
    fn runtime_socket(&self, request: &Request, settings: &Settings) -> Option<Socket> {
        let release = self.release();
        let as_setting = || settings.get(field::CONTAINER_RUNTIME_ENDPOINT)?.value.as_str()?.parse().ok();
        let of_runtime = || Some(request.container_runtime.as_ref()?.value.socket(release));
        let mut socket =
            request.cri_socket.clone().map(|socket| socket.value).or_else(as_setting).or_else(of_runtime);
        if socket.is_none()
            && self.is_joined()
            && let Some(in_use) = self.observed.kubelet().ok()?.runtime_endpoint(&self.observed.files).ok()?
        {
            socket = Some(in_use.parse().ok()?);
        }
        let socket = match (socket, self.facts.container_runtime) {
            (Some(socket), _) => socket,
            (None, Some(runtime)) => self.runtimes().socket(runtime, release),
            (None, None) if release.has(Behaviour::Dockershim) => return None,
            (None, None) if self.runtimes().installed(release).ok()?.is_empty() => {
                Runtime::Containerd.socket(release)
            }
            (None, None) => return None,
        };
        (!socket.is_dockershim()).then_some(socket)
    }

    fn unapplied(
        &self,
        answer: &RuntimeAnswer,
        config: &RuntimeConfig,
        request: &Request,
        settings: &Settings,
    ) -> Vec<Unapplied> {
        let is_due_anyway = !self.is_joined() || self.awaits_runtime_restart();
        let mut unapplied = Vec::new();
        if let (Some(running), Some(in_files)) = (answer.cgroup_driver, config.cgroup_driver)
            && running != in_files
        {
            let in_files = in_files.to_string();
            let is_requested =
                settings.get(field::CGROUP_DRIVER).is_some_and(|asked| asked.value == *in_files);
            let is_due = is_due_anyway || is_requested || request.configure_runtime.is_some();
            unapplied.push(Unapplied {
                option: "cgroup_driver",
                running: running.to_string(),
                in_files,
                is_due,
            });
        }
        if let (Some(running), Some(in_files)) = (answer.pause_image.clone(), config.pause_image.clone())
            && running != in_files
        {
            let is_requested = request.pause_image.as_ref().is_some_and(|asked| *asked.value == in_files);
            let is_due = is_due_anyway
                || is_requested
                || request.pause_image.is_some() && request.configure_runtime.is_some();
            unapplied.push(Unapplied { option: "pause_image", running, in_files, is_due });
        }
        unapplied
    }

    /// Whether an earlier run has changed the runtime's files, and left its restart for later.
    fn awaits_runtime_restart(&self) -> bool {
        let (Ok(Some(record)), Some(processes)) = (self.observed.record(), &self.observed.processes) else {
            return false;
        };
        record.restarts.iter().any(|restart| restart.restarts_runtime() && processes.is_due(restart))
    }

    /// The facts are those that the runtime will have, so a value that a restart is due for stays the files'.
    fn take_answer(&mut self, answer: RuntimeAnswer, running: &RunningRuntime, request: &Request) {
        let (facts, given) = (&mut self.facts, &request.host_facts);
        if !running.has_known_files {
            facts.runtime_version = given.runtime_version;
            facts.runtime_cgroup_driver = given.runtime_cgroup_driver;
            facts.runtime_pause_image.clone_from(&given.runtime_pause_image);
        }
        facts.runtime_version = given.runtime_version.or(answer.version).or(facts.runtime_version);
        let restarts = running.unapplied.iter().any(|value| value.is_due);
        if running.has_known_files && (restarts || request.configure_runtime.is_some()) {
            return;
        }
        facts.runtime_cgroup_driver =
            given.runtime_cgroup_driver.or(answer.cgroup_driver).or(facts.runtime_cgroup_driver);
        facts.runtime_pause_image =
            given.runtime_pause_image.clone().or(answer.pause_image).or(facts.runtime_pause_image.take());
    }
}
