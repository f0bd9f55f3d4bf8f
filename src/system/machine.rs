//! The machine that kubejoin runs on.

use super::{Host, processes, programs};
use crate::node::{Moment, Seen};

pub struct Machine;

impl Host for Machine {
    fn now(&self) -> Moment {
        processes::now()
    }

    fn output(&self, program: &str, arguments: &[&str]) -> Seen<String> {
        programs::output(program, arguments)
    }

    fn started(&self, service: &str) -> Seen<Moment> {
        processes::started(service)
    }
}
