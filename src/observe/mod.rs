//! The only reader of the node. It looks once, and every later stage works from the `Observed` value.

mod cluster;
mod facts;
mod live_kubelet;
mod machine;
mod membership;
mod named_files;
mod reader;
mod service;
mod versions;

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

pub use cluster::{Cluster, Inquiry};
pub use live_kubelet::LiveKubelet;
pub use named_files::HOST_NAME_FILES;
pub use service::KubeletService;
pub use versions::Versions;

use crate::catalog::Release;
use crate::cluster::Obstacle;
use crate::document::Value;
use crate::files::paths::{CONFIG_FILE, RECORD, RECORD_FOLDER};
use crate::files::{FileError, Files, Seen, Snapshot};
use crate::node::{JoinState, KUBELET, Kubelet, Moment};
use crate::record::{Record, Restart, Unusable};
use crate::request::Request;
use crate::runtime::RuntimeFiles;
use crate::settings::Base;
use crate::system::System;
use crate::types::{HostFacts, Quantity};

pub struct Observed {
    /// What the request's `host_facts` give, and for the rest what was found.
    pub facts: HostFacts,
    /// Why some facts are missing.
    pub unread: Vec<FileError>,
    pub versions: Versions,
    pub join: JoinState,
    pub kubelet: Result<Kubelet, FileError>,
    pub record: Seen<Result<Record, Unusable>>,
    /// `None` under `--root`.
    pub running: Option<Running>,
    /// `None` where it was not asked.
    pub cluster: Option<Result<Cluster, Obstacle>>,
    pub time: SystemTime,
    /// The size of the file system under each folder that could be the kubelet's `--root-dir`.
    pub disks: BTreeMap<String, Seen<Quantity>>,
    /// Every file that was looked at, and each that the request could change.
    pub files: Snapshot,
}

/// What only a running machine has.
pub struct Running {
    pub now: Moment,
    /// When the kubelet started, and each service that the record has a restart for.
    pub started: BTreeMap<String, Seen<Moment>>,
}

impl Observed {
    /// The request says only where to look. To change the node afterwards, hold the lock first.
    pub fn read(system: &System, request: &Request) -> Self {
        Self::look(system, request, None)
    }

    /// Also asks the API server, except under `--root`.
    pub fn with_cluster(system: &System, request: &Request, inquiry: Inquiry<'_>) -> Self {
        Self::look(system, request, Some(inquiry))
    }

    /// The options of the last request that was applied, if the record has them.
    pub fn last_request(system: &System) -> Result<Option<serde_json::Value>, FileError> {
        Ok(system.disk.bytes(RECORD).known()?.and_then(|bytes| Record::parse(&bytes).ok()?.owned.request))
    }

    fn look(system: &System, request: &Request, inquiry: Option<Inquiry<'_>>) -> Self {
        let (files, host) = (reader::Reader::new(&*system.disk), system.host.as_deref());
        let versions = Versions::read(&files, host, &request.host_facts);
        let join = membership::read(&files, request);
        let kubelet = Kubelet::read(&files);
        let runtimes = RuntimeFiles { files: &files, is_live: host.is_some(), versions: &versions.runtimes };
        let (facts, unread) = facts::read(request, &runtimes, &versions, &join, kubelet.as_ref().ok(), host);
        let record = files.bytes(RECORD).map(|bytes| Record::parse(&bytes));
        let usable = match &record {
            Seen::Present(Ok(record)) => Some(record),
            _ => None,
        };
        files.metadata(RECORD_FOLDER);
        runtimes.read_all();
        let cluster = host.zip(inquiry).and_then(|(host, inquiry)| {
            cluster::Asker {
                host,
                files: &files,
                request,
                facts: &facts,
                join: &join,
                kubelet: kubelet.as_ref().ok(),
            }
            .ask(inquiry)
        });
        let cluster_config = cluster.iter().flatten().find_map(|cluster| cluster.kubelet_config.as_ref());
        let settings = named_files::read(&files, request, &facts, usable, cluster_config);
        let disks = machine::read(&files, &settings, facts.cgroup_version, host);
        let running = host.map(|host| {
            let due =
                usable.iter().flat_map(|record| &record.restarts).map(|restart| restart.service.as_str());
            let started = due.chain([KUBELET]).map(|service| (service.to_owned(), host.started(service)));
            Running { now: host.now(), started: started.collect() }
        });
        let files = files.into_snapshot();
        Self {
            facts,
            unread,
            versions,
            join,
            kubelet,
            record,
            running,
            cluster,
            time: host.map_or_else(SystemTime::now, |host| host.time()),
            disks,
            files,
        }
    }

