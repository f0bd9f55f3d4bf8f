//! A service's command and environment, from its unit, drop-ins and environment files.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::environment_file::is_valid_name;
use super::specifiers::Specifiers;
use super::unit_file::{UnitFiles, service_settings, unfolded};
use super::{Argument, Assignment, Word, environment_file, variable_names};
use crate::files::{FileError, Files, Seen, paths};
use crate::finding::Source;

/// Bytes in a command with its variables filled in. Linux itself passes on no variable of half this size.
const LONGEST_COMMAND: usize = 256 << 10;
/// Bytes in a unit's environment files, counting a file each time that the unit names it.
const MOST_ENVIRONMENT: usize = 4 << 20;
/// The signs before a program's path that say how to run it.
const COMMAND_PREFIXES: [char; 5] = ['-', '+', '!', '@', ':'];

#[derive(Clone, Default)]
pub struct Service {
    pub name: &'static str,
    /// The file whose `ExecStart` counts, and its text.
    pub path: String,
    pub text: String,
    /// Where in `text` the command is.
    pub command: Range<usize>,
    /// systemd starts a daemon only if it has exactly one.
    pub commands: usize,
    pub environment: BTreeMap<String, Variable>,
    /// In the order that they apply, whether they exist or not.
    pub environment_files: Vec<String>,
    /// Environment files that must exist, and do not.
    pub missing_files: Vec<String>,
    /// Environment files that systemd ignores whole.
    pub void_files: Vec<FileError>,
    /// What runs before each start.
    pub pre_starts: Vec<PreStart>,
    specifiers: Specifiers,
    environment_size: usize,
    unset: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Variable {
    pub value: String,
    pub source: Source,
}

/// One `ExecStartPre`.
#[derive(Clone)]
pub struct PreStart {
    /// The program and its arguments, with variables as they are written.
    pub words: Vec<String>,
    pub source: Source,
}

struct WrittenCommand {
    words: Vec<Word>,
    takes_variables: bool,
}

impl Service {
    /// Absent if no unit of this name has a command.
    pub fn read(files: &dyn Files, name: &'static str) -> Seen<Self> {
        Self::read_or_assume(files, name, "").map(|service| (service.commands > 0).then_some(service)).into()
    }

    /// `assumed` is the unit's text where the node has no such unit.
    pub fn read_or_assume(files: &dyn Files, name: &'static str, assumed: &str) -> Result<Self, FileError> {
        let UnitFiles { unit, drop_ins } = UnitFiles::find(files, name)?;
        let mut service =
            Self { name, path: unit.clone().unwrap_or(format!("{name}.service")), ..Self::default() };
        let mut patterns = Vec::new();
        if unit.is_none() {
            service.add_unit_file(&service.path.clone(), assumed, &mut patterns);
            // A drop-in's own command replaces an assumed one, with or without the empty `ExecStart=`.
            service.commands = 0;
        }
        for path in unit.iter().chain(&drop_ins) {
            let text = files.lossy_text(path).known()?.unwrap_or_default();
            if text.contains('%') {
                service.specifiers = Specifiers::read(files, name)?;
            }
            service.add_unit_file(path, &text, &mut patterns);
        }
        service.commands = service.commands.max(usize::from(!service.command.is_empty()));
        patterns.iter().try_for_each(|pattern| service.add_environment_files(files, pattern))?;
        service.check_size()?;
        Ok(service)
    }

    fn add_unit_file(&mut self, path: &str, text: &str, patterns: &mut Vec<String>) {
        let mut command = None;
        let mut source = Source::new(path, 1);
        let mut counted = 0;
        for (key, span) in service_settings(text) {
            source.line += text[counted..span.start].matches('\n').count();
            counted = span.start;
            let value = self.specifiers.filled_in(&unfolded(&text[span.clone()]));
            let words = Word::split(&value, None).into_iter().map(|word| word.value);
            match (key, value.is_empty()) {
                ("ExecStart", is_reset) => {
                    self.commands = if is_reset { 0 } else { self.commands + 1 };
                    command = Some(span);
                }
                ("ExecStartPre", true) => self.pre_starts.clear(),
                ("ExecStartPre", false) => {
                    let words = Word::split(value.trim_start_matches(COMMAND_PREFIXES), None);
                    let words = words.into_iter().map(|word| word.value).collect();
                    self.pre_starts.push(PreStart { words, source: source.clone() });
                }
                ("Environment", true) => self.environment.clear(),
                ("Environment", false) => self.environment.extend(words.filter_map(|word| {
                    let (name, value) = word.split_once('=').filter(|(name, _)| is_valid_name(name))?;
                    Some((name.to_owned(), Variable { value: value.to_owned(), source: source.clone() }))
                })),
                ("EnvironmentFile", true) => patterns.clear(),
                ("EnvironmentFile", false) => patterns.push(value),
                ("UnsetEnvironment", true) => self.unset.clear(),
                ("UnsetEnvironment", false) => self.unset.extend(words),
                _ => {}
            }
        }
        if let Some(span) = command {
            self.path = path.to_owned();
            self.text = text.to_owned();
            self.command = span;
        }
    }

