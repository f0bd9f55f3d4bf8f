//! The request that an import builds up.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::flags::GivenFlag;
use super::{Options, config_flag, dump, kubeadms_own, lost_indent, registries, secrets, tool_defaults};
use crate::catalog::{FIELDS, FieldKind, Flag, Release, Tool, field, flag, rows};
use crate::document::{Content, Map, Value};
use crate::finding::{Code, Place, Report, listed};
use crate::request::{Kind, Layers, RequestOption};
use crate::settings::{Settings, is_empty};
use crate::types::{Taint, Version};

/// Settings that have an option of their own, besides those that `RequestOption::setting` names.
pub const AS_OPTIONS: [(&str, &str); 5] = [
    (flag::CONFIG_DIR, "kubelet_config_dir"),
    (flag::HOSTNAME_OVERRIDE, "node_name"),
    (flag::POD_INFRA_CONTAINER_IMAGE, "pause_image"),
    (field::CONTAINER_RUNTIME_ENDPOINT, "cri_socket"),
    (field::REGISTER_WITH_TAINTS, "node_extra_taints"),
];

pub struct Draft<'a> {
    options: serde_json::Map<String, Json>,
    pub fields: Settings,
    pub flags: Vec<GivenFlag>,
    /// The names of the inputs that are nothing but a kubelet's config.
    pub config_files: Vec<String>,
    /// Whether the cluster's ConfigMap for kubelets is among the inputs.
    pub has_cluster_config: bool,
    /// The tools whose files have been read.
    pub tools: BTreeSet<Tool>,
    /// The fields that only a dump has given.
    pub dumped: BTreeSet<String>,
    /// The registries that the input never asks, since a mirror takes their place.
    pub without_fallback: BTreeSet<String>,
    /// The release that the command line gives, which beats any that a file states.
    version: Option<Version>,
    /// The control plane's release, for want of the worker's own.
    cluster_version: Option<Version>,
    with_token: bool,
    /// Whether kubejoin wrote the file being read. Then its zeros are meant, and its text is no template.
    pub is_own_file: bool,
    pub report: &'a mut Report,
}

pub fn is_kubelet_patch(entries: &Map) -> bool {
    !entries.is_empty() && entries.keys().all(|key| !rows(FIELDS, key).is_empty())
}

impl<'a> Draft<'a> {
    pub fn new(options: &Options<'_>, report: &'a mut Report) -> Self {
        Self {
            options: serde_json::Map::new(),
            fields: Settings::default(),
            flags: Vec::new(),
            config_files: Vec::new(),
            has_cluster_config: false,
            tools: BTreeSet::new(),
            dumped: BTreeSet::new(),
            without_fallback: BTreeSet::new(),
            version: options.version,
            cluster_version: None,
            with_token: options.with_token,
            is_own_file: false,
            report,
        }
    }

    /// `reason` follows "because".
    pub fn leave_out(&mut self, at: &Place, reason: &str) {
        let message = format!("{at} is left out, because {reason}.");
        self.report.warn(
            Code::NotImported,
            at,
            message,
            "If the node needs it, add it to the request by hand.",
        );
    }

