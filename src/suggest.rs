//! Says what a user probably meant by a name, looking across options, fields, flags and gates.

use crate::catalog::{FIELDS, FLAGS, Field, Flag, GATES, Release, current};
use crate::finding::{Code, Place, Report, listed, nearest};

/// What the name was given as.
pub enum Asked<'a> {
    /// With the names of the options.
    Option(&'a mut dyn Iterator<Item = &'static str>),
    /// With the path that it stands below: empty, or ending in a dot.
    Field(Release, &'a str),
    Flag(Release),
    Gate(Release),
}

#[derive(Clone, Copy)]
enum Known {
    Option,
    Field(&'static Field),
    Flag(&'static Flag),
    Gate,
}

/// The help for a name that is not known.
pub fn for_name(name: &str, mut asked: Asked<'_>, report: &Report) -> String {
    if report.is_crowded() {
        return "Correct or remove it. `kubejoin explain` suggests a name.".to_owned();
    }
    let release = match asked {
        Asked::Option(_) => Release::NEWEST,
        Asked::Field(release, _) | Asked::Flag(release) | Asked::Gate(release) => release,
    };
    let nested = Field::find(name, release).filter(|_| name.contains('.')).map(|field| field.path);
    if let Some(path) = nested.or(Field::with_go_name(name)) {
        return as_field(path);
    }
    let fields = current(FIELDS, release).map(|field| (field.key(), Known::Field(field)));
    let flags = current(FLAGS, release).map(|flag| (flag.name, Known::Flag(flag)));
    let gates = current(GATES, release).map(|gate| (gate.name, Known::Gate));
    // The kind that was asked for comes first, so that it wins a tie.
    let mut known: Vec<(&str, Known)> = match &mut asked {
        Asked::Option(options) => options.map(|option| (option, Known::Option)).collect(),
        Asked::Field(_, prefix) => {
            let siblings = Field::below(prefix).filter(|field| field.releases.contains(release));
            siblings.map(|field| (field.key(), Known::Field(field))).collect()
        }
        Asked::Flag(_) => flags.clone().collect(),
        Asked::Gate(_) => gates.clone().collect(),
    };
    known.extend(fields.chain(flags).chain(gates));
    let last_part = name.rsplit('.').next().unwrap_or(name);
    let found = nearest(last_part, known.iter().map(|(name, _)| *name));
    let Some(&(meant, kind)) = known.iter().find(|(name, _)| Some(*name) == found) else {
        return match asked {
            Asked::Option(_) => "Remove it. `kubejoin schema` lists the options.".to_owned(),
            _ => format!("Remove it, or if this kubelet has it, add {name} to allow."),
        };
    };
    match (asked, kind) {
        (Asked::Field(_, prefix), Known::Field(field)) if field.path.strip_prefix(prefix) == Some(meant) => {
            format!("Did you mean {meant}?")
        }
        (Asked::Option(_), Known::Option)
        | (Asked::Flag(_), Known::Flag(_))
        | (Asked::Gate(_), Known::Gate) => {
            format!("Did you mean {meant}?")
        }
        (Asked::Flag(_), Known::Field(field)) => match Flag::for_field(field.path, release) {
            Some(flag) => format!("Did you mean {}, the flag for the field {}?", flag.name, field.path),
            None => as_field(field.path),
        },
        (_, Known::Field(field)) => as_field(field.path),
        (_, Known::Flag(flag)) => match flag.field.and_then(|field| Field::find(field, release)) {
            Some(field) => as_field(field.path),
            None => format!("Did you mean the flag {meant}? It goes in kubelet_extra_arguments."),
        },
        (_, Known::Gate | Known::Option) => {
            format!("Did you mean the gate {meant}? It goes in feature_gates.")
        }
    }
}

fn as_field(path: &str) -> String {
    let nested = if path.contains('.') { ", as nested maps" } else { "" };
    format!("Did you mean the field {path}? It goes in kubelet_extra_config{nested}.")
}

/// The help for a word that is not among `choices`.
pub fn among<'a>(word: &str, choices: impl Iterator<Item = &'a str>) -> String {
    one_of(word, &choices.collect::<Vec<_>>())
}

fn one_of(word: &str, choices: &[&str]) -> String {
    const FEW: usize = 10;
    match nearest(word, choices.iter().copied()) {
        Some(meant) if choices.len() > FEW => format!("Did you mean {meant}?"),
        Some(meant) => format!("Did you mean {meant}? The choices are {}.", listed(choices, "and")),
        None if choices.is_empty() => "Remove it. Nothing of its kind is known here.".to_owned(),
        None => format!("Use {}.", listed(choices, "or")),
    }
}

/// Warns that `given` was written as `right`, from which it differs only by case or by `_` for `-`.
pub fn corrected(given: &str, right: &str, at: &Place, report: &mut Report) {
    report
        .warn(
            Code::Corrected,
            at,
            format!("{given} is spelt {right}, and was taken as that."),
            format!("Write {right}."),
        )
        .about(right);
}