    fn add_environment_files(&mut self, files: &dyn Files, pattern: &str) -> Result<(), FileError> {
        let (is_optional, pattern) = (pattern.starts_with('-'), pattern.trim_start_matches('-'));
        if !pattern.starts_with('/') {
            return Ok(());
        }
        let pattern = paths::absolute(pattern, "/");
        let mut found = if pattern.contains(['*', '?', '[']) { files.glob(&pattern)? } else { Vec::new() };
        found.retain(|path| !paths::file_name(path).starts_with('.'));
        if found.is_empty() {
            found.push(pattern);
        }
        for path in found {
            let text = files.lossy_text(&path).known()?;
            self.environment_size += path.len() + text.as_ref().map_or(0, |text| text.len());
            if self.environment_size > MOST_ENVIRONMENT {
                let limit = MOST_ENVIRONMENT >> 20;
                let problem =
                    format!("the environment files of {}.service come to more than {limit} MiB", self.name);
                return Err(FileError::PastLimit { path, line: 1, problem });
            }
            match text {
                Some(text) => self.add_assignments(&path, environment_file(&text)),
                None if is_optional => {}
                None => self.missing_files.push(path.clone()),
            }
            self.environment_files.push(path);
        }
        Ok(())
    }

    fn add_assignments(&mut self, path: &str, assignments: Vec<Assignment>) {
        if let Some(broken) = assignments.iter().find(|assignment| assignment.voids_file()) {
            return self.void_files.push(broken.error_in(path));
        }
        for Assignment { name, value, line } in assignments.into_iter().filter(Assignment::has_valid_name) {
            self.environment.insert(name, Variable { value, source: Source::new(path, line) });
        }
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.environment.insert(name.to_owned(), Variable { value: value.to_owned(), source: self.source() });
        self
    }

    /// Where the command stands.
    pub fn source(&self) -> Source {
        Source::new(&self.path, self.text[..self.command.start].matches('\n').count() + 1)
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.environment.get(name).filter(|_| !self.unset.contains(name))
    }

    /// A small file can use a long variable many times, so the size is added up before anything is filled in.
    pub fn check_size(&self) -> Result<(), FileError> {
        let fits = |words: &[Word]| {
            let names = words.iter().flat_map(|word| variable_names(&word.value));
            let filled_in: usize =
                names.filter_map(|name| self.variable(name)).map(|found| found.value.len()).sum();
            self.command.len() + filled_in <= LONGEST_COMMAND
        };
        if fits(&self.command_as_written().words) && script_of(&self.words()).is_none_or(|words| fits(&words))
        {
            return Ok(());
        }
        let limit = LONGEST_COMMAND >> 10;
        let problem =
            format!("with its variables filled in, ExecStart is longer than the limit of {limit} KiB");
        Err(FileError::PastLimit { path: self.path.clone(), line: self.source().line, problem })
    }

    fn command_as_written(&self) -> WrittenCommand {
        let line = self.specifiers.filled_in(&unfolded(&self.text[self.command.clone()]));
        let command = line.trim_start_matches(COMMAND_PREFIXES);
        let has_prefix = |prefix| line[..line.len() - command.len()].contains(prefix);
        let mut words = Word::split(command, Some(&self.source()));
        // With `@`, the second word only names the process.
        if has_prefix('@') && words.len() > 1 {
            words.remove(1);
        }
        WrittenCommand { words, takes_variables: !has_prefix(':') }
    }

    /// The program and its arguments, with variables filled in.
    pub fn words(&self) -> Vec<Word> {
        let command = self.command_as_written();
        if command.takes_variables { self.expanded(command.words) } else { command.words }
    }

    /// Like `words`, but for `sh -c SCRIPT` the script's own.
    pub fn words_through_shell(&self) -> Vec<Word> {
        let words = self.words();
        script_of(&words).map_or(words, |script| self.expanded(script))
    }

    /// `$A` alone becomes any number of words, and `${A}` stays a part of its word.
    fn expanded(&self, words: Vec<Word>) -> Vec<Word> {
        let expand = |mut word: Word| match word.value.strip_prefix('$') {
            Some(name) if !name.starts_with(['{', '$']) => self
                .variable(name)
                .map_or_else(Vec::new, |found| Word::split(&found.value, Some(&found.source))),
            _ => {
                let mut fill = |text: &str| {
                    let mut parts = text.split("${");
                    let start = parts.next().unwrap_or_default().to_owned();
                    parts.fold(start, |done, part| {
                        let Some((name, rest)) = part.split_once('}') else { return done + "${" + part };
                        let variable = self.variable(name);
                        word.source = variable.map(|variable| variable.source.clone()).or(word.source.take());
                        done + variable.map_or("", |variable| &variable.value) + rest
                    })
                };
                let value = word.value.split("$$").map(&mut fill).collect::<Vec<_>>().join("$");
                vec![Word { value, ..word }]
            }
        };
        words.into_iter().flat_map(expand).collect()
    }

    pub fn program(&self) -> Option<String> {
        self.words().into_iter().next().map(|word| word.value)
    }

    /// Each value that the command gives to a flag, in order.
    pub fn flag_values(&self, flag: &str) -> Vec<String> {
        let arguments = Argument::list(self.words()).into_iter();
        arguments
            .filter(|given| given.name == flag.trim_start_matches('-'))
            .map(|given| given.value)
            .collect()
    }

    /// The value that the command gives to a flag last.
    pub fn flag(&self, flag: &str) -> Option<String> {
        self.flag_values(flag).pop()
    }
}

/// The words of SCRIPT, if the command is `sh -c SCRIPT`.
fn script_of(words: &[Word]) -> Option<Vec<Word>> {
    match words {
        [shell, option, script] if shell.value.ends_with("sh") && option.value.ends_with('c') => {
            Some(Word::split(&script.value, script.source.as_ref()))
        }
        _ => None,
    }
}
