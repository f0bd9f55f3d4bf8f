//! What a kubelet makes of a whole command line, where a flag may be repeated.

use serde_json::Value as Json;

use super::{Settings, flag_text};
use crate::catalog::{Flag, FlagSyntax, Release};
use crate::document::{Content, Value};
use crate::finding::Report;
use crate::systemd::Argument;

/// A map from each flag to its value, shaped like its field but with text for every scalar.
/// Lists and maps accumulate, and otherwise the last value wins.
pub fn flag_shapes<'a>(flags: impl Iterator<Item = (&'a str, &'a str)>, release: Release) -> Json {
    let mut shapes = serde_json::Map::new();
    for (name, text) in flags.filter(|(name, _)| !name.is_empty()) {
        // The kubelet takes `_` for `-`.
        let name = &name.replace('_', "-");
        let syntax = Flag::presence(name, release).row().map_or(FlagSyntax::String, |flag| flag.syntax);
        let parsed = flag_text::parse(text, syntax, &Content::Null.into());
        match (shapes.get_mut(name), parsed.map_or_else(|_| text.into(), |input| input.to_json())) {
            (Some(Json::Object(entries)), Json::Object(more)) => entries.extend(more),
            (Some(Json::Array(items)), Json::Array(more)) if syntax != FlagSyntax::Taints => {
                items.extend(more)
            }
            (_, shape) => drop(shapes.insert(name.to_owned(), shape)),
        }
    }
    shapes.into()
}

impl Argument {
    pub fn shapes(arguments: &[Self], release: Release) -> Json {
        flag_shapes(arguments.iter().map(|flag| (flag.name.as_str(), flag.value.as_str())), release)
    }
}

impl Settings {
    /// The settings of a command line on the node, each with the line that gives it last.
    pub fn of_arguments(arguments: &[Argument], release: Release, report: &mut Report) -> Self {
        let mut flags = Value::from(&Argument::shapes(arguments, release));
        for argument in arguments {
            let Content::Map(entries) = &mut flags.content else { break };
            let Some(flag) = entries.get_mut(&argument.name) else { continue };
            let shape = Argument::shapes(std::slice::from_ref(argument), release);
            if let (Content::Map(entries), Some(given)) =
                (&mut flag.content, shape[&argument.name].as_object())
            {
                for key in given.keys() {
                    entries.entry(key.clone()).and_modify(|entry| entry.set_source(argument.source.as_ref()));
                }
                flag.source.clone_from(&argument.source);
            } else {
                flag.set_source(argument.source.as_ref());
            }
        }
        Self::of_flags(&flags, "flags", release, report)
    }
}
