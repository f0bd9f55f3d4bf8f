//! The value that is in effect for a setting. What the files say counts only once a healthy kubelet has read it.

use serde_json::Value as Json;

use crate::catalog::{field, flag};
use crate::finding::Report;
use crate::observe::Observed;
use crate::plan::{Certainty, RunningKubelet};
use crate::resolve::Worker;
use crate::settings::{Base, Settings};
use crate::systemd::Argument;

/// The kubelet uses these only to register, so the Node shows them and the process does not.
pub const OF_REGISTRATION: [&str; 3] = [flag::NODE_LABELS, field::REGISTER_WITH_TAINTS, field::PROVIDER_ID];

pub struct LiveValues<'a> {
    worker: &'a Worker,
    observed: &'a Observed,
    running: &'a RunningKubelet,
    /// What the kubelet started with, as far as its process, the files and the record tell.
    started_with: Base,
    has_command_line: bool,
    configz: Option<Settings>,
}

impl<'a> LiveValues<'a> {
    pub fn new(worker: &'a Worker, running: &'a RunningKubelet, observed: &'a Observed) -> Self {
        let release = worker.target.kubelet;
        let mut started_with = running.settings.base(release);
        let arguments =
            observed.processes.as_ref().and_then(|processes| processes.kubelet_arguments.as_ref());
        if let Some(arguments) = arguments {
            started_with.flags =
                Settings::of_arguments(&Argument::of_process(arguments), release, &mut Report::default());
        }
        let configz = observed.asked_cluster().and_then(|cluster| cluster.configz.as_ref()?.as_ref().ok());
        let configz = configz.map(|config| Settings::of_node_config(config, release));
        Self { worker, observed, running, started_with, has_command_line: arguments.is_some(), configz }
    }

    pub fn is_flag(&self, name: &str) -> bool {
        self.started_with.flags.contains_key(name)
    }

    /// `None` if it cannot be told.
    pub fn get(&self, name: &str) -> Option<Json> {
        if OF_REGISTRATION.contains(&name) {
            return self.of_node_object(name);
        }
        let given = self.given_to_kubelet(name)?;
        match self.overruled(name) {
            Some(Json::Null) => None,
            Some(value) => Some(value),
            None => Some(given),
        }
    }

    fn given_to_kubelet(&self, name: &str) -> Option<Json> {
        // /configz leaves out zeros, masks secrets, and knows nothing of a flag that has no field.
        if let Some(found) = self.configz.as_ref().and_then(|config| config.get(name))
            && name != field::STATIC_POD_URL_HEADER
        {
            return Some(found.value.clone());
        }
        let is_up = self.observed.service().is_some_and(|service| service.is_up);
        let is_certain = match self.running.certainty {
            Certainty::Known => true,
            Certainty::Unknown => self.has_command_line && self.is_flag(name) && name != field::FEATURE_GATES,
            Certainty::NotRunning => false,
        };
        (is_up && is_certain).then(|| self.started_with.effective(self.worker.target.kubelet).get(name))
    }

    /// What is in effect where the kubelet takes a value and does not go by it. Null if nothing is known to be.
    pub fn overruled(&self, name: &str) -> Option<Json> {
        let worker = self.worker;
        match name {
            field::CGROUP_DRIVER if worker.takes_driver_from_runtime() => {
                Some(self.running.settings.runtime_cgroup_driver.clone().into())
            }
            flag::POD_INFRA_CONTAINER_IMAGE if !worker.registration.uses_dockershim(&worker.target) => {
                Some(worker.facts.runtime_pause_image.as_ref().map(ToString::to_string).into())
            }
            _ => None,
        }
    }

    /// Of the Node's labels and taints, those whose keys the request names.
    fn of_node_object(&self, name: &str) -> Option<Json> {
        let node = &self.observed.node_object()?.0;
        let asked = &self.worker.settings.get(name)?.value;
        Some(match name {
            flag::NODE_LABELS => {
                let mut labels = node["metadata"]["labels"].as_object().cloned().unwrap_or_default();
                labels.retain(|key, _| asked.get(key).is_some());
                labels.into()
            }
            field::REGISTER_WITH_TAINTS => {
                let mut taints = node["spec"]["taints"].as_array().cloned().unwrap_or_default();
                let wanted = asked.as_array().map_or(&[][..], Vec::as_slice);
                taints.retain(|taint| {
                    wanted.iter().any(|one| one["key"] == taint["key"] && one["effect"] == taint["effect"])
                });
                taints.into()
            }
            _ => node["spec"]["providerID"].clone(),
        })
    }
}
