//! What `converge` and `leave` find out before they drain.

use crate::cluster::{Obstacle, pods};
use crate::finding::{Report, Severity};
use crate::observe::Observed;
use crate::plan::{DrainPolicy, Step};
use crate::system::Host;

/// `None` if there is no Node to drain, or if it cannot be drained, which `report` then says.
pub fn step(
    observed: &Observed,
    host: &dyn Host,
    policy: DrainPolicy,
    other_way: &str,
    report: &mut Report,
) -> Option<Step> {
    let planned = || {
        let Some(cluster) =
            observed.cluster.as_ref().map(Result::as_ref).transpose().map_err(Obstacle::clone)?
        else {
            return Ok(None);
        };
        let failed = |error: &_| Obstacle::of_call(&cluster.access.connection, error);
        if cluster.node.as_ref().map_err(failed)?.is_none() {
            return Ok(None);
        }
        let pods = pods::to_evict(host, &cluster.access).map_err(|error| failed(&error))?;
        pods::judge(&pods, policy.consent)?;
        Ok::<_, Obstacle>(Some(Step::Drain { access: cluster.access.clone(), policy, pods: pods.len() }))
    };
    planned().unwrap_or_else(|obstacle| {
        let finding = report.add(obstacle.finding(Severity::Error)).never_allow();
        finding.message.insert_str(0, "The node cannot be drained. ");
        finding.help.push_str(other_way);
        None
    })
}
