//! The steps that wait for the API server, or change something there.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Executor, Failure};
use crate::cluster::pods::{self, Consent};
use crate::cluster::{NodeAccess, NodeObject, Obstacle, WantedNode, discovery};
use crate::finding::Code;
use crate::plan::ClusterWait;
use crate::system::ApiError;

const PAUSE: Duration = Duration::from_secs(2);

fn failed(what: &str, access: &NodeAccess, error: &ApiError) -> Failure {
    Failure::Step(Code::StepFailed, format!("The Node {} cannot be {what}: {error}.", access.name))
}

impl Executor<'_> {
    /// Calls `attempt` until it succeeds, or gives its last failure once the time is up.
    fn repeat<T, E>(
        &mut self,
        limit: Duration,
        mut attempt: impl FnMut() -> Result<T, E>,
    ) -> Result<Result<T, E>, Failure> {
        let host = self.host()?;
        let began = host.now();
        loop {
            match (attempt(), limit.saturating_sub(host.now().since(&began))) {
                (Err(_), left) if !left.is_zero() => {
                    self.progress.tick();
                    host.sleep(PAUSE.min(left));
                }
                (result, _) => return Ok(result),
            }
        }
    }

    pub(super) fn await_cluster(&mut self, wait: &ClusterWait) -> Result<(), Failure> {
        let (host, files) = (self.host()?, &*self.system.disk);
        // An obstacle that waiting does not help with ends the wait too. The next look reports it.
        let attempt = || {
            discovery::discover(host, files, &wait.trust)
                .err()
                .filter(|obstacle| wait.is_for(obstacle))
                .map_or(Ok(()), Err)
        };
        self.repeat(wait.time_limit, attempt)?.map_err(|obstacle| {
            let message = format!(
                "{} That has not changed in {} seconds.",
                obstacle.message,
                wait.time_limit.as_secs()
            );
            Failure::Cluster(Obstacle { message, ..obstacle })
        })
    }

    pub(super) fn sync_node(&self, access: &NodeAccess, wanted: &WantedNode) -> Result<(), Failure> {
        let patch = |node: &NodeObject| node.patch(wanted, &node.changes(wanted).split(access)[0]);
        access.update(self.host()?, patch).map_err(|error| failed("changed", access, &error))
    }

    pub(super) fn delete_node(&self, access: &NodeAccess) -> Result<(), Failure> {
        match access.client(self.host()?).call("DELETE", &access.path(), None) {
            Ok(_) | Err(ApiError::Refused(404, _)) => Ok(()),
            Err(error) => Err(failed("deleted", access, &error)),
        }
    }

    /// A drain that fails has changed no file, so the node goes back into service.
    pub(super) fn drain(
        &mut self,
        access: &NodeAccess,
        consent: Consent,
        limit: Duration,
    ) -> Result<(), Failure> {
        let host = self.host()?;
        access.update(host, NodeObject::cordon).map_err(|error| failed("cordoned", access, &error))?;
        self.evict(access, consent, limit).or_else(|failure| {
            access
                .update(host, NodeObject::uncordon)
                .map_err(|error| failed("drained, nor uncordoned again", access, &error))?;
            Err(failure)
        })
    }

    fn evict(&mut self, access: &NodeAccess, consent: Consent, limit: Duration) -> Result<(), Failure> {
        let host = self.host()?;
        let first = pods::to_evict(host, access).map_err(|error| failed("drained", access, &error))?;
        pods::judge(&first, consent).map_err(Failure::Cluster)?;
        // A pod that tolerates the cordon comes back, and is not evicted again.
        let uids: BTreeSet<&str> = first.iter().map(pods::Pod::uid).collect();
        let attempt = || {
            let mut left = pods::to_evict(host, access).map_err(|error| error.to_string())?;
            left.retain(|pod| uids.contains(pod.uid()));
            let refusals: Vec<_> = left
                .iter()
                .filter(|pod| !pod.is_terminating())
                .filter_map(|pod| pod.evict(host, access).err())
                .collect();
            let why = refusals
                .first()
                .map(|error| format!(" Asked to evict, {error}"))
                .unwrap_or(" They have not ended".into());
            if left.is_empty() {
                Ok(())
            } else {
                Err(format!("it still has {}.{why}", pods::names(left.iter())))
            }
        };
        self.repeat(limit, attempt)?.map_err(|cause| {
            Failure::Step(
                Code::StepFailed,
                format!("The node is not drained after {} seconds: {cause}.", limit.as_secs()),
            )
        })
    }

    pub(super) fn uncordon(&mut self, access: &NodeAccess, limit: Duration) -> Result<(), Failure> {
        let host = self.host()?;
        let attempt = || match access.read(host) {
            Ok(Some(node)) if node.is_ready() => Ok(()),
            Ok(_) => Err("it is not Ready".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        self.repeat(limit, attempt)?.map_err(|cause| {
            Failure::Step(
                Code::StepFailed,
                format!("The Node {} stays cordoned until a later run: {cause}.", access.name),
            )
        })?;
        access.update(host, NodeObject::uncordon).map_err(|error| failed("uncordoned", access, &error))
    }
}
