//! Tests of the program as its users run it. tests/real holds those that need real Kubernetes.

mod ansible;
mod batch;
mod converge;
mod findings;
mod first_apply;
mod import;
mod input;
mod node;
mod node_findings;
mod properties;
mod reference;
mod rendering;
mod runtimes;
mod support;
mod templates;
