//! What a node needs that `render`'s files and join command cannot give it.

use serde::Serialize;
use serde_json::Value as Json;

use crate::catalog::{field, flag};
use crate::document::Value;
use crate::finding::{Code, Place, Report};
use crate::resolve::Worker;
use crate::settings::{Base, Setting, Settings, flag_text, same_setting};
use crate::systemd::Argument;
use crate::types::{CgroupDriver, HostFacts, Route, is_secret_setting};

#[derive(Default, Serialize)]
pub struct Remainder {
    /// Those that a joined node's kubelet has to have. Before the join, the join file carries them.
    pub kubelet_flags: Vec<String>,
    pub runtime_settings: RuntimeSettings,
}

#[derive(Default, Serialize)]
pub struct RuntimeSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cgroup_driver: Option<CgroupDriver>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause_image: Option<String>,
}

impl Remainder {
    /// Warns of each part that `facts` do not show to be in place.
    pub fn of(worker: &Worker, facts: &HostFacts, report: &mut Report) -> Self {
        let mut remainder = Self::default();
        if facts.joined == Some(true) {
            remainder.kubelet_flags = JoinedKubelet::new(worker, facts).needed_flags(report);
            check_identity(worker, facts, report);
        }
        remainder.runtime_settings = runtime_settings(worker, report);
        if !worker.wanted_node.admin_labels.is_empty() {
            let message = "Only an administrator may set node_admin_labels, so no file carries them.";
            let help = "Run `kubejoin sync-node` after the join.";
            warn(&Place::option("node_admin_labels"), "node_admin_labels", message, help, report);
        }
        remainder
    }
}

fn warn(at: &Place, name: &str, message: &str, help: &str, report: &mut Report) {
    let name = name.trim_start_matches('-');
    let help = format!("{help} If that is taken care of, add files-not-enough:{name} to allow.");
    report.warn(Code::FilesNotEnough, at, message, help).about(name);
}

fn runtime_settings(worker: &Worker, report: &mut Report) -> RuntimeSettings {
    const HELP: &str =
        "Set it in the runtime's config, or let `kubejoin converge` do that with configure_runtime.";
    let facts = worker.runtime_facts();
    let mut needed = RuntimeSettings::default();
    if let Some(at) = &worker.configure_runtime
        && let Some(driver) = worker.cgroup_driver()
    {
        needed.cgroup_driver = Some(driver);
        if facts.and_then(|facts| facts.runtime_cgroup_driver) != Some(driver) {
            let message =
                format!("The container runtime needs the cgroup driver {driver}, and no file here sets it.");
            warn(at, "cgroup_driver", &message, HELP, report);
        }
    }
    if let Some(image) = worker.runtime_pause_image() {
        needed.pause_image = Some(image.value.to_string());
        let is_in_place = facts.is_some_and(|facts| facts.runtime_pause_image == needed.pause_image);
        if !is_in_place && !report.refuses_at(&image.at.path) {
            let message = format!(
                "The container runtime needs the sandbox image {}, and no file here sets it.",
                image.value
            );
            warn(&image.at, "pause_image", &message, HELP, report);
        }
    }
    needed
}

/// The join gave the node its name and its runtime, so only a fact to the contrary is of concern.
fn check_identity(worker: &Worker, facts: &HostFacts, report: &mut Report) {
    let registration = &worker.registration;
    if let (Some(wanted), Some(found), Some(socket)) =
        (registration.runtime, facts.container_runtime, &registration.socket)
        && wanted != found
    {
        let message = format!("The node has joined with {found}, and no file here moves it to {wanted}.");
        warn(&socket.at, "container_runtime", &message, "`kubejoin converge` does that.", report);
    }
    let (Some(wanted), Some(flags)) = (&registration.name, &facts.kubelet_flags) else { return };
    let arguments = Argument::of_process(flags);
    let given = arguments.iter().rfind(|argument| argument.name == flag::bare(flag::HOSTNAME_OVERRIDE));
    if let Some(found) = given.map(|argument| &argument.value).or(facts.hostname.as_ref())
        && !found.eq_ignore_ascii_case(&wanted.value)
    {
        let message = format!("The node has joined as {found}, and no file renames it {}.", wanted.value);
        warn(&wanted.at, "node_name", &message, "It has to leave the cluster and join again.", report);
    }
}

struct JoinedKubelet<'a> {
    worker: &'a Worker,
    /// Its flags and its config.yaml, as far as the facts give them.
    found: Base,
}

