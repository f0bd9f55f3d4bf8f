//! The request that an import builds up.

use serde_json::Value as Json;

use crate::catalog::{FIELDS, FieldKind, Flag, Release, field, flag, rows};
use crate::finding::{Code, Place, Report, listed};
use crate::request::{Content, Kind, Layers, Map, RequestOption, Value};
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
    pub flags: Vec<(String, String)>,
    with_token: bool,
    /// Whether a zero in a config is meant. kubeadm prints unset fields as zeros.
    pub keeps_zeros: bool,
    pub report: &'a mut Report,
}

pub fn is_kubelet_patch(entries: &Map) -> bool {
    !entries.is_empty() && entries.keys().all(|key| !rows(FIELDS, key).is_empty())
}

impl<'a> Draft<'a> {
    pub fn new(with_token: bool, report: &'a mut Report) -> Self {
        Self {
            options: serde_json::Map::new(),
            fields: Settings::default(),
            flags: Vec::new(),
            with_token,
            keeps_zeros: false,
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

    /// The value without any part that only its own tool can work out.
    pub fn literal(&mut self, input: &Value, path: &str) -> Option<Value> {
        let value = match &input.content {
            Content::Null => return None,
            Content::List(items) => {
                Content::List(items.iter().filter_map(|item| self.literal(item, path)).collect())
            }
            Content::Map(entries) => Content::Map(
                entries
                    .iter()
                    .filter_map(|(key, entry)| {
                        Some((key.clone(), self.literal(entry, &format!("{path}.{key}"))?))
                    })
                    .collect(),
            ),
            Content::Text(text) | Content::Bare(text)
                if !self.keeps_zeros
                    && ["{{", "{%", "%{", "ENC[", "$ANSIBLE_VAULT"]
                        .iter()
                        .any(|mark| text.contains(mark)) =>
            {
                self.leave_out(&input.at(path), "its value is a template, a lookup or encrypted");
                return None;
            }
            scalar => scalar.clone(),
        };
        Some(input.with(value))
    }

    /// Sets an option from a value in any form that the option takes. Maps and taints add to what is there.
    pub fn option(&mut self, name: &'static str, input: &Value, path: &str) {
        let Some((option, input)) = RequestOption::find(name)
            .zip(self.literal(input, path))
            .filter(|(_, input)| input.word() != Some(""))
        else {
            return;
        };
        if option.secret {
            input.text().inspect(|secret| self.report.secrets.remember(secret));
        }
        let input = Layers::canonical(option, input, self.report);
        let value = match (option.kind, option.setting) {
            _ if option.secret && !self.with_token => {
                let message = "The bootstrap token is left out.";
                self.report.note(
                    Code::NotImported,
                    &Place::option("token"),
                    message,
                    "Add --with-token to keep it.",
                );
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

    fn set(&mut self, name: &str, value: Json) {
        let default =
            RequestOption::find(name).and_then(|option| serde_json::from_str::<Json>(option.default?).ok());
        match (self.options.get_mut(name), value) {
            (Some(Json::Object(entries)), Json::Object(more)) => entries.extend(more),
            (Some(Json::Array(items)), Json::Array(mut more)) if name == "node_extra_taints" => {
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

    /// A KubeletConfiguration, or a part of one.
    pub fn config(&mut self, config: &Value, path: &str) {
        let Some(config) = self.literal(config, path) else { return };
        if config.entries().is_none() {
            return self.leave_out(&config.at(path), "it is not a map of fields");
        }
        let mut fields = Settings::of_config(&config, path, Release::NEWEST);
        if !self.keeps_zeros && config.get("kind").is_some() {
            let unset = fields.take_unset(Release::NEWEST, |_| true);
            if !unset.is_empty() {
                let message = format!(
                    "A zero means unset in these fields, so they are left out: {}.",
                    listed(unset, "and")
                );
                self.report.note(Code::NotImported, &config.at(path), message, "Nothing needs to change.");
            }
        }
        self.fields.overlay(fields);
    }

    /// One field by its dotted name. Text for a list or map is read in the syntax of the field's flag.
    pub fn field(&mut self, name: &str, input: &Value, path: &str) {
        let Some(input) = self.literal(input, path) else { return };
        let flag = Flag::for_field(name, Release::NEWEST);
        let is_compound = rows(FIELDS, name).iter().any(|field| {
            field.kind.item().or(field.kind.entry()).is_some() || field.kind == FieldKind::ObjectList
        });
        if let Some((flag, text)) = flag.zip(input.word()).filter(|_| is_compound) {
            return self.flag(flag.name, text, &input.at(path));
        }
        let nested = name.rsplit('.').fold(input, Value::under);
        self.config(&nested, path);
    }

    pub fn finish(mut self, version: Option<Version>) -> Json {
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
        version.inspect(|version| self.set("kubernetes_version", version.to_string().into()));
        if !self.options.contains_key("kubernetes_version") && !self.report.refuses() {
            let help = "Add it, or give --kubernetes-version. apply can also take it from the node.";
            self.report.note(
                Code::MissingOption,
                &Place::option("kubernetes_version"),
                "The input does not say which release it is for.",
                help,
            );
        }
        let leaks: Vec<String> = self
            .options
            .iter()
            .filter(|(_, value)| !self.with_token && self.report.secrets.are_within(value))
            .map(|(name, _)| name.clone())
            .collect();
        for name in leaks {
            self.options.remove(&name);
            self.leave_out(&Place::option(&name), "it holds the token");
        }
        self.options.into()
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
