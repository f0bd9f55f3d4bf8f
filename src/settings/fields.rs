//! Reads config fields into settings, at any depth, giving each value its field's type.

use serde_json::Value as Json;

use super::{Setting, Settings, absent, coerce, is_zero, names, require_same};
use crate::catalog::{Field, FieldKind, Flag, KubeletDefault, Presence, Release, Vocabulary, field, flag};
use crate::document::{Content, Value};
use crate::finding::{Code, Place, Report, listed};
use crate::request::Request;
use crate::suggest::{self, Asked};
use crate::types::{Invalid, Taint};

const OPTION: &str = "kubelet_extra_config";

pub struct SettingsReader<'a> {
    pub release: Release,
    pub settings: &'a mut Settings,
    pub report: &'a mut Report,
}

impl Settings {
    /// The two keys that make a map a KubeletConfiguration.
    pub const HEADER: [(&str, &str); 2] =
        [("apiVersion", "kubelet.config.k8s.io/v1beta1"), ("kind", "KubeletConfiguration")];

    /// The settings of a config that is not the user's to fix, so nothing is reported.
    pub fn of_config(config: &Value, origin: &str, release: Release) -> Self {
        let mut settings = Self::default();
        SettingsReader { release, settings: &mut settings, report: &mut Report::default() }
            .object(config, "", origin);
        settings
    }

    /// The settings that the kubelet takes from one of its own files. It ignores a name that is misspelt.
    pub fn of_node_config(config: &Value, release: Release) -> Self {
        let mut settings = Self::of_config(config, "", release);
        for setting in settings.values_mut() {
            setting.keys_at.values_mut().chain([&mut setting.at]).for_each(|at| _ = at.path.remove(0));
        }
        settings.retain(|name, setting| setting.at.path == *name && Field::find(name, release).is_some());
        settings
    }

    /// The kubelet settings that a request gives.
    pub fn of_request(request: &Request, release: Release, report: &mut Report) -> Self {
        let mut settings = Self::default();
        SettingsReader { release, settings: &mut settings, report }.request(request);
        settings
    }

    /// Removes each field whose zero means "unset", and gives their names.
    pub fn take_unset(&mut self, release: Release) -> Vec<String> {
        let is_unset = |name: &String, setting: &mut Setting| {
            let has_units = |field: &Field| matches!(field.kind, FieldKind::Duration | FieldKind::Quantity);
            let means_unset = match KubeletDefault::find(name, release) {
                Some(default) => default.replaces_zero,
                None => Field::find(name, release).is_some_and(has_units),
            };
            means_unset && is_zero(name, &setting.value)
        };
        self.extract_if(.., is_unset).map(|(name, _)| name).collect()
    }
}

