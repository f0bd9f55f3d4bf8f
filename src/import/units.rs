//! The kubelet's systemd unit and drop-ins, with any environment files that are given beside them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::SystemTime;

use super::command_line::{self, Variables, holds_flags};
use super::draft::Draft;
use super::input_file::{Format, InputFile, content_lines, source};
use super::placeholders;
use crate::files::{FileError, FileKind, Files, Metadata, Seen, paths};
use crate::finding::{Code, Finding, Place, Source, listed};
use crate::node::{FLAGS_VARIABLE, KUBELET};
use crate::systemd::{Argument, Service, Variable, variable_names};

pub const NOT_THE_KUBELETS: &str = "The unit neither starts the kubelet nor sets a variable for it.";

const SECTION: &str = "[Service]";
const UNITS: &str = "/etc/systemd/system";
const DROP_INS: &str = "/etc/systemd/system/kubelet.service.d";

/// A few lines from a unit count too.
pub fn is_unit(text: &str) -> bool {
    content_lines(text).any(|(line, _)| {
        line == SECTION || ["Environment=", "ExecStart="].iter().any(|key| line.starts_with(key))
    })
}

/// Whether a unit starts some other program, so that it is no drop-in for the kubelet's.
pub fn is_of_another_service(text: &str) -> bool {
    let has_own_command =
        |line: &str| line.strip_prefix("ExecStart=").is_some_and(|command| command.starts_with('/'));
    content_lines(text).any(|(line, _)| has_own_command(line))
        && !content_lines(text).any(|(line, _)| line.to_ascii_lowercase().contains(KUBELET))
}

/// One `[Service]` section. `systemctl cat` prints one for each file.
struct Section<'a> {
    file: &'a InputFile,
    /// The line of its heading, or 0 for lines that come before any.
    line: usize,
    text: String,
}

fn sections(file: &InputFile) -> Vec<Section<'_>> {
    let Format::Unit(text) = &file.format else { return Vec::new() };
    let begin = |line| Section { file, line, text: format!("{SECTION}\n") };
    let (mut found, mut current) = (Vec::new(), begin(0));
    for (line, number) in placeholders::mark_specifiers(text).lines().zip(1..) {
        if line.trim() == SECTION {
            found.push(std::mem::replace(&mut current, begin(number)));
        } else {
            current.text.extend([line, "\n"]);
        }
    }
    found.push(current);
    found
}

/// What one unit file or drop-in sets, whichever service it is for.
pub fn variables_of(file: &InputFile) -> Variables {
    DropIns(&sections(file)).variables()
}

/// The sections as a node's only drop-ins, so that they are read as that node's would be.
struct DropIns<'a>(&'a [Section<'a>]);

impl DropIns<'_> {
    fn index(path: &str) -> Option<usize> {
        path.strip_prefix(DROP_INS)?.strip_prefix('/')?.strip_suffix(".conf")?.parse().ok()
    }

    fn service(&self) -> Result<Service, FileError> {
        Service::read_or_assume(self, KUBELET, "")
    }

    /// The error, at the line of the given file.
    fn finding(&self, error: &FileError) -> Finding {
        let mut finding = error.finding();
        finding.source = finding.source.and_then(|found| self.given(&found));
        if let FileError::PastLimit { problem, .. } = error {
            finding.message = format!("The unit is too large: {problem}.");
        }
        finding
    }

    /// The line of the given file. A source that is no drop-in is that already.
    fn given(&self, found: &Source) -> Option<Source> {
        match Self::index(&found.file).and_then(|index| self.0.get(index)) {
            Some(section) => source(&section.file.name, section.line + found.line - 1),
            None => Some(found.clone()).filter(|found| !found.file.is_empty()),
        }
    }

    fn variables(&self) -> Variables {
        let environment = self.service().into_iter().flat_map(|service| service.environment);
        environment.map(|(name, variable)| (name, (variable.value, self.given(&variable.source)))).collect()
    }
}

impl Files for DropIns<'_> {
    fn metadata(&self, path: &str) -> Seen<Metadata> {
        let kind =
            if path == UNITS { Some(FileKind::Folder) } else { Self::index(path).map(|_| FileKind::Regular) };
        Ok(kind.map(|kind| Metadata { kind, is_link: false, mode: 0, modified: SystemTime::UNIX_EPOCH }))
            .into()
    }

    fn bytes(&self, path: &str) -> Seen<Arc<[u8]>> {
        let section = Self::index(path).and_then(|index| self.0.get(index));
        Ok(section.map(|section| section.text.as_bytes().into())).into()
    }

    fn entries(&self, folder: &str) -> Seen<Vec<String>> {
        let each = (0..self.0.len()).map(|index| format!("{DROP_INS}/{index:09}.conf"));
        Ok((folder == DROP_INS).then(|| each.collect())).into()
    }
}

