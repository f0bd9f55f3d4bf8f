//! Findings name the command line's commands and flags. This puts them in the words of the wrapper that called.

use super::flags::Interface::{self, BareModule, Class, CommandLine, Module, Role, Task};
use super::flags::{CONVERGE, Field, Flag, LEAVE};
use crate::commands::Response;
use crate::finding::{Code, listed};

/// The commands that the wrappers have.
const COMMANDS: [&str; 4] = ["converge", "leave", "status", "sync-node"];

/// `command` is the one that ran, as on the command line.
pub fn adapt(response: &mut Response, caller: Interface, command: &str) {
    if caller == CommandLine {
        return;
    }
    let wording = Wording { caller, command };
    for finding in &mut response.findings {
        finding.help = wording.text(&finding.help);
        // These quote other programs, whose flags can have the same names.
        if !finding.code.is_failure() && finding.code != Code::KubeadmWarning {
            finding.message = wording.text(&finding.message);
        }
    }
}

/// The help for a request that is missing altogether.
pub fn how_to_give_request(caller: Interface) -> &'static str {
    match caller {
        Role => "Set worker_config. To remove every setting, set `worker_config: {}`.",
        Class => {
            "Check that the class's data reaches this node. To remove every setting, set `kubelet_extra_config => {}`."
        }
        _ => "Give the node's request. To remove every setting, give `kubelet_extra_config: {}`.",
    }
}

struct Wording<'a> {
    caller: Interface,
    command: &'a str,
}

impl Wording<'_> {
    fn text(&self, text: &str) -> String {
        let mut out = String::new();
        let mut has_named_flags = false;
        let last = text.matches('`').count();
        for (index, part) in text.split('`').enumerate() {
            if index % 2 == 0 {
                match part.strip_prefix(" with ") {
                    Some(rest) if has_named_flags => self.push_prose(&mut out, &format!(" and {rest}")),
                    _ => self.push_prose(&mut out, part),
                }
                continue;
            }
            let is_means = [" with ", "Use ", " use "].iter().any(|word| out.ends_with(word));
            let phrase = if index == last { None } else { self.quoted(part, is_means) };
            has_named_flags = phrase.as_ref().is_some_and(|phrase| phrase.contains(" with "));
            match phrase {
                Some(phrase) => push_phrase(&mut out, &phrase),
                // A backtick that nothing closes.
                None if index == last => out += &format!("`{part}"),
                None => out += &format!("`{part}`"),
            }
        }
        out
    }

    fn push_prose(&self, out: &mut String, prose: &str) {
        for piece in prose.split_inclusive(' ') {
            let word = piece.trim_end_matches([' ', '.', ',', ';', ':', ')']);
            match self.lone_flag(word) {
                Some(phrase) => {
                    push_phrase(out, &phrase);
                    out.push_str(&piece[word.len()..]);
                }
                None => out.push_str(piece),
            }
        }
    }

    /// What stood in backticks. After "use" or "with", the flags alone say enough. `None` if it is not kubejoin's.
    fn quoted(&self, line: &str, is_means: bool) -> Option<String> {
        let mut words = line.trim_start_matches("kubejoin ").split(' ');
        let command = words.next()?;
        if !COMMANDS.contains(&command) {
            return self.lone_flag(line);
        }
        let mut flags = Vec::new();
        for word in words.filter(|word| *word != "--yes") {
            flags.push(find(command, word)?);
        }
        // A bare `leave` or `status` is the command as a subject, and no advice to run it.
        if flags.is_empty() && !line.starts_with("kubejoin ") {
            return None;
        }
        let caller = self.caller_with(command, &flags);
        let mut settings = Vec::new();
        match (caller, command) {
            (Role, "leave") => settings.push("`worker_state: absent`".to_owned()),
            (Role, "sync-node") => settings.push("`worker_token_host`".to_owned()),
            (Class, "leave") => settings.push("`ensure => absent`".to_owned()),
            (BareModule, _) if command != self.command => settings.push(format!("`command: {command}`")),
            _ => {}
        }
        settings.extend(flags.iter().map(|flag| setting(caller, flag)));
        let runner = self.runner(caller, command);
        Some(match settings.is_empty() {
            true => runner,
            false if is_means && caller == self.caller && command == self.command => listed(settings, "and"),
            false => format!("{runner} with {}", listed(settings, "and")),
        })
    }

    fn lone_flag(&self, word: &str) -> Option<String> {
        match (word, self.caller) {
            ("--dry-run", Role | Module | BareModule) => return Some("--check".to_owned()),
            ("--dry-run", _) => return Some("--noop".to_owned()),
            ("--machine-id", _) => return Some("`machine_id`".to_owned()),
            // Elsewhere it is more often the kubelet's flag of that name.
            ("--kubeconfig", _) if self.command != "leave" => return None,
            ("--kubeconfig", Role) => return Some("`worker_token_host`".to_owned()),
            _ => {}
        }
        let commands = if self.command == "leave" { ["leave", "converge"] } else { ["converge", "leave"] };
        let (command, flag) = commands.into_iter().find_map(|name| Some((name, find(name, word)?)))?;
        let caller = self.caller_with(command, &[flag]);
        if caller == BareModule && command != self.command {
            return Some(format!("`command: {command}` and {}", setting(caller, flag)));
        }
        if caller == self.caller {
            return Some(setting(caller, flag));
        }
        Some(format!("{} with {}", self.runner(caller, command), setting(caller, flag)))
    }

    /// What the class lacks, a task has. What the role or the bare module lacks, a module of
    /// the collection has.
    fn caller_with(&self, command: &str, flags: &[&Flag]) -> Interface {
        let has_flags = flags.iter().all(|flag| flag.is_in(self.caller));
        match self.caller {
            Class if !has_flags || ["status", "sync-node"].contains(&command) => Task,
            Role if !has_flags || command == "status" => Module,
            BareModule if ["leave", "sync-node"].contains(&command) => Module,
            caller => caller,
        }
    }

    fn runner(&self, caller: Interface, command: &str) -> String {
        let name = command.replace('-', "_");
        match caller {
            Role => "the role".to_owned(),
            Class => "the class".to_owned(),
            Task => format!("the task `kubejoin::{name}`"),
            BareModule => "this module".to_owned(),
            Module if self.caller == BareModule => format!("the module `kubejoin.kubeadm.worker_{name}`"),
            Module => format!("the module `worker_{name}`"),
            CommandLine => format!("`kubejoin {command}`"),
        }
    }
}