impl SettingsReader<'_> {
    fn request(&mut self, request: &Request) {
        for (name, given) in &request.shortcuts {
            match name.strip_prefix("--") {
                Some(flag) => self.flag(flag, &given.value, &given.at),
                None => self.field(
                    name,
                    Field::presence(name, self.release).row(),
                    &given.value,
                    given.at.clone(),
                ),
            }
        }
        if let Some(image) = &request.pause_image {
            self.pause_image(image);
        }
        if let Some(config) = &request.kubelet_config {
            self.object(config, "", OPTION);
            self.drop_unset_fields(config);
        }
        if let Some(arguments) = &request.kubelet_arguments {
            self.arguments(arguments, "kubelet_extra_arguments");
        }
    }

    /// Adds a setting for each field below `prefix`, which is empty or ends in a dot.
    fn object(&mut self, input: &Value, prefix: &str, path: &str) {
        for (key, entry) in input.entries().into_iter().flatten().filter(|(_, entry)| !entry.is_null()) {
            let at = entry.at(format!("{path}.{key}"));
            match Settings::HEADER.iter().find(|(name, _)| prefix.is_empty() && name == key) {
                Some((_, expected)) if entry.word() == Some(expected) => {}
                Some((_, expected)) => {
                    let message =
                        format!("{key} is {}, so this is not the kubelet's config.", entry.describe());
                    self.report.error(
                        Code::InvalidOption,
                        &at,
                        message,
                        format!("Write {expected}, or leave {key} out."),
                    );
                }
                None => {
                    let (name, field) = self.look_up(prefix, key, &at);
                    self.field(&name, field, entry, at);
                }
            }
        }
    }

    fn field(&mut self, name: &str, field: Option<&Field>, input: &Value, at: Place) {
        let setting = match field.map(|field| field.kind) {
            Some(FieldKind::Object) if input.unpacked().entries().is_some() => {
                let input = input.unpacked();
                // Its mere presence switches tracing on.
                if name != field::TRACING || input.entries().is_some_and(|entries| !entries.is_empty()) {
                    return self.object(&input, &format!("{name}."), &at.path);
                }
                Setting::field(input.to_json(), at)
            }
            Some(kind) => self.setting(name, kind, input, at),
            None => Setting::field(input.to_json(), at),
        };
        self.settings.add(name, setting, self.report);
    }

    /// The field's right name and its row. One that the release lacks is reported.
    fn look_up(&mut self, prefix: &str, key: &str, at: &Place) -> (String, Option<&'static Field>) {
        let mut name = format!("{prefix}{key}");
        if !key.contains('.') {
            if let Some(field) = Field::find(&name, self.release) {
                return (name, Some(field));
            }
            name = format!(
                "{prefix}{}",
                names::spelt(key, Field::below(prefix).map(Field::key), at, self.report)
            );
        }
        let presence =
            if key.contains('.') { Presence::Unknown } else { Field::presence(&name, self.release) };
        let help = match presence {
            Presence::Present(field) => return (name, Some(field)),
            Presence::NotYet(_, field) if self.is_carried_by_flags(field) => return (name, Some(field)),
            // The field that holds it has been refused already.
            _ if !prefix.is_empty() && self.report.refuses_at(&at.path) => return (name, presence.row()),
            Presence::NotYet(since, _) => format!("Remove it, or upgrade the node to {since}."),
            Presence::Removed(..) => "Remove it: the kubelet would ignore it.".to_owned(),
            Presence::Unknown => suggest::for_name(key, Asked::Field(self.release, prefix), self.report),
        };
        let codes = [Code::UnknownField, Code::RemovedField];
        absent(("kubelet config field", &name), &presence, self.release, codes, at, help, self.report);
        (name, presence.row())
    }

    /// Whether a field that is younger than the release can be had there through a flag.
    fn is_carried_by_flags(&self, field: &Field) -> bool {
        let setting = field.path.split("[]").next().unwrap_or(field.path);
        Flag::for_field(setting, self.release).is_some()
            || field.kind == FieldKind::Object
                && Field::below(&format!("{}.", field.path)).any(|child| self.is_carried_by_flags(child))
    }

    /// A setting that travels as a field. A value of the wrong type is reported, and kept as given.
    pub(super) fn setting(&mut self, name: &str, kind: FieldKind, input: &Value, at: Place) -> Setting {
        let Some((entry_kind, input)) = kind.entry().map(|entry_kind| (entry_kind, input.unpacked())) else {
            return Setting::field(self.value(name, kind, input, &at), at);
        };
        let Some(entries) = input.entries() else {
            return Setting::field(self.as_given(name, &input, coerce::wrong_type(&input, kind), &at), at);
        };
        let mut setting = Setting::field(Json::Object(serde_json::Map::new()), at);
        for (key, entry) in entries.iter().filter(|(_, entry)| !entry.is_null()) {
            let at = entry.at(format!("{}.{key}", setting.at));
            let key = names::map_key(name, key, self.release, &at, self.report);
            let value = self.value(name, entry_kind, entry, &at);
            if let Some(first) = setting.value.get(key) {
                require_same(key, (first, setting.place_of(key)), (&value, &at), self.report);
            }
            setting.value[key] = value;
            setting.keys_at.insert(key.to_owned(), at);
        }
        setting
    }

    fn value(&mut self, name: &str, kind: FieldKind, input: &Value, at: &Place) -> Json {
        if kind.item().is_none() && kind != FieldKind::ObjectList {
            let value = coerce::scalar(input, kind).map(|value| self.trimmed(name, value));
            return value.unwrap_or_else(|invalid| self.as_given(name, input, invalid, at));
        }
        let input = input.unpacked();
        let Content::List(items) = &input.content else {
            return self.as_given(name, &input, coerce::wrong_type(&input, kind), at);
        };
        let item = |(index, item): (usize, &Value)| {
            let at = item.at(format!("{at}[{index}]"));
            match kind.item() {
                Some(kind) => self.value(name, kind, item, &at),
                None => self.list_object(name, &item.unpacked(), &at),
            }
        };
        items.iter().enumerate().map(item).collect()
    }

    /// Free text stays as it is. Where only certain words or amounts will do, spaces around them mean nothing.
    fn trimmed(&self, name: &str, value: Json) -> Json {
        let Some(text) = value.as_str().filter(|text| text.trim() != *text) else { return value };
        let is_closed = Vocabulary::of(name).is_some()
            || [flag::NODE_LABELS, field::CLUSTER_DNS, field::CONTAINER_LOG_MAX_SIZE].contains(&name)
            || Field::find(name, self.release).is_some_and(|field| !field.choices.is_empty());
        if is_closed { text.trim().into() } else { value }
    }

    fn list_object(&mut self, list: &str, input: &Value, at: &Place) -> Json {
        let Some(entries) = input.entries() else {
            return self.as_given(list, input, coerce::wrong_type(input, FieldKind::Object), at);
        };
        let prefix = format!("{list}[].");
        let mut object = serde_json::Map::new();
        for (key, entry) in entries.iter().filter(|(_, entry)| !entry.is_null()) {
            let at = entry.at(format!("{at}.{key}"));
            let (name, field) = self.look_up(&prefix, key, &at);
            let value = field
                .map_or_else(|| entry.to_json(), |field| self.setting(&name, field.kind, entry, at).value);
            object.insert(name[prefix.len()..].to_owned(), value);
        }
        if let Some(Json::String(effect)) = object.get_mut("effect") {
            *effect = Taint::new("", "", effect).effect;
        }
        object.into()
    }

    pub(super) fn as_given(&mut self, name: &str, input: &Value, invalid: Invalid, at: &Place) -> Json {
        self.report
            .error(Code::WrongType, at, format!("{name}: {}", invalid.problem), invalid.remedy)
            .about(name);
        input.to_json()
    }

    /// kubeadm prints unset fields as zeros. As flags, or in some drop-ins, they would be real zeros.
    fn drop_unset_fields(&mut self, config: &Value) {
        let unset = self.settings.take_printed_zeros(self.release, config.get("kind").is_some());
        if !unset.is_empty() {
            let message = format!(
                "kubeadm prints an unset field as a zero, so these are left out: {}.",
                listed(unset, "and")
            );
            let help =
                "Remove them. To run with a real zero, give the field's flag in kubelet_extra_arguments.";
            self.report.warn(Code::ZeroBecomesDefault, &config.at(OPTION), message, help);
        }
    }
}
