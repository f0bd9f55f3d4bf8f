//! Runs kubejoin on the model, and notes what the run did.

use std::cell::{Cell, RefCell, RefMut};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::time::Duration;
use std::{fmt, io};

use kubejoin::simulation::{System, run_module};
use serde_json::Value as Json;

use super::World;
use super::fault::{CallKind, Calls, Fault, Mishap};

const CALL_TIME: Duration = Duration::from_micros(20);
/// A run that takes longer is taken to hang.
const LONGEST_RUN: Duration = Duration::from_secs(4 * 3600);

struct Killed;

/// Every copy is the same machine.
#[derive(Clone)]
pub struct Machine(Rc<Shared>);

struct Shared {
    world: RefCell<World>,
    calls: RefCell<Calls>,
    is_killed: Cell<bool>,
    run_began: Cell<Duration>,
}

/// What a run has done, as the model saw it.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Each change to a file, a service or the cluster.
    pub changes: Vec<String>,
    /// The commands among them, without their flags.
    pub commands: Vec<String>,
    pub journal: Vec<String>,
    /// The settings that a restart has changed under running pods, which do not survive that.
    pub disruptions: Vec<String>,
    /// The pods that a starting kubelet has not admitted.
    pub failed_pods: Vec<String>,
}

#[derive(Debug)]
pub struct Run {
    /// `None` if the run was killed.
    pub status: Option<u8>,
    pub json: Json,
    pub trace: Trace,
    /// The call at which the fault struck.
    pub struck: Option<String>,
    pub took: Duration,
}

impl Machine {
    pub fn new(world: World) -> Self {
        Self(Rc::new(Shared {
            world: RefCell::new(world),
            calls: RefCell::default(),
            is_killed: Cell::new(false),
            run_began: Cell::default(),
        }))
    }

    pub fn world(&self) -> RefMut<'_, World> {
        self.0.world.borrow_mut()
    }

    /// `arguments` are those of a task of the Ansible module.
    pub fn run(&self, arguments: &Json, fault: Option<Fault>) -> Run {
        self.world().trace = Trace::default();
        self.0.calls.replace(Calls::with(fault));
        self.0.run_began.set(self.world().now());
        let system = System { disk: Rc::new(self.clone()), host: Some(Rc::new(self.clone())) };
        let (status, json) = match catch_unwind(AssertUnwindSafe(|| run_module(&system, arguments).unwrap()))
        {
            Ok((status, json)) => (Some(status), json),
            Err(cause) if cause.is::<Killed>() => (None, Json::Null),
            Err(cause) => resume_unwind(cause),
        };
        self.0.is_killed.set(false);
        let mut world = self.world();
        Run {
            status,
            json,
            trace: std::mem::take(&mut world.trace),
            struck: self.0.calls.take().struck,
            took: world.now() - self.0.run_began.get(),
        }
    }

    /// Destructors still run as a kill unwinds, and a real one would not let them act.
    pub(super) fn is_killed(&self) -> bool {
        self.0.is_killed.get()
    }

    /// Every call that kubejoin makes passes through here.
    pub(super) fn call<T>(
        &self,
        kind: CallKind,
        description: fmt::Arguments<'_>,
        effect: impl FnOnce(&mut World) -> T,
    ) -> io::Result<T> {
        if self.is_killed() {
            return Ok(effect(&mut self.world().clone()));
        }
        self.world().pass(CALL_TIME);
        assert!(self.world().now() - self.0.run_began.get() < LONGEST_RUN, "the run does not end");
        let mishap = self.0.calls.borrow_mut().count(kind, description);
        match mishap {
            None => Ok(effect(&mut self.world())),
            Some(Mishap::Failure) => Err(io::Error::other("Input/output error")),
            Some(Mishap::KillBefore) => self.kill(),
            Some(Mishap::KillAfter) => {
                effect(&mut self.world());
                self.kill()
            }
        }
    }

    pub(super) fn infallible<T>(&self, description: &str, effect: impl FnOnce(&mut World) -> T) -> T {
        self.call(CallKind::Infallible, format_args!("{description}"), effect).unwrap()
    }

    fn kill(&self) -> ! {
        self.0.is_killed.set(true);
        resume_unwind(Box::new(Killed))
    }
}

impl Run {
    pub fn is_in_sync(&self) -> bool {
        self.json["in_sync"] == true
    }

    pub fn has_error(&self, code: &str) -> bool {
        self.errors().any(|found| found == code)
    }

    /// The code of each error.
    pub fn errors(&self) -> impl Iterator<Item = &str> {
        let findings = self.json["findings"].as_array().into_iter().flatten();
        findings.filter(|finding| finding["severity"] == "error").map(|error| error["code"].as_str().unwrap())
    }

    /// Such as `write-files join:failed`, where no status means done.
    pub fn steps(&self) -> String {
        let steps = self.json["steps"].as_array().into_iter().flatten();
        let steps = steps
            .map(|step| format!("{}:{}", step["name"].as_str().unwrap(), step["status"].as_str().unwrap()));
        steps.collect::<Vec<_>>().join(" ").replace(":done", "")
    }
}
