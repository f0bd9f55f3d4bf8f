//! The node's name, socket and taints. kubeadm turns each into a flag of its own, which would beat the
//! same setting in a config file, so both ways of giving them are brought together here.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{KnownNode, Target};
use crate::catalog::{Behaviour, field, flag};
use crate::files::FileError;
use crate::finding::{Code, Given, Place, Report};
use crate::request::Request;
use crate::settings::{Setting, Settings, require_same, text_of};
use crate::types::{HostFacts, NodeName, Runtime, Socket, Taint};

pub struct Registration {
    pub name: Option<Given<NodeName>>,
    pub runtime: Option<Runtime>,
    pub socket: Option<Given<Socket>>,
    /// The socket of the runtime that was detected, if the join has to name it. It is no setting of the
    /// request, so what kubeadm makes of it stays kubeadm's.
    pub detected_socket: Option<Socket>,
    /// Those that kubeadm passes on. Taints given only as `registerWithTaints` stay a setting.
    pub taints: Vec<Given<Taint>>,
}

impl Registration {
    pub(super) fn resolve(
        request: &Request,
        facts: &HostFacts,
        target: &Target,
        settings: &mut Settings,
        report: &mut Report,
    ) -> Self {
        let socket = socket(request, target, settings, report);
        let asked = request.container_runtime.as_ref().map(|runtime| runtime.value);
        let behind_socket = socket.as_ref().map(|socket| Runtime::behind(&socket.value));
        Self {
            name: name(request, settings, report),
            runtime: asked.or(behind_socket.unwrap_or(facts.container_runtime)),
            socket,
            detected_socket: None,
            taints: taints(request, target, settings, report),
        }
    }

    /// Names the detected runtime's socket wherever kubeadm could choose another, or none.
    pub(super) fn detect_socket(&mut self, known: &KnownNode<'_>, target: &Target) -> Result<(), FileError> {
        let Some(runtime) = self.runtime else { return Ok(()) };
        if self.socket.is_some() || known.is_joined() {
            return Ok(());
        }
        let runtimes = known.runtimes();
        let socket = runtimes.socket(runtime, target.kubelet);
        if !runtimes.is_kubeadms_choice(runtime, &socket, target.kubeadm)? {
            self.detected_socket = Some(socket);
        }
        Ok(())
    }

    /// The join's `criSocket`.
    pub fn join_socket(&self) -> Option<&Socket> {
        self.socket.as_ref().map(|socket| &socket.value).or(self.detected_socket.as_ref())
    }

    /// The flags that kubeadm makes of these.
    pub fn as_flags(&self) -> Settings {
        let mut flags = Settings::default();
        let mut add =
            |name: &str, value, at: &Place| flags.insert(name.to_owned(), Setting::flag(value, at.clone()));
        if let Some(name) = &self.name {
            add(flag::HOSTNAME_OVERRIDE, name.value.to_string().into(), &name.at);
        }
        if let Some(socket) = &self.socket {
            add(field::CONTAINER_RUNTIME_ENDPOINT, socket.value.address().into(), &socket.at);
        }
        if let Some(first) = self.taints.first() {
            add(field::REGISTER_WITH_TAINTS, as_list(&self.taints), &first.at);
        }
        flags
    }

    /// Whether the kubelet talks to Docker itself.
    pub fn uses_dockershim(&self, target: &Target) -> bool {
        target.kubelet.has(Behaviour::Dockershim)
            && self
                .socket
                .as_ref()
                .map_or(self.runtime == Some(Runtime::Docker), |socket| socket.value.is_dockershim())
    }
}

fn name(request: &Request, settings: &Settings, report: &mut Report) -> Option<Given<NodeName>> {
    let Some(flag) = settings.get(flag::HOSTNAME_OVERRIDE).filter(|flag| flag.value != "") else {
        return request.node_name.clone();
    };
    let name = text_of(&flag.value).parse::<NodeName>();
    let name = name
        .map_err(|invalid| report.error(Code::InvalidValue, &flag.at, invalid.problem, invalid.remedy))
        .ok()?;
    if let Some(option) = &request.node_name {
        let [first, second] = [&option.value, &name].map(|name| name.to_string().into());
        require_same("The node's name", (&first, &option.at), (&second, &flag.at), report);
    }
    Some(Given { value: name, at: flag.at.clone() })
}

