//! A running machine's programs and processes, behind a trait that tests replace.

use std::io::{self, ErrorKind};
use std::time::Duration;

use crate::cluster::{Answer, ApiError, Call};
use crate::node::{FileError, Moment, Seen, UNIT_PROPERTIES, UnitState};
use crate::types::Quantity;

/// For a program that only answers a question. A busy machine can take long to start kubeadm.
const ANSWER_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Dropped, it is ended with all that it started.
pub trait Child {
    /// Whether it succeeded, once it has ended.
    fn poll(&mut self) -> io::Result<Option<bool>>;

    /// What it has printed so far, to standard output and to standard error.
    fn output(&self) -> [String; 2];
}

pub trait Host: Sync {
    fn now(&self) -> Moment;

    fn sleep(&self, time: Duration);

    /// The error is `NotFound` if the program is not installed.
    fn spawn(&self, command: &[&str]) -> io::Result<Box<dyn Child + '_>>;

    /// When the process of a service started. Absent if it is not running.
    fn started(&self, service: &str) -> Seen<Moment>;

    /// A path that runs a service's running program, if that is no longer the file at `installed`.
    fn replaced_program(&self, service: &str, installed: &str) -> Option<String>;

    /// The size of the file system that holds a folder, or would hold it.
    fn disk_size(&self, folder: &str) -> Seen<Quantity>;

    /// Whether a health endpoint on this machine answers with success.
    fn answers(&self, url: &str) -> bool;

    /// One call to a server, with any status as an answer.
    fn api(&self, call: &Call<'_>) -> Result<Answer, ApiError>;

    /// The arguments of a service's running process.
    fn arguments(&self, service: &str) -> Option<Vec<String>>;

    /// What a program prints to standard output. If it fails, the error has its last words.
    fn run(&self, command: &[&str], limit: Duration) -> io::Result<String> {
        let (mut child, began, mut pause) = (self.spawn(command)?, self.now(), Duration::from_millis(1));
        loop {
            match child.poll()?.map(|succeeded| (succeeded, child.output())) {
                Some((true, [printed, _])) => return Ok(printed),
                Some((false, printed)) => {
                    let printed = printed.join("\n");
                    let mut lines = printed.lines().rev().filter(|line| !line.trim().is_empty());
                    let last = lines.find(|line| {
                        !line.starts_with("To see the stack trace") && !line.starts_with("See ")
                    });
                    return Err(io::Error::other(
                        last.unwrap_or("it failed").trim_end_matches('.').to_owned(),
                    ));
                }
                None if self.now().since(&began) > limit => {
                    return Err(io::Error::new(
                        ErrorKind::TimedOut,
                        format!("no answer in {} seconds", limit.as_secs()),
                    ));
                }
                None => self.sleep(pause),
            }
            pause = (pause * 9 / 8).min(Duration::from_millis(100));
        }
    }

    /// Absent if the program is not installed.
    fn ask(&self, command: &[&str]) -> Seen<String> {
        let answer = super::unless_missing(self.run(command, ANSWER_TIME_LIMIT));
        answer.map_err(FileError::to("run", &format!("`{}`", command.join(" ")))).into()
    }

    /// Absent where there is no systemctl.
    fn unit(&self, service: &str) -> Seen<UnitState> {
        self.ask(&["systemctl", "show", &format!("--property={UNIT_PROPERTIES}"), service])
            .map(|text| UnitState::parse(&text))
    }
}
