//! Runs the programs that change the node, and passes on what they print.

use std::io;
use std::time::Duration;

use super::{Executor, logs};
use crate::finding::Code;
use crate::procedure::Failure;
use crate::system::Output;
use crate::types::shell_line;

/// systemd gives a service 90 seconds to stop, and as long to start.
const COMMAND_TIME_LIMIT: Duration = Duration::from_secs(300);

/// How many lines of a program's output have been passed on.
#[derive(Default)]
pub(super) struct ShownLines {
    stdout: usize,
    stderr: usize,
}

pub(super) struct Ended {
    pub succeeded: io::Result<bool>,
    pub output: Output,
}

impl Executor<'_> {
    pub(super) fn command(&mut self, command: &[&str]) -> Result<(), Failure> {
        let ended = self.run_program(command, COMMAND_TIME_LIMIT)?;
        match ended.succeeded {
            Ok(true) => Ok(()),
            Ok(false) => Err(failed(command, &ended.output.last_words())),
            Err(error) => Err(failed(command, &error.to_string())),
        }
    }

    /// A start that fails twice is the service's own fault, and then its last words come before systemctl's.
    pub(super) fn start(&mut self, verb: &str, service: &str) -> Result<(), Failure> {
        let command = ["systemctl", verb, service];
        self.since = logs::now();
        let Err(failure) = self.command(&command).or_else(|_| self.command(&command)) else { return Ok(()) };
        match (failure, logs::fatal_line(self.host()?, service, None, self.since)) {
            (Failure::Step(code, said), Some(cause)) => {
                Err(Failure::Step(code, format!("{service} did not start: {cause}. {said}")))
            }
            (failure, _) => Err(failure),
        }
    }

    pub(super) fn run_program(&mut self, command: &[&str], limit: Duration) -> Result<Ended, Failure> {
        let host = self.host()?;
        let mut child = host.spawn(command).map_err(|error| failed(command, &error.to_string()))?;
        let mut shown = ShownLines::default();
        let succeeded = host.wait(&mut *child, limit, &mut |child| {
            self.show(&child.output(), false, &mut shown);
            self.progress.tick();
        });
        let output = child.output();
        self.show(&output, true, &mut shown);
        Ok(Ended { succeeded, output })
    }

    /// Until the program has ended, a line waits for its end, since half a token would not be recognised.
    pub(super) fn show(&mut self, output: &Output, has_ended: bool, shown: &mut ShownLines) {
        for (text, count) in [(&output.stdout, &mut shown.stdout), (&output.stderr, &mut shown.stderr)] {
            for line in text.split_inclusive('\n').skip(*count) {
                if has_ended || line.ends_with('\n') {
                    self.progress.output(&self.secrets.hide(line.trim_end()));
                    *count += 1;
                }
            }
        }
    }
}

pub(super) fn failed(command: &[&str], cause: &str) -> Failure {
    Failure::Step(Code::StepFailed, format!("`{}` failed: {cause}.", shell_line(command)))
}