fn socket(
    request: &Request,
    target: &Target,
    settings: &mut Settings,
    report: &mut Report,
) -> Option<Given<Socket>> {
    const FIELD: &str = field::CONTAINER_RUNTIME_ENDPOINT;
    let mut socket = request.cri_socket.clone();
    if let Some(mut setting) = settings.remove(FIELD) {
        match text_of(&setting.value).parse::<Socket>() {
            Ok(given) => {
                if let Some(option) = socket.as_ref().filter(|option| !option.value.is_same(&given)) {
                    require_same(
                        FIELD,
                        (&option.value.address().into(), &option.at),
                        (&setting.value, &setting.at),
                        report,
                    );
                }
                setting.value = given.address().into();
                socket = Some(Given { value: given, at: setting.at.clone() });
            }
            Err(invalid) => report.invalid_option(&setting.at, invalid),
        }
        if setting.as_flag {
            settings.insert(FIELD.to_owned(), Setting::flag(setting.value, setting.at));
        }
    }
    let runtime = request.container_runtime.as_ref();
    let Some(socket) = socket else {
        return runtime.map(|runtime| runtime.clone().map(|runtime| runtime.socket(target.kubelet)));
    };
    if let Some((runtime, other)) =
        runtime.zip(Runtime::behind(&socket.value)).filter(|(runtime, other)| runtime.value != *other)
    {
        let message =
            format!("{} is {}, but {} is the socket of {other}.", runtime.at, runtime.value, socket.at);
        report.error(Code::Conflict, &socket.at, message, "Keep the one that the node runs.");
    }
    if socket.value.is_dockershim() && !target.kubelet.has(Behaviour::Dockershim) {
        let message = format!("Only kubelets {} have dockershim.", Behaviour::Dockershim.releases());
        report.error(
            Code::JoinWouldFail,
            &socket.at,
            message,
            "Install cri-dockerd, and give container_runtime: docker instead.",
        );
    }
    Some(socket)
}

fn taints(
    request: &Request,
    target: &Target,
    settings: &mut Settings,
    report: &mut Report,
) -> Vec<Given<Taint>> {
    const FIELD: &str = field::REGISTER_WITH_TAINTS;
    let mut all = request.taints.clone();
    if let Some(setting) = settings.get(FIELD) {
        for item in setting.value.as_array().into_iter().flatten() {
            if item.get("timeAdded").is_some() {
                let message = "The kubelet refuses timeAdded in a taint that it registers with.";
                report.error(Code::InvalidValue, &setting.at, message, "Remove timeAdded.").about(FIELD);
            }
            all.extend(Taint::deserialize(item).map(|taint| Given { value: taint, at: setting.at.clone() }));
        }
    }
    let all = checked(all, report);
    if let Some(mut setting) =
        settings.remove(FIELD).filter(|setting| setting.as_flag || request.taints.is_empty())
    {
        if setting.value.as_array().is_some_and(|items| items.len() != all.len())
            || !request.taints.is_empty()
        {
            setting.value = as_list(&all);
        }
        settings.insert(FIELD.to_owned(), setting);
    }
    let Some(first) = request.taints.first() else { return Vec::new() };
    if target.kubeadm.has(Behaviour::JoinIgnoresTaints) {
        settings.insert(FIELD.to_owned(), Setting::flag(as_list(&all), first.at.clone()));
    }
    all
}

fn as_list(taints: &[Given<Taint>]) -> serde_json::Value {
    taints.iter().filter_map(|taint| serde_json::to_value(&taint.value).ok()).collect()
}

/// The taints without repeats. The API server refuses a Node with two of the same key and effect.
fn checked(taints: Vec<Given<Taint>>, report: &mut Report) -> Vec<Given<Taint>> {
    let mut seen: BTreeMap<(String, String), Given<Taint>> = BTreeMap::new();
    let is_new = |taint: &Given<Taint>| {
        let Taint { key, value, effect } = &taint.value;
        for fault in taint.value.faults() {
            report.error(Code::InvalidValue, &taint.at, fault.problem, fault.remedy).about(key);
        }
        let Some(first) = seen.insert((key.clone(), effect.clone()), taint.clone()) else { return true };
        let [one, other] = [&first.value.value, value].map(|value| value.as_str().into());
        require_same(&format!("The taint {key}:{effect}"), (&one, &first.at), (&other, &taint.at), report);
        false
    };
    taints.into_iter().filter(is_new).collect()
}
