//! The command line of a systemd service, from its unit, drop-ins and environment files.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{IoFailure, Root};
use crate::request::environment_file;

/// In systemd's order: a file hides its namesakes in later folders.
const UNIT_FOLDERS: [&str; 5] = [
    "/etc/systemd/system",
    "/run/systemd/system",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
];

#[derive(Clone)]
pub struct Service {
    pub name: &'static str,
    /// The file whose `ExecStart` counts, and its text.
    pub path: String,
    pub text: String,
    /// Where in `text` the command is.
    pub command: Range<usize>,
    pub environment: BTreeMap<String, String>,
}

impl Service {
    /// `None` if no unit of this name has a command.
    pub fn read(root: &Root, name: &'static str) -> Result<Option<Self>, IoFailure> {
        let (mut start, mut environment, mut environment_files) = (None, BTreeMap::new(), Vec::new());
        for path in unit_files(root, name)? {
            // A link to /dev/null masks a file.
            if root.resolve(&path).is_ok_and(|real| real.ends_with("dev/null")) {
                continue;
            }
            let text = root.read(&path)?.unwrap_or_default();
            for (key, span) in service_settings(&text) {
                match (key, &text[span.clone()]) {
                    ("ExecStart", "") => start = None,
                    ("ExecStart", _) => start = Some((path.clone(), text.clone(), span)),
                    ("Environment", "") => environment.clear(),
                    ("Environment", value) => environment.extend(assignments(value)),
                    ("EnvironmentFile", "") => environment_files.clear(),
                    ("EnvironmentFile", value) => environment_files.push(value.to_owned()),
                    _ => {}
                }
            }
        }
        for path in environment_files {
            let text = root.read(path.trim_start_matches('-'))?.unwrap_or_default();
            environment.extend(environment_file(&text));
        }
        Ok(start.map(|(path, text, command)| Self { name, path, text, command, environment }))
    }

    /// The program and its arguments, with variables filled in.
    pub fn arguments(&self) -> Vec<String> {
        let variable = |name: &str| self.environment.get(name).map_or("", String::as_str);
        let command = self.text[self.command.clone()].trim_start_matches(['-', '+', '!']);
        let expand = |word: String| match word.strip_prefix('$') {
            Some(name) if !name.starts_with('{') => words(variable(name)),
            _ => {
                let mut parts = word.split("${");
                let start = parts.next().unwrap_or_default().to_owned();
                vec![parts.fold(start, |done, part| match part.split_once('}') {
                    Some((name, rest)) => done + variable(name) + rest,
                    None => done + "${" + part,
                })]
            }
        };
        words(command).into_iter().flat_map(expand).collect()
    }

    /// The value that the command gives to a flag last.
    pub fn flag(&self, name: &str) -> Option<String> {
        flag_values(&self.arguments(), name).pop()
    }
}

/// Each value of a flag, written as `--flag=value` or `--flag value`.
pub fn flag_values(arguments: &[String], flag: &str) -> Vec<String> {
    let value = |(index, argument): (usize, &String)| match argument.strip_prefix(flag)? {
        "" => arguments.get(index + 1).cloned(),
        rest => rest.strip_prefix('=').map(str::to_owned),
    };
    arguments.iter().enumerate().filter_map(value).collect()
}

/// The unit, then its drop-ins in the order that they apply.
fn unit_files(root: &Root, name: &str) -> Result<Vec<String>, IoFailure> {
    let units = UNIT_FOLDERS.map(|folder| format!("{folder}/{name}.service"));
    let mut drop_ins = BTreeMap::new();
    for unit in &units {
        for path in root.list(&format!("{unit}.d"))?.into_iter().filter(|path| path.ends_with(".conf")) {
            drop_ins.entry(path.rsplit('/').next().unwrap_or_default().to_owned()).or_insert(path);
        }
    }
    Ok(units.into_iter().find(|unit| root.exists(unit)).into_iter().chain(drop_ins.into_values()).collect())
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

/// Each key under `[Service]`, and where its value is. A value can go on over several lines.
fn service_settings(text: &str) -> Vec<(&str, Range<usize>)> {
    let mut settings: Vec<(&str, Range<usize>)> = Vec::new();
    let (mut offset, mut in_service, mut continued) = (0, false, false);
    for whole in text.split_inclusive('\n') {
        let line = whole.trim_end();
        let end = offset + line.len();
        offset += whole.len();
        if is_comment(line) {
            continue;
        }
        if continued {
            if let Some((_, span)) = settings.last_mut().filter(|_| in_service && !line.is_empty()) {
                span.end = end;
            }
        } else if line.trim_start().starts_with('[') {
            in_service = line.trim_start() == "[Service]";
        } else if let Some((key, value)) = line.split_once('=').filter(|_| in_service) {
            settings.push((key.trim(), end - value.trim_start().len()..end));
        }
        continued = line.ends_with('\\');
    }
    settings
}

/// Splits a value as systemd does, near enough. A value with an open quote has no words.
fn words(value: &str) -> Vec<String> {
    let lines = value.lines().filter(|line| !is_comment(line));
    let lines: Vec<&str> = lines.map(|line| line.trim_end().trim_end_matches('\\')).collect();
    shlex::split(&lines.join(" ")).unwrap_or_default()
}

fn assignments(value: &str) -> impl Iterator<Item = (String, String)> {
    let split = |word: String| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    words(value).into_iter().filter_map(split)
}
