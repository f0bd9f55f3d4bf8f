//! The flags of an import. One that has a config field or an option becomes that.

use serde_json::Value as Json;

use super::draft::{AS_OPTIONS, Draft};
use super::placeholders;
use crate::catalog::{Field, Flag, KubeletDefault, Release, field, flag};
use crate::document::Value;
use crate::files::paths;
use crate::finding::{Code, Place, Report};
use crate::request::RequestOption;
use crate::settings::{Settings, flag_shapes, is_zero, text_of};
use crate::systemd::Argument;

/// kubeadm and its systemd unit set these for each node.
const KUBEADMS_FLAGS: [&str; 5] = [
    flag::bare(flag::BOOTSTRAP_KUBECONFIG),
    flag::bare(flag::CONFIG),
    flag::bare(flag::CONTAINER_RUNTIME),
    flag::bare(flag::KUBECONFIG),
    flag::bare(flag::NETWORK_PLUGIN),
];

/// The last release that has a flag, which is where its syntax and field are looked up.
fn home_of(flag: &str) -> Release {
    let row = Flag::presence(flag, Release::NEWEST).row();
    row.and_then(|row| row.releases.end()).map_or(Release::NEWEST, Release::previous)
}

impl Draft<'_> {
    pub fn flag(&mut self, name: &str, value: &str, at: &Place) {
        let name = name.trim_start_matches('-').replace('_', "-");
        let flag = Place { path: format!("--{name}"), ..at.clone() };
        if self.has_placeholder(&name) || self.has_placeholder(value) {
            return self.leave_out(&flag, placeholders::REASON);
        }
        if flag.path == flag::CONFIG && ![paths::CONFIG_FILE, ""].contains(&value) {
            let message = format!("--config is left out, and with it the settings in {value}.");
            self.report.warn(Code::NotImported, &flag, message, "Give that file to import too.");
            return;
        }
        if KUBEADMS_FLAGS.contains(&name.as_str()) {
            return self.leave_out(&flag, "kubeadm sets it for the node and its runtime");
        }
        self.flags.push((
            Flag::renamed(&name, Release::NEWEST)
                .filter(|_| Flag::find(&name, Release::NEWEST).is_none())
                .map_or(name, |new| new.name.to_owned()),
            value.to_owned(),
        ));
    }

    pub fn arguments(&mut self, arguments: &[Argument], path: &str) {
        for argument in arguments {
            let at = |path: String| Place { path, source: argument.source.clone() };
            match argument.name.as_str() {
                "" => self.leave_out(&at(format!("The word {}", argument.text)), "it is no flag"),
                name => self.flag(name, &argument.value, &at(path.to_owned())),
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
            self.flags.iter().map(|(name, value)| (name.as_str(), value.as_str())),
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
                    let texts =
                        self.flags.iter().filter(|(name, _)| name == flag).map(|(_, text)| text.as_str());
                    let text =
                        if shape.is_string() { text_of(shape) } else { texts.collect::<Vec<_>>().join(",") };
                    kept.insert(flag.clone(), text.into());
                }
            }
        }
        kept.into()
    }
}
