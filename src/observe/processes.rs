//! The services that run on the machine, as /proc shows them.

use std::collections::BTreeMap;

use crate::files::{FileError, Seen};
use crate::node::{KUBELET, Moment};
use crate::record::{Record, Restart};
use crate::system::Host;

pub struct Processes {
    pub now: Moment,
    /// When the kubelet started, and each service that the record has a restart for.
    started: BTreeMap<String, Seen<Moment>>,
    pub kubelet_arguments: Option<Vec<String>>,
}

impl Processes {
    pub(super) fn read(host: &dyn Host, record: Option<&Record>) -> Self {
        let due = record.iter().flat_map(|record| &record.restarts).map(|restart| restart.service.as_str());
        let started =
            due.chain([KUBELET]).map(|service| (service.to_owned(), host.started(service))).collect();
        Self { started, kubelet_arguments: host.arguments(KUBELET), now: host.now() }
    }

    /// `None` if it is not running.
    pub fn started(&self, service: &str) -> Result<Option<&Moment>, FileError> {
        self.started.get(service).map_or(Ok(None), |started| started.as_ref().known())
    }

    /// A restart is due until the service is known to have started since.
    pub fn is_due(&self, restart: &Restart) -> bool {
        match (&restart.since, self.started(&restart.service)) {
            (Some(since), Ok(Some(started))) => !since.is_no_later_than(started),
            _ => true,
        }
    }
}
