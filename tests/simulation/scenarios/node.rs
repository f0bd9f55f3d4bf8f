//! Runs a command on a fake machine, and reads its answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use serde_json::Value as Json;

use super::fake_cluster::{kubeconfig};
use super::fake_host::{FakeHost};
use crate::commands::converge::{Converge, on_system};
use crate::commands::{Leave, NodeStatus, Options, Outcome, Response, leave, status};
use crate::execute::{Failure, Silent};
use crate::finding::{Report};
use crate::document::{Document};
use crate::request::{Layers};
use crate::system::{Host, Root, System};

pub const TOKEN: &str = "token: abcdef.0123456789abcdef, controller_address: 192.0.2.1, \
    discovery_token_hash: 52d1d67ff7040c8d3abb1b411e2149bf1149cdb1b931cd9b5a97a10428b7eec6";

pub struct Node {
    folder: tempfile::TempDir,
    pub host: FakeHost,
    pub asked: Converge,
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct Answer {
    pub json: Json,
    pub status: u8,
    pub commands: Vec<String>,
}

pub fn pods(count: impl std::fmt::Display) -> String {
    format!("kubelet_extra_config: {{maxPods: {count}}}")
}

impl Node {
    pub fn bare() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { host: FakeHost::new(folder.path()), folder, asked: Converge::default(), dry_run: false }
    }

    /// Joined with maxPods 50, and healthy for an hour.
    pub fn joined() -> Self {
        let node = Self::bare();
        assert_eq!(node.run(&format!("{TOKEN}, {}", pods(50))).status, 0);
        node.host.sleep(Duration::from_secs(3600));
        node
    }

    /// `request` is the inside of a YAML flow map.
    pub fn run(&self, request: &str) -> Answer {
        let options = Options { dry_run: self.dry_run, ..Options::default() };
        self.answer(request, |system, layers, outcome, report| {
            on_system(system, layers, options, &self.asked, &mut Silent, outcome, report).map(drop)
        })
    }

    pub fn status(&self, request: &str) -> Answer {
        self.answer(request, |system, layers, outcome, report| {
            outcome.status = Some(NodeStatus::default());
            status::on_system(system, layers, self.asked.kubeconfig.as_deref(), outcome, report)
        })
    }

    pub fn leave(&self) -> Answer {
        let asked = Leave {
            kubeconfig: self.asked.kubeconfig.as_deref(),
            drain: self.asked.policy.drain,
            admin_follows: false,
        };
        self.answer("", |system, layers, outcome, report| {
            leave::on_system(system, layers, self.dry_run, &asked, &mut Silent, outcome, report)
        })
    }

    /// Like `joined`, with a name, and so with a cluster that is asked about it.
    pub fn in_cluster(request: &str) -> Self {
        let node = Self::named();
        assert_eq!(node.run(&format!("{TOKEN}, {request}")).status, 0);
        node.host.sleep(Duration::from_secs(3600));
        node
    }

    pub fn named() -> Self {
        let node = Self::bare();
        node.host.write("/etc/hostname", "worker\n");
        node
    }

    pub fn become_admin(&mut self) {
        self.host.write("/admin.conf", &kubeconfig("token: admin"));
        self.asked.kubeconfig = Some(self.host.path("/admin.conf"));
    }

    fn answer(
        &self,
        request: &str,
        work: impl FnOnce(&System, Layers, &mut Outcome, &mut Report) -> Result<(), Failure>,
    ) -> Answer {
        let root = Root::new(Some(self.folder.path())).unwrap();
        let (system, mut report) =
            (System { root, host: Some(Box::new(self.host.clone())) }, Report::default());
        let layers =
            Layers::read(&[Document { name: None, bytes: format!("{{{request}}}").as_bytes() }], &mut report);
        self.host.state().commands.clear();
        let response = Response::of_node(report, |outcome, report| {
            work(&system, layers.unwrap(), outcome, report).map(|()| None)
        });
        let json = serde_json::to_value(&response).unwrap();
        assert!(!json.to_string().contains("0123456789abcdef"), "{json}");
        Answer { json, status: response.exit_status(), commands: self.host.state().commands.clone() }
    }

    /// Whether the run got as far as the point where it is killed.
    pub fn run_killed(&self, request: &str, point: (usize, bool)) -> bool {
        self.host.state().killed_at = Some(point);
        let was_killed = catch_unwind(AssertUnwindSafe(|| self.run(request))).is_err();
        self.host.state().killed_at = None;
        was_killed
    }
}

impl Answer {
    /// `steps` is such as `write-files join:failed`, where no status means done. `finding` is
    /// `severity code: words`, or empty for no error or warning.
    #[track_caller]
    pub fn expect(self, status: u8, steps: &str, finding: &str) -> Self {
        let text = |value: &Json| value.as_str().unwrap().to_owned();
        let step =
            |step: &Json| format!("{}:{}", text(&step["name"]), text(&step["status"])).replace(":done", "");
        let found: Vec<String> = self.json["steps"].as_array().into_iter().flatten().map(step).collect();
        assert_eq!((self.status, found.join(" ")), (status, steps.to_owned()), "{:#}", self.json["findings"]);
        let mut findings = self.json["findings"].as_array().unwrap().iter();
        let is_expected = match finding.split_once(": ") {
            Some((kind, words)) => findings.any(|found| {
                format!("{} {}", text(&found["severity"]), text(&found["code"])) == kind
                    && format!("{} {}", text(&found["message"]), text(&found["help"])).contains(words)
            }),
            None => findings.all(|found| found["severity"] == "note"),
        };
        assert!(is_expected, "expected {finding:?} in {:#}", self.json["findings"]);
        self
    }
}
