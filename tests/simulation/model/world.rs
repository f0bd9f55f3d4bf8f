//! All the state of the model, and the passing of time.

use std::fmt;
use std::time::{Duration, SystemTime};

use super::Cluster;
use super::containerd::Images;
use super::file_system::FileSystem;
use super::kubeadm::Quirks;
use super::kubelet::PodSettings;
use super::machine::Trace;
use super::systemd::{Service, Unit};

/// The first day of 2028, when the certificates of the tests are valid.
const FIRST_BOOT: Duration = Duration::from_secs(1_830_297_600);

/// Of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Version {
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    pub const fn of(minor: u32) -> Self {
        Self { minor, patch: 3 }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v1.{}.{}", self.minor, self.patch)
    }
}

/// Each time in it counts from the first boot.
#[derive(Clone)]
pub struct World {
    pub files: FileSystem,
    pub boots: u32,
    pub booted: Duration,
    /// The packages of kubeadm and the kubelet.
    pub installed: Version,
    pub kubeadm: Quirks,
    pub kubelet: Unit,
    pub containerd: Unit,
    pub images: Images,
    pub units_loaded: Duration,
    /// What the node's containers were made with. `None` if it has none.
    pub pod_settings: Option<PodSettings>,
    pub cluster: Cluster,
    pub trace: Trace,
}

pub fn wall_clock(time: Duration) -> SystemTime {
    SystemTime::UNIX_EPOCH + FIRST_BOOT + time
}

impl World {
    pub fn now(&self) -> Duration {
        self.files.now
    }

    pub fn wait(&mut self, seconds: u64) {
        self.pass(Duration::from_secs(seconds));
    }

    /// Meanwhile processes work and die, and systemd starts them again.
    pub fn pass(&mut self, time: Duration) {
        let end = self.now() + time;
        let mut has_changed = time >= Duration::from_millis(1);
        while let Some((time, service)) = self.next_event().filter(|(time, _)| *time <= end) {
            self.files.now = time;
            self.let_kubelet_work();
            self.supervise(service);
            has_changed = true;
        }
        self.files.now = end;
        if has_changed {
            self.let_kubelet_work();
            self.cluster.notice_silence(end);
        }
    }

    fn next_event(&self) -> Option<(Duration, Service)> {
        Service::ALL.into_iter().filter_map(|service| Some((self.unit(service).next_event()?, service))).min()
    }

    pub fn reboot(&mut self) {
        for service in Service::ALL {
            self.stop(service);
        }
        self.wait(20);
        self.boots += 1;
        self.booted = self.now();
        self.wait(5);
        self.boot();
    }

    pub fn boot(&mut self) {
        self.pod_settings = None;
        self.units_loaded = self.now();
        self.boot_kernel();
        for service in Service::ALL {
            if self.unit(service).is_enabled && !self.unit(service).is_masked {
                self.start(service);
            }
        }
    }

    /// A copy of the node, just after a reboot.
    pub fn rebooted(&self) -> Self {
        let mut copy = self.clone();
        copy.reboot();
        copy
    }

    pub fn would_survive_reboot(&self) -> bool {
        self.rebooted().kubelet.healthy().is_some()
    }
}
