//! `kubejoin explain`: everything that goes by one name.

use super::details::{self, TOPICS, Topic};
use crate::catalog::{
    Dated, FIELDS, FLAGS, Field, Flag, GATED_SETTINGS, GATES, Gate, KubeletDefault, Range, Release, Stage,
    Vocabulary, meanings, rows,
};
use crate::finding::{Code, listed, nearest, same_name};
use crate::request::{Kind, OPTIONS, RequestOption};
use crate::types::{Invalid, quoted};

/// The name that lists every finding code.
const FINDINGS: &str = "findings";

pub fn explain(name: &str) -> Result<String, Invalid> {
    let name = name.trim().trim_start_matches('-').trim_start_matches("kubelet_extra_config.");
    let is_it = |known: &str| same_name(known, name);
    if is_it(FINDINGS) {
        return Ok(indented(&all_findings()));
    }
    let topics = TOPICS.iter().filter(|topic| is_it(topic.name)).map(topic);
    let options = OPTIONS.iter().filter(|option| is_it(option.name)).map(option);
    let fields = named(FIELDS, |row| is_it(row.path) || is_it(row.key())).map(field);
    let flags = named(FLAGS, |row| is_it(row.name)).map(flag);
    let gates = named(GATES, |row| is_it(row.name)).map(gate);
    let codes = Code::ALL.iter().filter(|code| is_it(code.name())).map(|code| finding(*code));
    let mut found: Vec<Vec<String>> =
        topics.chain(options).chain(fields).chain(flags).chain(gates).chain(codes).collect();
    if found.is_empty()
        && let Some(new) = Flag::renamed(name, Release::NEWEST)
    {
        found.push(vec![format!("--{name}: a former name of the kubelet flag --{}", new.name)]);
    }
    if !found.is_empty() {
        return Ok(found.iter().map(|lines| indented(lines)).collect::<Vec<_>>().join("\n"));
    }
    let known = (OPTIONS.iter().map(|option| option.name))
        .chain(FIELDS.iter().map(Dated::name))
        .chain(FLAGS.iter().map(Dated::name))
        .chain(GATES.iter().map(Dated::name))
        .chain(Code::ALL.iter().map(|code| code.name()))
        .chain(TOPICS.iter().map(|topic| topic.name))
        .chain([FINDINGS]);
    let remedy = Field::with_go_name(name).or_else(|| nearest(name, known)).map_or_else(
        || "`kubejoin explain findings` lists the codes, and `kubejoin schema` the rest.".to_owned(),
        |meant| format!("Did you mean {meant}?"),
    );
    Err(Invalid::new(
        format!("{} is not an option, config field, flag, feature gate or finding code.", quoted(name)),
        remedy,
    ))
}

/// Indents the lines under the first.
fn indented(lines: &[String]) -> String {
    let mut text = String::new();
    for line in lines {
        if !text.is_empty() && !line.is_empty() {
            text.push_str("  ");
        }
        text.push_str(line);
        text.push('\n');
    }
    text
}

/// The rows of each name that matches.
fn named<T: Dated>(table: &'static [T], matches: impl Fn(&T) -> bool) -> impl Iterator<Item = &'static [T]> {
    table.chunk_by(|one, other| one.name() == other.name()).filter(move |rows| matches(&rows[0]))
}

fn removal<T: Dated>(rows: &[T]) -> Option<String> {
    let end = rows.last()?.releases().end()?;
    Some(if end.is_provisional() {
        format!("Expected to be removed in {end}.")
    } else {
        format!("Removed in {end}.")
    })
}

fn shortcut(setting: &str) -> Option<String> {
    Some(format!("The option {} sets it too.", RequestOption::for_setting(setting)?.name))
}

fn topic(topic: &Topic) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", topic.name, topic.title)];
    lines.extend(details::of(topic.name));
    lines
}

fn option(option: &RequestOption) -> Vec<String> {
    let mut lines = vec![format!("{}: an option of the request", option.name), option.description.to_owned()];
    lines.push(match option.kind {
        Kind::Choice(choices) => format!("Choices: {}.", listed(choices, "or")),
        kind => format!("Type: {}.", kind.name()),
    });
    lines.extend(option.default.map(|default| format!("Default: {default}.")));
    lines.extend(option.setting.map(|setting| format!("It stands for the kubelet's {setting}.")));
    lines.extend(details::of(option.name));
    lines
}

