//! The flags of an import. One that has a config field or an option becomes that.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::draft::{AS_OPTIONS, Draft};
use super::placeholders;
use crate::catalog::{Field, Flag, KubeletDefault, Release, field};
use crate::document::Value;
use crate::finding::{Place, Report};
use crate::request::RequestOption;
use crate::settings::{Settings, flag_shapes, is_zero, text_of};
use crate::systemd::Argument;
use crate::types::is_secret_setting;

pub struct GivenFlag {
    /// Without dashes.
    pub name: String,
    pub value: String,
    /// Its path is the name with dashes.
    pub at: Place,
    /// Whether it stands where kubeadm writes the flags that it works out, beside those of the join file.
    pub is_among_kubeadms: bool,
}

/// The last release that has a flag, which is where its syntax and field are looked up.
fn home_of(flag: &str) -> Release {
    let row = Flag::presence(flag, Release::NEWEST).row();
    row.and_then(|row| row.releases.end()).map_or(Release::NEWEST, Release::previous)
}

impl Draft<'_> {
    pub fn flag(&mut self, name: &str, value: &str, at: &Place) {
        let name = name.trim_start_matches('-').replace('_', "-");
        let name = match Flag::renamed(&name, Release::NEWEST) {
            Some(new) if Flag::find(&name, Release::NEWEST).is_none() => new.name.to_owned(),
            _ => name,
        };
        let at = Place { path: format!("--{name}"), ..at.clone() };
        if self.has_placeholder(&name) || self.has_placeholder(value) {
            return self.leave_out(&at, placeholders::REASON);
        }
        self.flags.push(GivenFlag { name, value: value.to_owned(), at, is_among_kubeadms: false });
    }

    /// The value that a flag, named with its dashes, was given last.
    pub fn last_flag(&self, flag: &str) -> Option<&str> {
        self.flags.iter().rfind(|given| given.at.path == flag).map(|given| given.value.as_str())
    }

    /// `kubeadms` are those of the arguments that may have come from kubeadm's flags file.
    pub fn arguments(&mut self, arguments: &[Argument], kubeadms: &[Argument]) {
        let mut kubeadms: BTreeSet<_> = kubeadms.iter().map(|own| (&own.name, &own.value)).collect();
        let mut follows_secret = false;
        for argument in arguments {
            let at = |path: String| Place { path, source: argument.source.clone() };
            if argument.name.is_empty() {
                // A header that was not quoted falls into several words.
                let word = if follows_secret {
                    "A word after a secret".into()
                } else {
                    format!("The word {}", argument.text)
                };
                self.leave_out(&at(word), "it is no flag");
                continue;
            }
            follows_secret = is_secret_setting(&argument.name, &argument.value.as_str().into());
            let index = self.flags.len();
            self.flag(&argument.name, &argument.value, &at(String::new()));
            if let Some(added) = self.flags.get_mut(index) {
                added.is_among_kubeadms = kubeadms.remove(&(&argument.name, &argument.value));
            }
        }
    }

    pub fn flag_map(&mut self, flags: &Value, path: &str) {
        for (name, input) in flags.entries().into_iter().flatten() {
            let at = input.at(format!("{path}.{name}"));
            if input.items().is_empty() {
                self.flag(name, "true", &at);
            }
            for item in input.items() {
                match item.text() {
                    Some(text) => self.flag(name, text, &at),
                    None => self.leave_out(&at, "its value is not text"),
                }
            }
        }
    }

    /// Moves each flag that has a field or an option into `fields`, and gives the rest.
    pub fn flags_to_fields(&mut self) -> Json {
        let shapes = flag_shapes(
            self.flags.iter().map(|given| (given.name.as_str(), given.value.as_str())),
            Release::NEWEST,
        );
        let mut kept = serde_json::Map::new();
        for (flag, shape) in shapes.as_object().into_iter().flatten() {
            let release = home_of(flag);
            let alone = Value::from(shape).under(flag);
            for (name, setting) in
                std::mem::take(&mut *Settings::of_flags(&alone, "", release, &mut Report::default()))
            {
                let has_option = RequestOption::for_setting(&name).is_some()
                    || AS_OPTIONS.iter().any(|(known, _)| *known == name);
                // As a field, this zero would mean "unset", and an empty map would merge.
                let needs_flag = is_zero(&name, &setting.value)
                    && (setting.value.is_object()
                        || KubeletDefault::find(&name, release).is_some_and(|default| default.replaces_zero));
                if name != field::FEATURE_GATES {
                    self.fields.remove(&name);
                }
                if has_option || Field::find(&name, release).is_some() && !needs_flag {
                    let mut one = Settings::default();
                    one.insert(name, setting);
                    self.fields.overlay(one);
                } else {
                    let texts = self
                        .flags
                        .iter()
                        .filter(|given| given.name == *flag)
                        .map(|given| given.value.as_str());
                    let text =
                        if shape.is_string() { text_of(shape) } else { texts.collect::<Vec<_>>().join(",") };
                    kept.insert(flag.clone(), text.into());
                }
            }
        }
        kept.into()
    }
}
