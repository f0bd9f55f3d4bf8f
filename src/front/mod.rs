//! The three front ends: the command line, JSON in and out, and Ansible's module protocol.
//! They hold no rule about Kubernetes.

pub mod ansible;
mod ansible_answer;
mod batch;
mod cli;
mod cli_flags;
mod dispatch;
mod flags;
mod fleet_text;
mod json_lines;
mod module_arguments;
mod on_node;
mod progress;
mod status_text;
mod streams;
mod terraform;
mod text;
mod wording;

use std::io::Write;
use std::process::ExitCode;

use crate::render::{SANDBOX_ARGUMENT, isolate_templates, serve_template};

pub fn run() -> ExitCode {
    // A panic's own message can quote a value, which could be the token.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let _ = writeln!(std::io::stderr(), "kubejoin: internal error{place}. Please report it.");
    }));
    let outcome = if std::env::args_os().nth(1).is_some_and(|first| first == SANDBOX_ARGUMENT) {
        serve_template().map(|()| 0)
    } else {
        isolate_templates();
        dispatch::run(cli::parse())
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "kubejoin: {error}");
        2
    }))
}
