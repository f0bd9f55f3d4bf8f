//! Reads flags into settings. A flag that has a config field becomes that field's setting.

use super::fields::SettingsReader;
use super::{Setting, Settings, absent, flag_text, names};
use crate::catalog::{FLAGS, Field, FieldKind, Flag, FlagSyntax, Presence, Release, flag};
use crate::document::{Content, Value};
use crate::finding::{Code, Given, Place, Report};
use crate::suggest::{self, Asked};
use crate::types::{Image, Invalid};

impl Settings {
    /// The settings that a map of flags gives, with findings about their names and types.
    pub fn of_flags(flags: &Value, origin: &str, release: Release, report: &mut Report) -> Self {
        let mut settings = Self::default();
        SettingsReader { release, settings: &mut settings, report }.arguments(flags, origin);
        settings
    }

    /// The name of the setting that a flag gives.
    pub fn name_of_flag(flag: &str, release: Release) -> String {
        let field = Flag::presence(flag, release).row().and_then(|flag| flag.field);
        field.map_or_else(|| format!("--{flag}"), str::to_owned)
    }

    /// The flag that carries a setting, if the catalog knows one. One that the release lacks has been
    /// reported, and is here for when that error is allowed.
    pub fn flag_of(name: &str, release: Release) -> Option<&'static Flag> {
        match name.strip_prefix("--") {
            Some(flag) => Flag::presence(flag, release).row(),
            None => Flag::for_field(name, release),
        }
    }
}

impl SettingsReader<'_> {
    pub(super) fn arguments(&mut self, flags: &Value, path: &str) {
        for (name, input) in flags.entries().into_iter().flatten() {
            let at = input.at(format!("{path}.{name}"));
            let name = match Flag::find(name, self.release) {
                Some(_) => name,
                None => names::spelt(name, FLAGS.iter().map(|flag| flag.name), &at, self.report),
            };
            self.flag(name, input, &at);
            let field =
                Flag::find(name, self.release).and_then(|flag| Field::find(flag.field?, self.release));
            if let Some(Field { path, .. }) = field {
                let message = format!("The flag {name} has the config field {path}.");
                let help = format!(
                    "It is passed as a flag. To keep it working once Kubernetes removes the flag, set {path} in kubelet_extra_config instead."
                );
                self.report.note(Code::FlagHasField, &at, message, help).about(name);
            }
        }
    }

    pub(super) fn pause_image(&mut self, image: &Given<Image>) {
        if let Some(flag) = Flag::find(flag::bare(flag::POD_INFRA_CONTAINER_IMAGE), self.release) {
            let setting = Setting::flag(image.value.to_string().into(), image.at.clone());
            self.settings.add(&format!("--{}", flag.name), setting, self.report);
        }
    }

    pub(super) fn flag(&mut self, name: &str, input: &Value, at: &Place) {
        let flag = self.look_up_flag(name, at);
        let syntax = flag.map_or(FlagSyntax::String, |flag| flag.syntax);
        let present = flag.filter(|flag| flag.releases.contains(self.release));
        let field = present.and_then(|flag| Field::presence(flag.field?, self.release).row());
        let name = field.map_or_else(
            || format!("--{}", flag.map_or(name, |flag| flag.name)),
            |field| field.path.to_owned(),
        );
        // A flag that is unknown, but allowed, may be a switch.
        let syntax = if flag.is_none() && input.items().is_empty() { FlagSyntax::Bool } else { syntax };
        // A number has the flag's own width until the field arrives.
        let typed =
            field.filter(|field| syntax != FlagSyntax::Int32 || field.releases.contains(self.release));
        let kind = typed.map_or_else(|| kind_without_field(syntax), |field| field.kind);
        let values = match values(input, syntax) {
            Ok(values) => values,
            Err(invalid) => {
                let setting = Setting::flag(self.as_given(&name, input, invalid, at), at.clone());
                return self.settings.add(&name, setting, self.report);
            }
        };
        for value in values {
            let setting =
                Setting { as_flag: true, as_field: false, ..self.setting(&name, kind, &value, at.clone()) };
            self.settings.add(&name, setting, self.report);
        }
    }

    /// The flag's row, under the release's name for it. One that the release lacks is reported.
    fn look_up_flag(&mut self, name: &str, at: &Place) -> Option<&'static Flag> {
        let release = self.release;
        let presence = Flag::presence(name, release);
        let flag = match presence {
            Presence::Present(flag) => {
                Some(flag.field.and_then(|field| Flag::for_field(field, release)).unwrap_or(flag))
            }
            _ => Flag::renamed(name, release),
        };
        if let Some(flag) = flag {
            if flag.name != name {
                let message =
                    format!("The flag {name} is called {} in {release}, and is written that way.", flag.name);
                self.report.warn(Code::RenamedFlag, at, message, format!("Write {}.", flag.name)).about(name);
            }
            return Some(flag);
        }
        let help = match presence {
            Presence::Removed(_, flag) => match flag.field.and_then(|field| Field::find(field, release)) {
                Some(field) => format!("Set {} in kubelet_extra_config instead.", field.path),
                None => flag.successor().unwrap_or("Remove it: nothing replaces it.").to_owned(),
            },
            Presence::NotYet(since, _) => format!("Remove it, or upgrade the node to {since}."),
            _ => suggest::for_name(name, Asked::Flag(release), self.report),
        };
        absent(
            ("kubelet flag", name),
            &presence,
            release,
            [Code::UnknownFlag, Code::RemovedFlag],
            at,
            help,
            self.report,
        );
        presence.row()
    }
}

/// One value for each time that the flag is given, shaped like its field. The items of a list accumulate.
fn values(input: &Value, syntax: FlagSyntax) -> Result<Vec<Value>, Invalid> {
    let shaped = |item: &Value| match (item.word(), syntax) {
        (Some(text), _) => flag_text::parse(text, syntax, item),
        (None, FlagSyntax::Bool) if item.items().is_empty() => Ok(item.with_text("true")),
        (None, _) => Ok(item.clone()),
    };
    let values = input.items().iter().map(shaped).collect::<Result<Vec<_>, _>>()?;
    match syntax {
        FlagSyntax::List | FlagSyntax::Taints | FlagSyntax::ReservedMemory | FlagSyntax::Vmodule => {
            Ok(vec![input.with(Content::List(values.iter().flat_map(Value::items).cloned().collect()))])
        }
        FlagSyntax::Bool if values.is_empty() => Ok(vec![input.with_text("true")]),
        _ if values.is_empty() => {
            Err(Invalid::new("The flag has no value.", format!("Give {}.", syntax.description())))
        }
        _ => Ok(values),
    }
}

fn kind_without_field(syntax: FlagSyntax) -> FieldKind {
    match syntax {
        FlagSyntax::Bool => FieldKind::Bool,
        FlagSyntax::Int32 => FieldKind::Int32,
        FlagSyntax::Int64 | FlagSyntax::Uint64 => FieldKind::Int64,
        FlagSyntax::Float => FieldKind::Float,
        FlagSyntax::Duration => FieldKind::Duration,
        FlagSyntax::Quantity => FieldKind::Quantity,
        FlagSyntax::List => FieldKind::StringList,
        _ if syntax.is_map() => FieldKind::StringMap,
        _ => FieldKind::String,
    }
}