    /// Names, in one finding, the keys that are no settings of a worker.
    pub fn pass_over<'k>(&mut self, keys: impl Iterator<Item = &'k str>) {
        let keys: Vec<&str> = keys.collect();
        if !keys.is_empty() {
            let message =
                format!("These have no counterpart in a request, and are left out: {}.", listed(keys, "and"));
            self.report.warn(
                Code::NotImported,
                &Place::default(),
                message,
                "Check that the node needs none of them from kubejoin.",
            );
        }
    }

    /// Takes the control plane's release, where kubeadm also allows a label such as `stable-1.34`.
    pub fn cluster_release(&mut self, input: &Value, path: &str) {
        let Some(input) = self.literal(input, path) else { return };
        let text = input.word().unwrap_or_default();
        let number =
            ["ci/", "stable-", "latest-"].iter().fold(text, |rest, label| rest.trim_start_matches(label));
        match number.parse() {
            Ok(version) => self.cluster_version = Some(version),
            Err(_) => self.leave_out(&input.at(path), "it names no release"),
        }
    }

    fn stated_version(&self) -> Option<Version> {
        self.options.get("kubernetes_version").map_or(self.cluster_version, |own| own.as_str()?.parse().ok())
    }

    /// The release, as far as it is known yet.
    pub fn release(&self) -> Option<Release> {
        self.version.or(self.stated_version()).map(|version| version.release)
    }

    /// The feature gates among the fields so far.
    pub fn gates(&self) -> Json {
        self.fields.get(field::FEATURE_GATES).map(|gates| gates.value.clone()).unwrap_or_default()
    }

    /// Sets an option from a value in any form that the option takes. Maps and taints add to what is there.
    pub fn option(&mut self, name: &'static str, input: &Value, path: &str) {
        let Some((option, input)) = RequestOption::find(name)
            .zip(self.literal(input, path))
            .filter(|(_, input)| input.word() != Some(""))
        else {
            return;
        };
        if option.is_token() {
            input.text().inspect(|secret| self.report.secrets.remember(secret));
        }
        let input = Layers::canonical(option, input, self.report);
        let value = match (option.kind, option.setting) {
            _ if option.is_token() && !self.with_token => {
                let message = "The bootstrap token is left out.";
                self.report.note(Code::NotImported, &Place::option("token"), message, secrets::HELP);
                return;
            }
            (Kind::Flags, _) => return self.flag_map(&input, path),
            (_, Some(field::FEATURE_GATES)) => return self.field(field::FEATURE_GATES, &input, path),
            (Kind::Map, _) if name == "kubelet_extra_config" => return self.config(&input, path),
            (Kind::Boolean, _) => input.boolean().map_or_else(|| as_text(&input), Json::from),
            (Kind::Taints, _) => input.taints(self.report).iter().map(Taint::short).collect(),
            _ => as_text(&input),
        };
        self.set(name, value);
    }

    pub fn option_unless_set(&mut self, name: &str, text: &str) {
        self.options.entry(name).or_insert(text.into());
    }

    pub fn set(&mut self, name: &str, value: Json) {
        let default =
            RequestOption::find(name).and_then(|option| serde_json::from_str::<Json>(option.default?).ok());
        match (self.options.get_mut(name), value) {
            (Some(Json::Object(entries)), Json::Object(more)) => entries.extend(more),
            (Some(Json::Array(items)), Json::Array(mut more)) if name.ends_with("_taints") => {
                more.retain(|taint| !items.contains(taint));
                items.extend(more);
            }
            (_, value)
                if Some(&value) == default.as_ref()
                    || !value.is_boolean() && !value.is_string() && is_empty(&value) =>
            {
                drop(self.options.remove(name))
            }
            (_, value) => drop(self.options.insert(name.to_owned(), value)),
        }
    }

    pub fn fields_of(&mut self, config: &Value, path: &str) -> Option<Settings> {
        lost_indent::check(config, path, self.report);
        let config = self.literal(config, path)?;
        if config.entries().is_none() {
            self.leave_out(&config.at(path), "it is not a map of fields");
            return None;
        }
        Some(Settings::of_config(&config, path, Release::NEWEST))
    }

    /// A KubeletConfiguration, or a part of one.
    pub fn config(&mut self, config: &Value, path: &str) {
        if !self.is_own_file && dump::is_printed(config) {
            return self.dump(config, path);
        }
        let Some(mut fields) = self.fields_of(config, path) else { return };
        if !self.is_own_file && config.get("kind").is_some() {
            let unset = fields.take_unset(Release::NEWEST);
            if !unset.is_empty() {
                let message = format!(
                    "A zero means unset in these fields, so they are left out: {}.",
                    listed(unset, "and")
                );
                self.report.note(Code::NotImported, &config.at(path), message, "Nothing needs to change.");
            }
        }
        self.dumped.retain(|name| !fields.contains_key(name));
        self.fields.overlay(fields);
    }

    /// One field by its dotted name. Text for a list or map is read in the syntax of the field's flag.
    pub fn field(&mut self, name: &str, input: &Value, path: &str) {
        let Some(mut input) = self.literal(input, path) else { return };
        let kinds = || rows(FIELDS, name).iter().map(|field| field.kind);
        let is_list = kinds().any(|kind| kind.item().is_some());
        let is_map = kinds().any(|kind| kind.entry().is_some() || kind == FieldKind::ObjectList);
        match (input.word(), Flag::for_field(name, Release::NEWEST)) {
            (Some(text), _) if is_list && !text.is_empty() => {
                let items = text.split(',').map(|item| input.with_text(item.trim())).collect();
                input = input.with(Content::List(items));
            }
            (Some(text), Some(flag)) if is_list || is_map => {
                // A second flag would add to the first, but this text replaces it.
                self.flags.retain(|given| given.name != flag.name);
                return self.flag(flag.name, text, &input.at(path));
            }
            _ => {}
        }
        let nested = name.rsplit('.').fold(input, Value::under);
        self.config(&nested, path);
    }

    /// Sets an option, a field or a flag, which has its dashes.
    pub fn setting(&mut self, name: &str, input: &Value, path: &str) {
        if let Some(option) = RequestOption::find(name) {
            self.option(option.name, input, path);
        } else if !name.starts_with("--") {
            self.field(name, input, path);
        } else if let Some(input) = self.literal(input, path) {
            match input.text() {
                Some(text) => self.flag(name, text, &input.at(path)),
                None => self.leave_out(&input.at(path), "its value is not text"),
            }
        }
    }

    pub fn finish(mut self) -> Json {
        // Placeholders were left out as each file was read.
        self.is_own_file = true;
        config_flag::remove(&mut self);
        let releases = self.possible_releases();
        kubeadms_own::remove(&mut self);
        self.drop_defaults_of_dumps(&releases);
        let kept_as_flags = self.flags_to_fields();
        let mut config = Vec::new();
        for (name, setting) in std::mem::take(&mut *self.fields) {
            let shortcut = RequestOption::for_setting(&name)
                .map(|option| option.name)
                .filter(|_| name.starts_with("--") || name == field::FEATURE_GATES);
            match AS_OPTIONS
                .iter()
                .find(|(setting, _)| *setting == name)
                .map(|(_, option)| *option)
                .or(shortcut)
            {
                Some("feature_gates") => self.set("feature_gates", setting.value),
                Some(option) => self.option(option, &Value::from(&setting.value), &name),
                None => config.push((name, setting.value)),
            }
        }
        self.set(
            "kubelet_extra_config",
            Settings::nested(config.iter().map(|(name, value)| (name.as_str(), value))),
        );
        self.set("kubelet_extra_arguments", kept_as_flags);
        self.same_tokens_as_one();
        self.settle_version();
        if !self.with_token {
            secrets::remove(&mut self.options, self.report);
        }
        registries::finish(&mut self.options, &self.without_fallback, self.report);
        let request = self.options.into();
        for tool in self.tools {
            tool_defaults::name_missing(tool, &request, self.report);
        }
        request
    }

    fn settle_version(&mut self) {
        const OPTION: &str = "kubernetes_version";
        if let Some((given, stated)) = self.version.zip(self.stated_version())
            && given.release != stated.release
        {
            let message = format!("The input is for {stated}, and the request for {given}.");
            let help = "Leave --kubernetes-version out to keep the input's.";
            self.report.note(Code::NotImported, &Place::option(OPTION), message, help);
        }
        let of_cluster = self.cluster_version.filter(|_| !self.options.contains_key(OPTION));
        self.version.or(of_cluster).inspect(|version| self.set(OPTION, version.to_string().into()));
        if !self.options.contains_key(OPTION) && !self.report.refuses() {
            let help = "Add it, or give --kubernetes-version. apply can also take it from the node.";
            let message = "The input does not say which release it is for.";
            self.report.note(Code::MissingOption, &Place::option(OPTION), message, help);
        }
    }

    fn same_tokens_as_one(&mut self) {
        let names = ["token", "discovery_token", "tls_bootstrap_token"];
        let tokens: Vec<Json> = names.iter().filter_map(|name| self.options.get(*name).cloned()).collect();
        if let Some(first) = tokens.first().filter(|first| tokens.iter().all(|token| token == *first)) {
            self.options.retain(|name, _| !names.contains(&name.as_str()));
            self.options.insert("token".to_owned(), first.clone());
        }
    }
}

/// Every scalar as the text that was typed, so that 1.30 and 007 stay what they are.
fn as_text(input: &Value) -> Json {
    match &input.content {
        Content::List(items) => items.iter().map(as_text).collect(),
        Content::Map(entries) => {
            Json::Object(entries.iter().map(|(key, entry)| (key.clone(), as_text(entry))).collect())
        }
        _ => input.text().map(Json::from).unwrap_or_default(),
    }
}
