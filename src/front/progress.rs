//! Shows each step as it happens.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use super::text::printable;
use crate::execute::{Progress, Status, StepReport};

/// Nobody may be reading any more, as after a lost ssh session, and that must not stop a step.
fn show(out: &mut dyn Write, text: &str) {
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

pub struct Printer {
    shows_steps: bool,
    /// The step that has begun, and when.
    current: Option<(String, Instant)>,
}

impl Printer {
    /// Waiting for the lock is always shown, on standard error.
    pub fn new(shows_steps: bool, _is_verbose: bool) -> Self {
        Self { shows_steps, current: None }
    }
}

impl Progress for Printer {
    fn waiting_for(&mut self, holder: &str) {
        show(&mut io::stderr(), &format!("Waiting for {holder}.\n"));
    }

    fn begin(&mut self, step: &StepReport) {
        self.current = Some((step.name.to_owned(), Instant::now()));
        // A log has no running clock, and must still show why nothing happens.
        if step.name == "await-cluster" {
            show(&mut io::stderr(), &format!("Going to {}\n", printable(&step.detail)));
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

    fn end(&mut self, step: &StepReport) {
        let status = match step.status {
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
            show(
                &mut io::stdout(),
                &format!("{erase}{status:8} {}: {}{waited}\n", step.name, printable(&step.detail)),
            );
        }
    }
}
