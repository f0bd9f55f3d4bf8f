//! The kubelet's verdict, offline. Each part appends findings, and none changes the `Worker`.

mod cloud_provider;
mod delivery;
mod eviction;
mod formats;
mod gates;
mod images;
mod join;
mod labels;
mod logging;
mod node;
mod node_ip;
mod overrides;
mod paired_settings;
mod reservations;
mod resource_managers;
mod shutdown;
mod side_effects;
mod sysctls;
mod validator;
mod values;

pub use node::named_files;
pub use overrides::{Override, overrides};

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
    delivery::check(worker, report);
    start_up(live, &worker.facts, report);
    join::check(worker, report);
    node::runtime(worker, runtime, report);
    side_effects::check(worker, report);
}

/// The rules that decide whether a kubelet with well-formed settings starts on this node.
pub fn start_up(live: Effective<'_>, facts: &HostFacts, report: &mut Report) {
    let validator = &mut validator::Validator::new(live, report);
    gates::dependencies(validator);
    paired_settings::check(validator);
    images::check(validator);
    shutdown::check(validator);
    reservations::check(validator);
    eviction::check(validator);
    logging::check(validator);
    sysctls::check(validator);
    cloud_provider::check(validator);
    node_ip::check(validator);
    resource_managers::check(validator);
    node::kernel(validator, facts);
}