fn field(all: &'static [Field]) -> Vec<String> {
    let path = all[0].path;
    let mut lines = vec![format!("{path}: a kubelet config field, for kubelet_extra_config")];
    lines.extend(meanings::of_field(path).map(str::to_owned));
    for row in all {
        let choices =
            if row.choices.is_empty() { String::new() } else { format!(": {}", listed(row.choices, "or")) };
        lines.push(format!("In {}, {}{choices}.", row.releases, row.kind.description()));
    }
    lines.extend(removal(all));
    let newest = all.last().and_then(|row| row.releases.end()).map_or(Release::NEWEST, Release::previous);
    lines.extend(
        KubeletDefault::find(path, newest)
            .map(|default| format!("Default in {}: {}.", default.releases, default.value)),
    );
    lines.extend(Range::find(path, newest).map(|range| format!("Range: {}.", range.description())));
    lines.extend(
        Vocabulary::of(path).map(|words| format!("It takes {}.", listed(words.names(newest), "and"))),
    );
    let below: Vec<&str> = Field::below(&format!("{path}."))
        .chain(Field::below(&format!("{path}[].")))
        .filter(|row| row.releases.contains(newest))
        .map(Field::key)
        .collect();
    lines.extend((!below.is_empty()).then(|| format!("Its fields are {}.", listed(&below, "and"))));
    let gated = GATED_SETTINGS.iter().filter(|gated| gated.setting == path);
    lines.extend(
        gated.map(|gated| format!("In {} it needs the feature gate {}.", gated.releases, gated.gate)),
    );
    let flags = FLAGS.iter().filter(|flag| flag.field == Some(path));
    lines.extend(flags.map(|flag| format!("Its flag is --{}, in {}.", flag.name, flag.releases)));
    lines.extend(shortcut(path));
    lines
}

fn flag(all: &'static [Flag]) -> Vec<String> {
    let name = format!("--{}", all[0].name);
    let mut lines = vec![format!("{name}: a kubelet flag, for kubelet_extra_arguments")];
    lines.extend(all.iter().map(|row| format!("In {}, {}.", row.releases, row.syntax.description())));
    lines.extend(removal(all).map(|removed| {
        format!("{removed} {}", all[0].successor().unwrap_or_default()).trim_end().to_owned()
    }));
    lines.push(match all[0].field.and_then(|field| rows(FIELDS, field).first()) {
        Some(field) => format!("Its config field is {}, from {}.", field.path, field.releases.first),
        None => "It has no config field.".to_owned(),
    });
    lines.extend(shortcut(all[0].field.unwrap_or(&name)));
    lines
}

fn gate(all: &'static [Gate]) -> Vec<String> {
    let mut lines = vec![format!("{}: a feature gate, for feature_gates", all[0].name)];
    for row in all {
        let stage = match row.stage {
            Stage::Alpha => "alpha",
            Stage::Beta => "beta",
            Stage::Ga => "generally available (GA)",
            Stage::Deprecated => "deprecated",
            Stage::Group => "sets every gate of its stage",
        };
        let state = if row.locked {
            format!("locked to {}", row.default)
        } else {
            format!("{} by default", row.default)
        };
        let needs = if row.requires.is_empty() {
            String::new()
        } else {
            format!(", needs {}", listed(row.requires, "and"))
        };
        lines.push(format!("In {}, {stage}, {state}{needs}.", row.releases));
    }
    lines.extend(removal(all));
    lines
}

fn finding(code: Code) -> Vec<String> {
    let name = code.name();
    let waiver = match code.can_be_allowed() {
        true => format!("With {name} or {name}:NAME in allow it is no error, also under strict."),
        false => "As an error, it cannot be allowed.".to_owned(),
    };
    let mut lines = vec![format!("{name}: a finding code"), code.explanation().to_owned(), waiver];
    lines.extend(details::of(name));
    lines
}

/// Each code has one line, so that `grep` finds it whole.
fn all_findings() -> Vec<String> {
    let mut codes = Code::ALL.to_vec();
    codes.sort_by_key(|code| code.name());
    let width = codes.iter().map(|code| code.name().len()).max().unwrap_or_default();
    let mut lines = vec![format!("{FINDINGS}: the code of every error, warning and note")];
    for code in codes {
        let waiver = if code.can_be_allowed() { "" } else { " It cannot be allowed." };
        lines.push(format!("{:width$}  {}{waiver}", code.name(), code.explanation()));
    }
    lines.push(String::new());
    lines.push("`kubejoin explain CODE` gives the rules behind a code.".to_owned());
    lines.push("`kubejoin explain severity` says when a fault of the machine is an error.".to_owned());
    lines
}
