//! The kubelet's flags in an environment file, or in a file of their own.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::Draft;
use super::input_file::{content_lines, source};
use crate::catalog::flag;
use crate::document::Value;
use crate::files::paths;
use crate::finding::Source;
use crate::node::{FLAGS_VARIABLE, KUBELET};
use crate::systemd::{Argument, Assignment, Word, environment_file};

/// The flags in this variable come last on the kubelet's command line.
const LAST_VARIABLE: &str = "KUBELET_EXTRA_ARGS";

/// Each variable's value, and where it is set.
pub type Variables = BTreeMap<String, (String, Option<Source>)>;

/// Whether a variable has the kubelet's flags, judged without the command that uses it.
pub fn holds_flags(name: &str, value: &str) -> bool {
    let is_kubelets = name == "DAEMON_ARGS" || name.starts_with("KUBELET_") && !name.contains([' ', ':']);
    is_kubelets && (name.ends_with("_ARGS") || value.trim_start().starts_with('-'))
}

/// The variables, if the text has one with the kubelet's flags, or is nothing but variables.
pub fn environment(text: &str, file: &Option<Arc<str>>) -> Option<Variables> {
    let mut assignments = environment_file(text);
    // It may have been written for a shell.
    assignments.iter_mut().for_each(|found| found.name = found.name.trim_start_matches("export ").to_owned());
    let is_only_variables = !assignments.is_empty() && assignments.iter().all(Assignment::has_valid_name);
    let variables: Variables =
        assignments.into_iter().map(|found| (found.name, (found.value, source(file, found.line)))).collect();
    (is_only_variables || has_flags(&variables)).then_some(variables)
}

pub fn has_flags(variables: &Variables) -> bool {
    variables.iter().any(|(name, (value, _))| holds_flags(name, value))
}

/// Reads variables in the order in which kubeadm's unit passes them.
pub fn variables(variables: &Variables, draft: &mut Draft<'_>) {
    let (mut lines, others): (Vec<_>, Vec<_>) =
        variables.iter().partition(|(name, (value, _))| holds_flags(name, value));
    lines.sort_by_key(|(name, _)| *name == LAST_VARIABLE);
    for (name, (line, source)) in lines {
        let arguments = Argument::list(Word::split(line, source.as_ref()));
        draft.arguments(&arguments, if name == FLAGS_VARIABLE { &arguments } else { &[] });
    }
    draft.pass_over(others.iter().map(|(name, _)| name.as_str()));
}

/// Reads a whole command line, such as `ps` shows. kubeadm's unit is known by its `--config`.
pub fn flags(arguments: &[Argument], draft: &mut Draft<'_>) {
    let is_kubeadms_config =
        |given: &Argument| given.name == flag::bare(flag::CONFIG) && given.value == paths::CONFIG_FILE;
    draft.arguments(arguments, if arguments.iter().any(is_kubeadms_config) { arguments } else { &[] });
}

/// The flags, if the text is nothing else, or is a command that starts the kubelet.
pub fn bare_flags(text: &str, file: &Option<Arc<str>>) -> Option<Vec<Argument>> {
    let (mut words, mut joined, mut first_line) = (Vec::new(), String::new(), None);
    let mut lines = content_lines(text).peekable();
    while let Some((line, number)) = lines.next() {
        let start = *first_line.get_or_insert(number);
        let continued = line.strip_suffix('\\');
        joined.push_str(continued.unwrap_or(line));
        match lines.peek() {
            // Lines are trimmed, so a flag on the next one needs its space back.
            Some((next, _)) if continued.is_some() => joined.extend(next.starts_with('-').then_some(' ')),
            _ => {
                let found = Word::split(&std::mem::take(&mut joined), source(file, start).as_ref());
                words.extend(found.into_iter().take_while(|word| !word.text.starts_with('#')));
                first_line = None;
            }
        }
    }
    let words = if is_flag(words.first()?) { words } else { after_kubelet(words)? };
    words.iter().any(is_flag).then(|| Argument::list(words))
}

/// The flags, if a JSON or YAML list is nothing else.
pub fn listed_flags(items: &[Value]) -> Option<Vec<Argument>> {
    let word = |item: &Value| {
        item.word().map(|text| Word {
            value: text.to_owned(),
            text: text.to_owned(),
            source: item.source.clone(),
        })
    };
    let words: Vec<Word> = items.iter().map(word).collect::<Option<_>>()?;
    is_flag(words.first()?).then(|| Argument::list(words))
}

fn is_flag(word: &Word) -> bool {
    word.value.starts_with('-') && word.value.trim_start_matches('-').starts_with(char::is_alphabetic)
}

/// The words after the kubelet's name, which may follow a wrapper or the columns of `ps`.
pub fn after_kubelet(mut words: Vec<Word>) -> Option<Vec<Word>> {
    let is_kubelet = |word: &Word| {
        !word.value.contains('=') && [KUBELET, "kubelet-wrapper"].contains(&paths::file_name(&word.value))
    };
    // A wrapper's own flags can name the kubelet too, as `docker run --name kubelet` does.
    let is_value =
        |at: usize| at > 0 && words[at - 1].value.starts_with("--") && !words[at - 1].value.contains('=');
    let named: Vec<usize> = (0..words.len()).filter(|at| is_kubelet(&words[*at])).collect();
    let program = *named.iter().rfind(|at| !is_value(**at)).or(named.last())?;
    Some(words.split_off(program + 1))
}
