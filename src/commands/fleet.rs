//! `check --batch`: the findings of many nodes, each equal one kept once with the nodes that have it.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::Response;
use crate::finding::{Code, Finding, Place, Severity};

#[derive(Default)]
pub struct Fleet {
    nodes: usize,
    refused: Vec<Arc<str>>,
    /// With the order in which each was first found.
    findings: HashMap<Finding, (usize, Vec<Arc<str>>)>,
}

#[derive(Serialize)]
pub struct FleetResponse {
    pub ok: bool,
    pub node_count: usize,
    pub refused: Vec<Arc<str>>,
    pub findings: Vec<SharedFinding>,
    kubejoin_version: &'static str,
}

#[derive(Serialize)]
pub struct SharedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub nodes: Vec<Arc<str>>,
}

impl Fleet {
    pub fn add(&mut self, name: &str, response: Response) {
        let name = Arc::from(name);
        self.nodes += 1;
        self.refused.extend((!response.ok).then(|| Arc::clone(&name)));
        for finding in response.findings {
            let next = self.findings.len();
            self.findings.entry(finding).or_insert((next, Vec::new())).1.push(Arc::clone(&name));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes == 0
    }

    /// Today's findings come first and then each later release's, with the errors first in each.
    pub fn finish(mut self) -> FleetResponse {
        if self.is_empty() {
            let empty = Finding::new(
                Severity::Error,
                Code::InvalidSyntax,
                &Place::default(),
                "The fleet is empty: standard input has no nodes, so nothing was checked.".into(),
                "Give one JSON object on each line. Look at the command that makes them, and at its filter or --limit.".into(),
            );
            self.findings.insert(empty, (0, Vec::new()));
        }
        let mut findings: Vec<_> = self.findings.into_iter().collect();
        findings.sort_by_cached_key(|(finding, (order, _))| {
            (finding.from_version.clone(), finding.severity, *order)
        });
        FleetResponse {
            ok: self.nodes > 0 && self.refused.is_empty(),
            node_count: self.nodes,
            refused: self.refused,
            findings: findings
                .into_iter()
                .map(|(finding, (_, nodes))| SharedFinding { finding, nodes })
                .collect(),
            kubejoin_version: env!("CARGO_PKG_VERSION"),
        }
    }
}