    /// `None` unless the cluster was asked and has answered.
    pub fn asked_cluster(&self) -> Option<&Cluster> {
        self.cluster.as_ref()?.as_ref().ok()
    }

    pub fn cluster_config(&self) -> Option<&Value> {
        self.asked_cluster()?.kubelet_config.as_ref()
    }

    pub fn node_name(&self) -> Option<String> {
        self.asked_cluster().map(|cluster| cluster.access.name.clone()).or_else(|| self.join.certified_name())
    }

    pub fn kubelet(&self) -> Result<&Kubelet, FileError> {
        self.kubelet.as_ref().map_err(FileError::clone)
    }

    /// `None` if there is none, or none that can be used.
    pub fn record(&self) -> Result<Option<&Record>, FileError> {
        Ok(self.record.as_ref().known()?.and_then(|record| record.as_ref().ok()))
    }

    /// Whether a service has yet to start with files that an earlier run wrote.
    pub fn has_restart_due(&self) -> Result<bool, FileError> {
        let Some((running, record)) = self.running.as_ref().zip(self.record()?) else { return Ok(false) };
        Ok(record.unfinished || record.restarts.iter().any(|restart| running.is_due(restart)))
    }

    /// The kubelet's release, or where that is unknown the newest.
    pub fn release(&self) -> Release {
        self.facts.kubelet_version.map_or(Release::NEWEST, |version| version.release)
    }

    /// Where a kubelet that is started with the node's files answers health checks.
    pub fn health_url(&self) -> Option<String> {
        Base::of_kubelet(self.kubelet.as_ref().ok()?, self.release()).effective(self.release()).health_url()
    }

    /// The node as it will be once a failed join has been cleaned up.
    pub fn into_not_joined(mut self) -> Self {
        self.facts.joined = Some(false);
        self
    }

    pub fn runtimes(&self) -> RuntimeFiles<'_> {
        RuntimeFiles {
            files: &self.files,
            is_live: self.running.is_some(),
            versions: &self.versions.runtimes,
        }
    }

    /// How long ago kubeadm wrote the kubelet's config, if it has done so since a refresh became due.
    pub fn refreshed(&self) -> Result<Option<Duration>, FileError> {
        let Some(written) = self.record()?.and_then(|record| record.config_modified) else { return Ok(None) };
        Ok(match self.files.metadata(CONFIG_FILE).known()? {
            Some(file) if file.modified_parts() == written => None,
            Some(file) => Some(self.time.duration_since(file.modified).unwrap_or_default()),
            None => Some(Duration::ZERO),
        })
    }
}

impl Running {
    /// Whether the service is known to be running, and to have started at or after `moment`.
    pub fn has_started_since(&self, service: &str, moment: &Moment) -> bool {
        self.uptime_since(service, moment).is_some()
    }

    /// How long a service has been running, if it started at or after `moment`.
    pub fn uptime_since(&self, service: &str, moment: &Moment) -> Option<Duration> {
        match self.started.get(service) {
            Some(Seen::Present(started)) if moment.is_no_later_than(started) => Some(self.now.since(started)),
            _ => None,
        }
    }

    pub fn is_due(&self, restart: &Restart) -> bool {
        restart.since.as_ref().is_none_or(|since| !self.has_started_since(&restart.service, since))
    }
}
