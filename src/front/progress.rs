//! Shows each step as it happens.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use super::text::printable;
use crate::execute::Progress;
use crate::procedure::{Status, Step};

/// Nobody may be reading any more, as after a lost ssh session, and that must not stop a step.
fn show(out: &mut dyn Write, text: &str) {
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

pub struct Printer {
    shows_steps: bool,
    is_verbose: bool,
    /// The step that has begun, and when.
    current: Option<(String, Instant)>,
}

impl Printer {
    /// Waiting for the lock or for someone is always shown, on standard error.
    pub fn new(shows_steps: bool, is_verbose: bool) -> Self {
        Self { shows_steps, is_verbose, current: None }
    }
}

impl Progress for Printer {
    fn waiting_for(&mut self, what: &str) {
        let erase = if self.shows_steps && io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
        show(&mut io::stderr(), &format!("{erase}Waiting for {}.\n", printable(what)));
    }

    fn begin(&mut self, step: &Step, name: &str, detail: &str) {
        self.current = Some((name.to_owned(), Instant::now()));
        // A log has no running clock, and must still show why nothing happens.
        if let Step::AwaitCluster { .. } = step {
            show(&mut io::stderr(), &format!("Going to {}\n", printable(detail)));
        }
        self.tick();
    }

    fn tick(&mut self) {
        if let Some((name, began)) =
            self.current.as_ref().filter(|_| self.shows_steps && io::stdout().is_terminal())
        {
            show(&mut io::stdout(), &format!("\r{:8} {name} ({} s)", "...", began.elapsed().as_secs()));
        }
    }

    fn output(&mut self, line: &str) {
        if self.is_verbose {
            let erase = if self.shows_steps && io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
            show(&mut io::stderr(), &format!("{erase}  | {}\n", printable(&line.replace('\t', "    "))));
        }
    }

    fn end(&mut self, name: &str, detail: &str, status: Status) {
        let status = match status {
            Status::Done => "done",
            Status::Would => "would",
            Status::Skipped => "skipped",
            Status::Failed => "failed",
            Status::Undone => "undone",
        };
        let seconds =
            self.current.take().map(|(_, began)| began.elapsed().as_secs()).filter(|seconds| *seconds > 0);
        let waited = seconds.map(|seconds| format!(" ({seconds} s)")).unwrap_or_default();
        if self.shows_steps {
            let erase = if io::stdout().is_terminal() { "\r\x1b[K" } else { "" };
            show(&mut io::stdout(), &format!("{erase}{status:8} {name}: {}{waited}\n", printable(detail)));
        }
    }
}