/// Whether the units are the kubelet's.
pub fn read(files: &[InputFile], draft: &mut Draft<'_>) -> bool {
    let units: Vec<Section<'_>> = files.iter().flat_map(sections).collect();
    let drop_ins = DropIns(&units);
    read_service(&drop_ins, files, draft).unwrap_or_else(|error| {
        draft.report.add(drop_ins.finding(&error));
        true
    })
}

fn read_service(
    drop_ins: &DropIns<'_>,
    files: &[InputFile],
    draft: &mut Draft<'_>,
) -> Result<bool, FileError> {
    let mut service = drop_ins.service()?;
    let variables = environment(drop_ins, files, draft);
    let is_kubelets = if service.commands > 0 {
        command(&mut service, drop_ins, &variables, draft)?
    } else {
        command_line::variables(&variables, draft);
        !service.environment_files.is_empty() || !variables.is_empty()
    };
    if is_kubelets {
        name_unread_files(&service, files, draft);
    }
    Ok(is_kubelets)
}

/// A later unit replaces a variable whole, and an environment file beats every unit.
fn environment(drop_ins: &DropIns<'_>, files: &[InputFile], draft: &mut Draft<'_>) -> Variables {
    let of_files = files.iter().filter_map(|file| match &file.format {
        Format::Variables(variables) => Some(variables.clone()),
        _ => None,
    });
    let mut variables = drop_ins.variables();
    variables.extend(of_files.clone().flatten());
    let of_units = drop_ins.0.chunks(1).map(|unit| DropIns(unit).variables());
    for (name, (value, source)) in of_units.chain(of_files).flatten() {
        let is_replaced = variables.get(&name).is_none_or(|(last, _)| *last != value);
        if is_replaced && !value.is_empty() && holds_flags(&name, &value) {
            let at = Place { path: format!("One value of {name}"), source };
            draft.leave_out(&at, "another file sets the variable too, and systemd takes that one");
        }
    }
    variables
}

/// Reads the flags of `ExecStart`, if that starts the kubelet.
fn command(
    service: &mut Service,
    drop_ins: &DropIns<'_>,
    variables: &Variables,
    draft: &mut Draft<'_>,
) -> Result<bool, FileError> {
    let line = service.text[service.command.clone()].to_owned();
    let used: BTreeSet<&str> = variable_names(&line).collect();
    let command_source = drop_ins.given(&service.source());
    let mut unset = Vec::new();
    for name in &used {
        let (value, source) = match variables.get(*name) {
            Some(known) => known.clone(),
            None if stands_for_flags(name) => {
                unset.push(format!("${name}"));
                continue;
            }
            // systemd would put nothing here, which turns a flag's value into another.
            None => (format!("${{{name}}}"), command_source.clone()),
        };
        let source = source.unwrap_or(Source::new("", 0));
        service.environment.insert((*name).to_owned(), Variable { value, source });
    }
    service.check_size()?;
    let Some(words) = command_line::after_kubelet(service.words_through_shell()) else { return Ok(false) };
    let mut arguments = Argument::list(words);
    for argument in &mut arguments {
        argument.source = argument.source.as_ref().and_then(|found| drop_ins.given(found));
    }
    let kubeadms = variables.get(FLAGS_VARIABLE).map(|(line, _)| Argument::split(line));
    draft.arguments(&arguments, &kubeadms.unwrap_or_default());
    let (unused, others): (Vec<_>, Vec<_>) = (variables.iter())
        .filter(|(name, (value, _))| !used.contains(name.as_str()) && !value.is_empty())
        .partition(|(name, (value, _))| holds_flags(name, value));
    for (name, (_, source)) in unused {
        draft.leave_out(&Place { path: name.clone(), source: source.clone() }, "ExecStart does not use it");
    }
    draft.pass_over(others.iter().map(|(name, _)| name.as_str()));
    if !unset.is_empty() {
        let message = format!("ExecStart uses {}, which no given file sets.", listed(unset, "and"));
        draft.report.note(
            Code::NotImported,
            &Place::default(),
            message,
            "If a file on the node does, give it too.",
        );
    }
    Ok(true)
}

/// Whether a variable's name says that it holds whole flags, and not one's value.
fn stands_for_flags(name: &str) -> bool {
    ["ARGS", "FLAGS", "OPTS", "OPTIONS"].iter().any(|end| name.ends_with(end))
}

fn name_unread_files(service: &Service, files: &[InputFile], draft: &mut Draft<'_>) {
    let given = files.iter().filter(|file| matches!(file.format, Format::Variables(_)));
    let given: Vec<&str> = given.filter_map(|file| file.name.as_deref().map(paths::file_name)).collect();
    let unread: Vec<&String> =
        service.environment_files.iter().filter(|path| !given.contains(&paths::file_name(path))).collect();
    if !unread.is_empty() {
        let message =
            format!("The unit takes variables from {}, which import has not read.", listed(unread, "and"));
        draft.report.warn(
            Code::NotImported,
            &Place::default(),
            message,
            "Give those that exist to import too.",
        );
    }
}
