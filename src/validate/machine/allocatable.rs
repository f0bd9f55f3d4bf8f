//! What is left for pods.

use crate::catalog::{field, flag};
use crate::files::paths::KUBELET_FOLDER;
use crate::files::{FileError, Seen};
use crate::finding::{Code, Report, Stops};
use crate::node::hardware;
use crate::observe::Observed;
use crate::render::Allocatable;
use crate::resolve::Worker;
use crate::types::Quantity;
use crate::validate::hardware::{capacity, left_for_pods};
use crate::validate::validator::Validator;

impl Allocatable {
    /// Huge pages are known only on the machine itself.
    pub fn of(worker: &Worker, observed: Option<&Observed>) -> Option<Self> {
        let effective = worker.effective();
        let facts = &worker.facts;
        let cpus = facts.cpus.as_ref()?.0.len() as f64;
        let memory = facts.memory?;
        let huge_pages = match observed.map(|observed| hardware::huge_pages(&observed.files)) {
            Some(Seen::Present(amount)) => amount.0,
            _ => 0.0,
        };
        let left = left_for_pods(effective, "memory", "memory.available", memory) - huge_pages;
        Some(Self {
            cpu: Quantity((cpus - effective.reserved_cpu()).max(0.0)).as_cpu(),
            memory: Quantity(left.max(0.0).floor()),
        })
    }
}

pub fn check(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let effective = worker.effective();
    let huge_pages = hardware::huge_pages(&observed.files).known()?.filter(|amount| amount.0 > 0.0);
    if let Some((huge_pages, memory)) = huge_pages.zip(worker.facts.memory)
        && Allocatable::of(worker, Some(observed)).is_some_and(|left| left.memory.0 == 0.0)
    {
        let message = format!(
            "Of the machine's {}, {} are huge pages, and the reservations take all the rest, so no pod fits.",
            memory.as_memory(),
            huge_pages.as_memory()
        );
        let at = effective.place(if effective.is_given(field::KUBE_RESERVED) {
            field::KUBE_RESERVED
        } else {
            field::SYSTEM_RESERVED
        });
        report
            .warn(Code::ExceedsMachine, &at, message, "Reserve less memory, or set aside fewer huge pages.")
            .stops(Stops::Pods)
            .caused_by(&[field::KUBE_RESERVED, field::SYSTEM_RESERVED, field::EVICTION_HARD]);
    }
    let folder = Some(effective.text(flag::ROOT_DIR))
        .filter(|folder| !folder.is_empty())
        .unwrap_or(KUBELET_FOLDER.into());
    let disk = observed.disk_usage(&folder).known()?.map(|disk| Quantity(disk.bytes.capacity));
    if let Some(size) =
        disk.filter(|_| effective.boolean(field::LOCAL_STORAGE_CAPACITY_ISOLATION) != Some(false))
    {
        capacity(&mut Validator::new(effective, report), ("ephemeral-storage", "nodefs.available"), size);
    }
    Ok(())
}
