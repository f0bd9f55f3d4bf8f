//! The exit status when nobody reads the output.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use crate::support::{PROGRAM, request};

/// The statuses with standard output, standard error, and both as a pipe whose reader has gone.
fn statuses(arguments: &[&str], input: &str) -> [Option<i32>; 3] {
    let stream = |is_closed| if is_closed { std::io::pipe().unwrap().1.into() } else { Stdio::null() };
    [(true, false), (false, true), (true, true)].map(|(stdout, stderr)| {
        let mut stdin = tempfile::tempfile().unwrap();
        writeln!(stdin, "{input}").and_then(|()| stdin.rewind()).unwrap();
        let mut command = Command::new(PROGRAM);
        command.args(arguments).stdin(stdin).stdout(stream(stdout)).stderr(stream(stderr));
        command.status().unwrap().code()
    })
}

const COMMANDS: &[&[&str]] = &[
    &[],
    &["render"],
    &["render", "--output", "text"],
    &["render", "--batch"],
    &["check"],
    &["check", "--output", "json"],
];

#[test]
fn a_refusal_keeps_its_status() {
    let refused = request("1.34", "CONFIG: {maxPod: 1}").to_string();
    for arguments in COMMANDS {
        assert_eq!(statuses(arguments, &refused), [Some(1); 3], "{arguments:?}");
    }
}

#[test]
fn a_refused_import_keeps_its_status() {
    assert_eq!(statuses(&["import"], "{\"unheard\": \"of\"}"), [Some(1); 3]);
}

#[test]
fn an_accepted_request_keeps_its_status() {
    let corrected = request("1.34", "node_name: Worker").to_string();
    for arguments in COMMANDS {
        assert_eq!(statuses(arguments, &corrected), [Some(0); 3], "{arguments:?}");
    }
}
