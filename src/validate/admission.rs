//! The pods that a restarted kubelet would fail. It admits them all afresh, and heeds no disruption budget.

use super::drain::{DrainReason, RESTART, Transition};
use super::hardware::left_for_pods;
use crate::catalog::{field, flag};
use crate::cluster::{Pod, pods};
use crate::files::{FileError, Files, paths};
use crate::finding::{Code, Report};
use crate::node::hardware;
use crate::resolve::KnownNode;
use crate::settings::Effective;
use crate::types::Quantity;

pub enum KnownPods<'a> {
    /// Those that have not ended, the oldest first.
    Listed(Vec<&'a Pod>),
    /// The cluster was asked in vain.
    Unlisted,
    /// The command asks no cluster. The kubelet has this many folders of pods.
    AtMost(usize),
}

impl<'a> KnownPods<'a> {
    pub fn of(known: &KnownNode<'a>, running: Effective<'_>) -> Result<Self, FileError> {
        let observed = known.observed;
        if let Some(Ok(pods)) = observed.pods() {
            let mut pods: Vec<&Pod> = pods.iter().filter(|pod| !pod.has_ended()).collect();
            pods.sort_by_key(|pod| pod.metadata("creationTimestamp"));
            return Ok(Self::Listed(pods));
        }
        if observed.cluster.is_some() {
            return Ok(Self::Unlisted);
        }
        let folder = paths::state_file(&running.text(flag::ROOT_DIR), "pods");
        let count = observed.files.list(&folder)?.len();
        // Under `--root` the folder may be a copy of a few files, and says nothing for certain.
        let has_none = count == 0 && observed.processes.is_some();
        Ok(if has_none { Self::Listed(Vec::new()) } else { Self::AtMost(count) })
    }

    pub fn may_have(&self, is_it: impl Fn(&Pod) -> bool) -> bool {
        match self {
            Self::Listed(pods) => pods.iter().any(|pod| !pod.is_terminating() && is_it(pod)),
            _ => true,
        }
    }

    /// The names of such pods. `None` if there are none.
    pub fn names(&self, is_it: impl Fn(&Pod) -> bool) -> Option<String> {
        match self {
            Self::Listed(pods) => names(pods.iter().copied().filter(|pod| is_it(pod))),
            Self::AtMost(0) => None,
            _ => Some("its pods".to_owned()),
        }
    }
}

fn names<'a>(pods: impl Iterator<Item = &'a Pod>) -> Option<String> {
    let names = pods::names(pods.filter(|pod| !pod.is_terminating()));
    if names.is_empty() { None } else { Some(names) }
}

#[derive(Clone, Copy, PartialEq)]
enum Resource {
    Pods,
    Cpu,
    Memory,
    Storage,
}

impl Resource {
    fn name(self) -> &'static str {
        match self {
            Self::Pods => "pods",
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::Storage => "ephemeral-storage",
        }
    }

    /// Those that decide how much of it pods can have.
    fn settings(self) -> &'static [&'static str] {
        match self {
            Self::Pods => &[field::MAX_PODS, field::PODS_PER_CORE],
            Self::Cpu => &[field::KUBE_RESERVED, field::SYSTEM_RESERVED, field::RESERVED_SYSTEM_CPUS],
            Self::Memory | Self::Storage => {
                &[field::KUBE_RESERVED, field::SYSTEM_RESERVED, field::EVICTION_HARD]
            }
        }
    }

    /// In whole millicores or bytes, as the kubelet counts.
    fn units(self, amount: f64) -> f64 {
        (if self == Self::Cpu { amount * 1000.0 } else { amount }).round()
    }

    fn asked_by(self, pod: &Pod) -> f64 {
        if self == Self::Pods { 1.0 } else { self.units(pod.request(self.name())) }
    }

    fn shown(self, units: f64) -> String {
        match self {
            Self::Pods => format!("{units} pods"),
            Self::Cpu => format!("{units}m of cpu"),
            Self::Memory | Self::Storage => format!("{} of {}", Quantity(units).as_memory(), self.name()),
        }
    }

    /// `None` where the machine's size is not known, or the kubelet does not count the resource.
    fn allocatable(self, effective: Effective<'_>, known: &KnownNode<'_>) -> Result<Option<f64>, FileError> {
        let cpus = known.facts.cpus.as_ref().map(|online| online.0.len() as f64);
        let left_of = |capacity, signal| left_for_pods(effective, self.name(), signal, capacity);
        let left = match self {
            Self::Pods => {
                let most = effective.integer(field::MAX_PODS) as f64;
                let by_cores = effective.integer(field::PODS_PER_CORE) as f64 * cpus.unwrap_or(0.0);
                Some(if by_cores > 0.0 { most.min(by_cores) } else { most })
            }
            Self::Cpu => cpus.map(|cpus| cpus - effective.reserved_cpu()),
            Self::Memory => {
                let huge_pages =
                    hardware::huge_pages(&known.observed.files).known()?.map_or(0.0, |pages| pages.0);
                known.facts.memory.map(|memory| left_of(memory, "memory.available") - huge_pages)
            }
            Self::Storage if effective.boolean(field::LOCAL_STORAGE_CAPACITY_ISOLATION) == Some(false) => {
                None
            }
            Self::Storage => {
                let folder = paths::state_file(&effective.text(flag::ROOT_DIR), "");
                let disk = known.observed.disk_usage(&folder).known()?;
                disk.map(|disk| left_of(Quantity(disk.bytes.capacity), "nodefs.available"))
            }
        };
        Ok(left.map(|left| self.units(left.max(0.0))))
    }

    /// The kubelet admits the oldest first, and one that it fails takes no room.
    fn misfits<'a>(self, pods: impl Iterator<Item = &'a Pod>, mut room: f64) -> Option<String> {
        let mut misfits = Vec::new();
        for pod in pods {
            if self.asked_by(pod) > room {
                misfits.push(pod);
            } else {
                room -= self.asked_by(pod);
            }
        }
        names(misfits.into_iter())
    }
}

