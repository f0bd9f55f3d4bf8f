//! The container runtime as a running service. Only the commands that act on it ask, since this opens a socket.

use std::io::{self, ErrorKind};

use crate::files::Seen;
use crate::finding::{Code, Finding, Place, Severity};
use crate::node::UnitState;
use crate::system::{Host, RuntimeAnswer, logs};
use crate::types::Socket;

pub struct RuntimeService {
    pub socket: Socket,
    pub answer: io::Result<RuntimeAnswer>,
    /// In the order in which they start. There are none where kubejoin cannot tell what serves the socket.
    pub units: Vec<RuntimeUnit>,
}

pub struct RuntimeUnit {
    pub name: &'static str,
    pub state: UnitState,
}

impl RuntimeService {
    pub fn read(host: &dyn Host, socket: &Socket, units: &[&'static str]) -> Self {
        let mut service =
            Self { socket: socket.clone(), answer: host.ask_runtime(socket), units: Vec::new() };
        // One dropped connection must not cost a run.
        if service.answer.as_ref().is_err_and(|error| error.kind() == ErrorKind::Other) {
            service.answer = host.ask_runtime(socket);
        }
        for &name in units {
            if let Seen::Present(state) = host.unit(name)
                && !state.is_missing
            {
                service.units.push(RuntimeUnit { name, state });
            }
        }
        service
    }

    /// Whether waiting for an answer is of no use.
    pub fn stays_down(&self) -> bool {
        self.answer.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported)
            || self.units.iter().any(|unit| unit.state.is_stopped())
    }

    /// The error that says why there is no answer. `None` if there is one.
    pub fn down_finding(&self, host: &dyn Host) -> Option<Finding> {
        let error = self.answer.as_ref().err()?;
        let socket = &self.socket;
        let not_running = self.units.iter().find(|unit| !unit.state.is_running());
        let Some(RuntimeUnit { name, state }) = not_running.or(self.units.last()) else {
            let help = "Install a container runtime and start it, or correct cri_socket.";
            return Some(runtime_down(format!("No container runtime answers at {socket}: {error}."), help));
        };
        if state.is_masked && !state.is_running() {
            let message = format!("{name} is stopped and masked, so no pod can start.");
            return Some(runtime_down(message, &format!("Run `systemctl unmask {name}`.")));
        }
        if state.state == "inactive" {
            let help = format!("`kubejoin converge` starts it, and so does `systemctl start {name}`.");
            return Some(runtime_down(format!("{name} is stopped, so no pod can start."), &help));
        }
        let log = logs::of_start(host, name, Some(&state.invocation), 0).unwrap_or_default();
        let (what, cause) = if state.is_running() {
            (format!("{name} runs, but does not answer at {socket}: {error}"), logs::fatal_in(&log))
        } else {
            (format!("{name} does not stay up"), logs::cause_in(&log))
        };
        let cause = cause.map(|cause| format!(" Its log says: {cause}.")).unwrap_or_default();
        Some(runtime_down(format!("{what}.{cause}"), &see_log(name)))
    }
}

pub fn runtime_down(message: String, help: &str) -> Finding {
    Finding::new(Severity::Error, Code::RuntimeDown, &Place::default(), message, help.to_owned())
}

pub fn see_log(unit: &str) -> String {
    format!("`journalctl -u {unit}` has the whole log.")
}
