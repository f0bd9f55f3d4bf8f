//! The flags that a joined node's kubelet needs, since no join file will bring them.

use serde_json::Value as Json;

use super::remainder::warn;
use crate::catalog::{field, flag};
use crate::document::Value;
use crate::finding::Report;
use crate::resolve::Worker;
use crate::settings::{Base, Setting, Settings, flag_text, same_setting, text_of};
use crate::systemd::Argument;
use crate::types::{HostFacts, Route, is_secret_setting};

pub struct JoinedKubelet<'a> {
    worker: &'a Worker,
    /// Its flags and its config.yaml, as far as the facts give them.
    found: Base,
}

impl<'a> JoinedKubelet<'a> {
    pub fn new(worker: &'a Worker, facts: &HostFacts) -> Self {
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

    /// Warns of each setting that the kubelet is not known to get without them.
    pub fn needed_flags(&self, report: &mut Report) -> Vec<String> {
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
                let flag = Settings::written(name, &setting.value, &self.worker.target).0;
                format!("no file here gives its kubelet the flag --{flag}")
            } else if in_flag.is_some_and(|found| beats(name, &setting.value, found)) {
                format!("{name} loses to a flag that its kubelet has")
            } else if self.worker.target.route == Route::Patch && !self.is_patched_in(name, setting) {
                format!("{name} is in a patch, which kubeadm reads only in a join or an upgrade")
            } else {
                continue;
            };
            let words = self.words(name, &self.over_found(name, setting));
            let message = format!("The node has joined, and {reason}.");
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
        if name == flag::CONFIG_DIR
            && let Some(folder) = self.found.flags.get(name)
        {
            return format!("Set kubelet_config_dir to {}, which the kubelet reads.", text_of(&folder.value));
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