impl<'a> JoinedKubelet<'a> {
    fn new(worker: &'a Worker, facts: &HostFacts) -> Self {
        let release = worker.target.kubelet;
        let arguments = Argument::of_process(facts.kubelet_flags.as_deref().unwrap_or_default());
        let config = facts.kubelet_config.as_ref().map(Value::from);
        let found = Base {
            config: config.map(|config| Settings::of_node_config(&config, release)),
            overlays: Settings::default(),
            flags: Settings::of_arguments(&arguments, release, &mut Report::default()),
        };
        Self { worker, found }
    }

    fn needed_flags(&self, report: &mut Report) -> Vec<String> {
        let mut settings = self.worker.registration.as_flags();
        settings.overlay(self.worker.settings.clone());
        // These two are the node's identity, which a flag must not change.
        settings.remove(flag::HOSTNAME_OVERRIDE);
        settings.remove(field::CONTAINER_RUNTIME_ENDPOINT);

        let mut flags = Vec::new();
        for (name, setting) in settings.iter() {
            let in_flag = self.found.flags.get(name).map(|found| &found.value);
            let reason = if setting.as_flag {
                if in_flag.is_some_and(|found| holds(name, &setting.value, found)) {
                    flags.extend(self.words(name, &setting.flag_value()));
                    continue;
                }
                "needs a flag, which only the join file could have carried"
            } else if in_flag.is_some_and(|found| beats(name, &setting.value, found)) {
                "loses to a flag that the kubelet has"
            } else if self.worker.target.route == Route::Patch && !self.is_patched_in(name, setting) {
                "is in a patch, which kubeadm reads only in a join or an upgrade"
            } else {
                continue;
            };
            let words = self.words(name, &self.over_found(name, setting));
            let message = format!("The node has joined, and {name} {reason}.");
            warn(&setting.at, name, &message, &self.remedy(name, &words), report);
            flags.extend(words);
        }
        flags.sort();
        flags
    }

    fn is_patched_in(&self, name: &str, setting: &Setting) -> bool {
        let effective = self.found.effective(self.worker.target.kubelet);
        self.found.config.is_some() && holds(name, &setting.value, &effective.get(name))
    }

    /// A flag replaces a whole map, so it also gets the keys that the kubelet has now.
    fn over_found(&self, name: &str, setting: &Setting) -> Json {
        let found = match self.found.flags.get(name) {
            Some(flag) => flag.value.clone(),
            None if name == field::FEATURE_GATES => Json::Null,
            None => self.found.effective(self.worker.target.kubelet).get(name),
        };
        match (found, setting.value.as_object()) {
            (Json::Object(mut entries), Some(asked)) if !asked.is_empty() => {
                for (key, value) in &setting.kept {
                    entries.entry(key).or_insert(value.clone());
                }
                entries.extend(asked.clone());
                entries.into()
            }
            _ => setting.flag_value(),
        }
    }

    /// Empty where no flag can carry the value.
    fn words(&self, name: &str, value: &Json) -> Vec<String> {
        let is_flag = self.worker.settings.get(name).is_none_or(|setting| setting.as_flag);
        let has_flag = Settings::flag_of(name, self.worker.target.kubelet).is_some();
        if !is_flag && (!has_flag || is_secret_setting(name, value)) {
            return Vec::new();
        }
        let (flag, values) = Settings::written(name, value, &self.worker.target);
        let values = values.unwrap_or_default();
        if !values.iter().all(|value| value.chars().all(flag_text::is_intact)) {
            return Vec::new();
        }
        values.iter().map(|value| format!("--{flag}={value}")).collect()
    }

    fn remedy(&self, name: &str, words: &[String]) -> String {
        if [flag::NODE_LABELS, field::REGISTER_WITH_TAINTS].contains(&name) {
            return "A kubelet sets labels and taints only on a new Node. Use `kubejoin converge`, or kubectl."
                .to_owned();
        }
        match words.first().and_then(|word| word.split_once('=')) {
            Some((flag, _)) => {
                format!("Use `kubejoin converge`, or give the kubelet {flag} as kubelet_flags has it.")
            }
            None => "Use `kubejoin converge`, since no flag can carry it.".to_owned(),
        }
    }
}

/// Whether `found` is the requested value. A map may have further keys.
fn holds(name: &str, asked: &Json, found: &Json) -> bool {
    match asked.as_object() {
        Some(entries) if !entries.is_empty() => {
            entries.iter().all(|(key, value)| same_setting(name, value, &found[key]))
        }
        _ => same_setting(name, asked, found),
    }
}

/// Whether a flag keeps a field from taking effect. The kubelet merges only the gates of the two.
fn beats(name: &str, asked: &Json, in_flag: &Json) -> bool {
    if name != field::FEATURE_GATES {
        return !holds(name, asked, in_flag);
    }
    let mut gates = asked.as_object().into_iter().flatten();
    gates.any(|(gate, value)| in_flag.get(gate).is_some_and(|found| found != value))
}