pub struct Admission<'a> {
    pub transition: Transition<'a>,
    pub known: &'a KnownNode<'a>,
    pub pods: &'a KnownPods<'a>,
}

impl Admission<'_> {
    /// What a drain would not mend goes to `report`.
    pub fn reasons(&self, report: &mut Report) -> Result<Vec<DrainReason>, FileError> {
        let mut reasons = Vec::new();
        for resource in [Resource::Pods, Resource::Cpu, Resource::Memory, Resource::Storage] {
            reasons.extend(self.of_resource(resource, report)?);
        }
        reasons.extend(self.of_sysctls());
        reasons.extend(self.of_labels());
        Ok(reasons)
    }

    /// A kubelet can keep pods through one restart that it fails at the next, so they must fit even if nothing
    /// changes. One that is down is started all the same, since its pods are no better off without it.
    fn is_kubelet_up(&self) -> bool {
        self.known.observed.service().is_some_and(|service| service.is_up)
    }

    fn of_resource(&self, resource: Resource, report: &mut Report) -> Result<Option<DrainReason>, FileError> {
        let transition = &self.transition;
        let Some(room) = resource.allocatable(transition.after, self.known)? else { return Ok(None) };
        let falls = resource.allocatable(transition.before, self.known)?.is_none_or(|earlier| room < earlier);
        let settings = resource.settings();
        let setting = settings.iter().find(|name| transition.changed(name).is_some()).unwrap_or(&settings[0]);
        let leaves = format!("{setting} leaves room for {}", resource.shown(room));
        let message = match self.pods {
            KnownPods::Listed(pods) if falls || self.is_kubelet_up() => {
                let staying = pods.iter().copied().filter(|pod| !pod.is_drained());
                if falls && let Some(names) = resource.misfits(staying, room) {
                    let message = format!(
                        "{leaves}. That is too little even for the pods that a drain leaves: {names} would fail."
                    );
                    let help = "Leave more room, or first take those DaemonSets or static pods off the node.";
                    report
                        .error(Code::ExceedsMachine, &transition.after.place(setting), message, help)
                        .about(setting);
                    return Ok(None);
                }
                let asked = resource.shown(pods.iter().map(|pod| resource.asked_by(pod)).sum());
                match resource.misfits(pods.iter().copied(), room) {
                    Some(names) => format!(
                        "{leaves}, and the node needs {asked}. A restarted kubelet would fail {names}."
                    ),
                    None if falls && resource == Resource::Memory => {
                        return self.of_memory_in_use(setting, room);
                    }
                    None => return Ok(None),
                }
            }
            KnownPods::Unlisted if falls => {
                format!(
                    "{leaves}, which is less than before. The cluster does not list the node's pods, so they may not fit."
                )
            }
            KnownPods::AtMost(count) if resource == Resource::Pods && *count as f64 <= room => {
                return Ok(None);
            }
            KnownPods::AtMost(1..) if falls => {
                format!(
                    "{leaves}, which is less than before. Only `converge` can ask the cluster whether the node's pods fit."
                )
            }
            _ => return Ok(None),
        };
        Ok(Some(transition.reason_saying(setting, message, RESTART)))
    }

    /// Pods can use more than they request, and the kubelet evicts them down to what is allocatable.
    fn of_memory_in_use(&self, setting: &'static str, room: f64) -> Result<Option<DrainReason>, FileError> {
        let is_enforced =
            self.transition.after.list(field::ENFORCE_NODE_ALLOCATABLE).iter().any(|what| what == "pods");
        let used = hardware::working_set_of_pods(&self.known.observed.files)?.unwrap_or(0.0);
        match self.pods.names(|_| true) {
            Some(names) if is_enforced && used > room => {
                let message = format!(
                    "{setting} leaves room for {}, and the pods use {} now. The kubelet would evict some of {names}.",
                    Resource::Memory.shown(room),
                    Quantity(used).as_memory()
                );
                Ok(Some(self.transition.reason_saying(setting, message, RESTART)))
            }
            _ => Ok(None),
        }
    }

    fn of_sysctls(&self) -> Option<DrainReason> {
        const SETTING: &str = field::ALLOWED_UNSAFE_SYSCTLS;
        let allows = |patterns: &[String], sysctl: &str| {
            patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
                Some(start) => sysctl.starts_with(start),
                None => sysctl == pattern,
            })
        };
        let before = self.transition.before.list(SETTING);
        let after = self.transition.after.list(SETTING);
        if before.iter().all(|pattern| allows(&after, pattern)) {
            return None;
        }
        let names = self
            .pods
            .names(|pod| pod.sysctls().any(|name| allows(&before, name) && !allows(&after, name)))?;
        let message = format!("{SETTING} allows fewer sysctls, so a restarted kubelet would fail {names}.");
        Some(self.transition.reason_saying(SETTING, message, RESTART))
    }

    fn of_labels(&self) -> Option<DrainReason> {
        if !matches!(self.pods, KnownPods::Listed(_)) || !self.is_kubelet_up() {
            return None;
        }
        let labels = self.known.observed.node_object()?.labels();
        let names = self.pods.names(|pod| pod.is_drained() && !pod.accepts(&labels))?;
        let message = format!(
            "The Node no longer has the labels that {names} ask for, so a restarted kubelet would fail them."
        );
        Some(DrainReason::new("node", message, RESTART))
    }
}
