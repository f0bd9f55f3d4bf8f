//! Sets a flag on a service's command line.

use std::ops::Range;

use super::{RuntimeEdit, fault, line_at, line_ending};
use crate::systemd::Service;
use crate::types::Invalid;

/// Named to sort after other drop-ins, since the last `ExecStart` counts.
const DROP_IN: &str = "zz-kubejoin.conf";

/// A flag of `program`. `prefix` picks one option of a flag that takes many, like `--exec-opt NAME=`.
pub struct ServiceFlag {
    pub program: &'static str,
    pub flag: &'static str,
    pub prefix: &'static str,
}

impl ServiceFlag {
    pub fn get(&self, service: &Service) -> Option<String> {
        let values = service.flag_values(self.flag);
        values.iter().rev().find_map(|value| value.strip_prefix(self.prefix)).map(str::to_owned)
    }

    /// Changes the value where the command spells it out. Otherwise adds the flag last, where it wins.
    pub fn set(&self, service: &mut Service, value: &str) -> Result<(), Invalid> {
        let Self { program, flag, prefix } = self;
        let command = &service.text[service.command.clone()];
        let old = self.get(service).unwrap_or_default();
        let places = command.rmatch_indices(&old).filter(|_| !old.is_empty());
        let replaced = places.map(|(at, _)| (at..at + old.len(), value.to_owned()));
        let end = command.trim_end_matches('\\').trim_end().len();
        let appended = (end..end, format!(" {flag}={prefix}{value}"));
        // Behind a shell or another wrapper, the flag could reach the wrong program.
        let is_direct = service.program().is_some_and(|path| path.rsplit('/').next() == Some(program));
        let mut attempts = replaced.chain([appended]).map(|(span, new)| spliced(service, span, &new));
        *service =
            attempts.find(|new| is_direct && self.get(new).as_deref() == Some(value)).ok_or_else(|| {
                let line = line_at(&service.text, service.command.start);
                let problem = format!("this is not a plain command that starts {program}");
                fault(&service.path, line, &problem, &format!("Set {flag} yourself"))
            })?;
        Ok(())
    }

    /// Takes out the flag as `set` adds it.
    pub fn remove(&self, service: &mut Service, value: &str) -> Result<(), Invalid> {
        let Self { flag, prefix, .. } = self;
        let added = format!(" {flag}={prefix}{value}");
        let Some(at) = service.text[service.command.clone()].rfind(&added) else {
            let line = line_at(&service.text, service.command.start);
            let problem = format!("{flag} is no longer as kubejoin wrote it");
            return Err(fault(&service.path, line, &problem, &format!("Remove {flag} yourself")));
        };
        *service = spliced(service, at..at + added.len(), "");
        Ok(())
    }
}

/// The service with a part of its command replaced.
fn spliced(service: &Service, span: Range<usize>, new: &str) -> Service {
    let (mut service, start) = (service.clone(), service.command.start);
    service.text.replace_range(start + span.start..start + span.end, new);
    service.command.end = service.command.end + new.len() - span.len();
    service
}

/// The edit that gives a service its changed command. A package's own unit is left alone, as an upgrade
/// would put it back: a drop-in overrides it.
pub fn service_edit(service: Service) -> Result<RuntimeEdit, Invalid> {
    let Service { name, path, text, command, .. } = service;
    let (path, content) = if path.starts_with("/etc/") {
        (path, text)
    } else if path.rsplit_once(".d/").is_some_and(|(_, file)| file > DROP_IN) {
        let problem = format!("this drop-in would override {DROP_IN}");
        return Err(fault(&path, line_at(&text, command.start), &problem, "Copy it to /etc/systemd/system"));
    } else {
        let lines = ["[Service]", "ExecStart=", &format!("ExecStart={}", &text[command]), ""];
        (drop_in_of(name), lines.join(line_ending(&text)))
    };
    Ok(RuntimeEdit { daemon_reload: true, ..RuntimeEdit::with_restart(&path, content, name) })
}

pub fn drop_in_of(service: &str) -> String {
    format!("/etc/systemd/system/{service}.service.d/{DROP_IN}")
}
