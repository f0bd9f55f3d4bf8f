//! Numbers the calls that a run makes, and puts a kill or a failure at one of them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    KillBefore,
    KillAfter,
    /// The call fails, and has no effect.
    Failure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    /// Counts from 1, and only the calls that can change something. Each phase of kubeadm is one.
    Write(usize),
    /// Counts every call, from the write with that number on. Write 0 is the start of the run.
    Call { after_write: usize, number: usize },
    /// The first call whose description starts so.
    Named(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub mishap: Mishap,
    pub point: Point,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CallKind {
    /// It has no way to fail, so a failure goes to the next call that has.
    Infallible,
    Read,
    Write,
}

#[derive(Default)]
pub struct Calls {
    pub fault: Option<Fault>,
    /// The call at which the fault struck.
    pub struck: Option<String>,
    writes: usize,
    since_chosen_write: usize,
}

impl Calls {
    pub fn with(fault: Option<Fault>) -> Self {
        Self { fault, ..Self::default() }
    }

    /// Counts a call, and says what befalls it.
    pub fn count(&mut self, kind: CallKind, description: fmt::Arguments<'_>) -> Option<Mishap> {
        let fault = self.fault.filter(|_| self.struck.is_none())?;
        let earlier_writes = self.writes;
        if kind == CallKind::Write {
            self.writes += 1;
        }
        let is_reached = match fault.point {
            Point::Write(number) => self.writes == number,
            Point::Call { after_write, number } => {
                if earlier_writes >= after_write {
                    self.since_chosen_write += 1;
                }
                self.since_chosen_write >= number
            }
            Point::Named(start) => description.to_string().starts_with(start),
        };
        if !is_reached || fault.mishap == Mishap::Failure && kind == CallKind::Infallible {
            return None;
        }
        self.struck = Some(description.to_string());
        Some(fault.mishap)
    }
}