fn find(command: &str, word: &str) -> Option<&'static Flag> {
    let flags = match command {
        "converge" => &CONVERGE,
        "leave" => &LEAVE,
        _ => return None,
    };
    let long = word.strip_prefix("--")?;
    flags.rows.iter().find(|flag| flag.long == long)
}

/// How the caller's user gives the flag.
fn setting(caller: Interface, flag: &Flag) -> String {
    let (name, assign) = match caller {
        Role => (format!("worker_{}", flag.role_name()), ": "),
        Class => (flag.name(), " => "),
        Task => (flag.name(), "="),
        BareModule | Module | CommandLine => (flag.name(), ": "),
    };
    match flag.field {
        Field::Switch(_) => format!("`{name}{assign}{}`", !flag.long.starts_with("no-")),
        _ => format!("`{name}`"),
    }
}

fn push_phrase(out: &mut String, phrase: &str) {
    let starts_sentence = out.is_empty() || out.ends_with(". ");
    let mut letters = phrase.chars();
    if starts_sentence && let Some(first) = letters.next() {
        out.push(first.to_ascii_uppercase());
    }
    out.extend(letters);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_commands_get_the_callers_names() {
        #[rustfmt::skip]
        let cases = [
            (Role, "converge", "Use `converge --drain`. Or", "Use `worker_drain: true`. Or"),
            (Module, "converge", "Use `converge --drain`.", "Use `drain: true`."),
            (Module, "apply", "Use `converge --drain`.", "Use the module `worker_converge` with `drain: true`."),
            (BareModule, "converge", "Use `converge --drain`.", "Use `drain: true`."),
            (BareModule, "apply", "Use `converge --drain`.", "Use this module with `command: converge` and `drain: true`."),
            (BareModule, "status", "`kubejoin converge` cleans up.", "This module with `command: converge` cleans up."),
            (BareModule, "apply", "To try again, use --retry.", "To try again, use `command: converge` and `retry: true`."),
            (BareModule, "converge", "Run `kubejoin leave --yes`.", "Run the module `kubejoin.kubeadm.worker_leave`."),
            (Class, "converge", "Use `converge --drain`.", "Use the task `kubejoin::converge` with `drain=true`."),
            (Class, "converge", "To try again, use --retry.", "To try again, use `retry => true`."),
            (Task, "converge", "Give --force for pods", "Give `force=true` for pods"),
            (Role, "converge", "Give --force, or `--drain-timeout`.", "Give `worker_drain_force: true`, or `worker_drain_timeout`."),
            (Role, "leave", "No. --no-drain leaves.", "No. `worker_drain_on_leave: false` leaves."),
            (Class, "leave", "No. --no-drain leaves.", "No. The task `kubejoin::leave` with `drain=false` leaves."),
            (Role, "converge", "Run `kubejoin converge --upgrade` with its request.", "Run the role with `worker_upgrade: true` and its request."),
            (Role, "converge", "Run `kubejoin leave --yes --no-drain`.", "Run the role with `worker_state: absent` and `worker_drain_on_leave: false`."),
            (Class, "converge", "Run `kubejoin sync-node` with a file.", "Run the task `kubejoin::sync_node` with a file."),
            (Task, "sync-node", "Give --machine-id from it.", "Give `machine_id` from it."),
            (Role, "converge", "`kubejoin converge` cleans up.", "The role cleans up."),
        ];
        for (caller, command, text, wanted) in cases {
            assert_eq!(Wording { caller, command }.text(text), wanted);
        }
    }

    #[test]
    fn other_programs_keep_their_flags() {
        for text in
            ["Run `kubeadm reset --force`.", "Remove --kubeconfig or --max-pods.", "`leave` ends. A ` b"]
        {
            assert_eq!(Wording { caller: Role, command: "converge" }.text(text), text);
        }
    }
}
