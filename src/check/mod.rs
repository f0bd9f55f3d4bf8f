//! The kubelet's verdict, offline. Each part appends findings, and none changes the `Worker`.

mod carriage;
mod formats;
mod gates;
mod join;
mod judge;
mod labels;
mod managers;
mod node;
mod rivals;
mod rules;
mod surprises;
mod values;

pub use node::named_files;
pub use rivals::{Rival, rivals};

use crate::finding::Report;
use crate::host::RuntimeConfig;
use crate::resolve::{Effective, Worker};
use crate::types::HostFacts;

/// `runtime` is what the runtime's own files say, where they could be read.
pub fn worker(worker: &Worker, runtime: Option<&RuntimeConfig>, report: &mut Report) {
    let live = worker.effective();
    gates::names(live, report);
    values::check(live, report);
    labels::check(live, report);
    carriage::check(worker, report);
    start_up(live, &worker.facts, report);
    join::check(worker, report);
    node::runtime(worker, runtime, report);
    surprises::check(worker, report);
}

/// The rules that decide whether a kubelet with well-formed settings starts on this node.
pub fn start_up(live: Effective<'_>, facts: &HostFacts, report: &mut Report) {
    let judge = &mut judge::Judge::new(live, report);
    gates::dependencies(judge);
    rules::check(judge);
    managers::check(judge);
    node::kernel(judge, facts);
}
