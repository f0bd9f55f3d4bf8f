//! Tests of the program as its users run it. tests/real holds those that need real Kubernetes.

mod advised_commands;
mod ansible;
mod batch;
mod changes;
mod closed_pipes;
mod concurrent_runs;
mod diffs;
mod findings;
mod first_apply;
mod import;
mod input;
mod model;
mod node;
mod node_cases;
mod node_findings;
mod properties;
mod reference;
mod released_records;
mod releases;
mod rendering;
mod runtimes;
mod stock;
mod support;
mod templates;
mod upgrades;
