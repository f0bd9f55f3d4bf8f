//! What the cluster has heard from a kubelet since that started.

use std::time::{Duration, SystemTime};

use serde_json::Value as Json;
use x509_cert::der::DateTime;

use super::NodeObject;

/// A kubelet reports any change of its status within 10 seconds. Some releases report nothing else after a start.
const TIME_TO_REPORT: Duration = Duration::from_secs(15);
/// The start of a process is known only roughly, and the kubelet before it may have written at its last moment.
const MARGIN: Duration = Duration::from_millis(100);
const USUAL_LEASE_SECONDS: u64 = 40;
const PRESSURES: [&str; 3] = ["MemoryPressure", "DiskPressure", "PIDPressure"];

pub struct NodeHealth {
    pub readiness: Readiness,
    /// The Node's own words for why it is not Ready, if it is not.
    reason: Option<String>,
    /// The conditions under which the kubelet evicts pods, and admits none.
    pub pressures: Vec<&'static str>,
}

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    /// What the Node says is from before the kubelet's start, or the kubelet has fallen silent.
    Unheard,
    NotReady,
    LacksNetworkPlugin,
    Ready,
}

impl NodeHealth {
    /// The kubelet dates its reports by its own machine's clock, so that of the cluster does not matter.
    pub fn of(node: &NodeObject, lease: Option<&Json>, started: SystemTime, now: SystemTime) -> Self {
        let ready = node.condition("Ready");
        // A condition's time is cut to whole seconds.
        let has_reported =
            time(&ready["lastHeartbeatTime"]).is_some_and(|at| at + Duration::from_secs(1) > started);
        let mut is_heard = has_reported;
        if let Some(lease) = lease
            && let Some(renewed) = time(&lease["spec"]["renewTime"])
        {
            let seconds = lease["spec"]["leaseDurationSeconds"].as_u64().unwrap_or(USUAL_LEASE_SECONDS);
            let is_held = renewed >= started + MARGIN
                && now.duration_since(renewed).unwrap_or_default().as_secs() <= seconds;
            is_heard = is_held && (has_reported || renewed >= started + TIME_TO_REPORT);
        }
        let message = ready["message"].as_str().unwrap_or("it has no status").trim_end_matches('.');
        // The kubelet puts several causes in brackets.
        let lacks_only_network = message.contains("NetworkPluginNotReady") && !message.starts_with('[');
        let readiness = match (is_heard, node.is_ready()) {
            (false, _) => Readiness::Unheard,
            (true, true) => Readiness::Ready,
            (true, false) if lacks_only_network => Readiness::LacksNetworkPlugin,
            (true, false) => Readiness::NotReady,
        };
        Self {
            readiness,
            reason: if node.is_ready() { None } else { Some(message.to_owned()) },
            pressures: PRESSURES
                .into_iter()
                .filter(|name| node.condition(name)["status"] == "True")
                .collect(),
        }
    }

    /// Why the Node is not Ready, as a sentence.
    pub fn explain(&self, name: &str) -> String {
        let unheard = format!("The cluster does not hear from the kubelet of {name}");
        match (self.readiness, &self.reason) {
            (Readiness::Unheard, Some(reason)) => format!("{unheard}. Its Node says: {reason}."),
            (_, Some(reason)) => format!("The Node {name} is not Ready: {reason}."),
            (_, None) => format!("{unheard}, so it means nothing that the Node says Ready."),
        }
    }
}

/// The API server gives every time in UTC, with or without a fraction of a second.
pub(super) fn time(text: &Json) -> Option<SystemTime> {
    let text = text.as_str()?.strip_suffix('Z')?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let whole = format!("{whole}Z").parse::<DateTime>().ok()?.to_system_time();
    Some(whole + Duration::try_from_secs_f64(format!("0.{fraction}").parse().ok()?).ok()?)
}

#[test]
fn only_what_the_running_kubelet_has_said_counts() {
    use serde_json::json;
    let at = |seconds: &str| json!(format!("2028-01-01T00:{seconds}Z"));
    let network = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady";
    let several = format!("[PLEG is not healthy, {network}]");
    // The kubelet started at 01:00.5, and it is 01:50 now.
    let cases = [
        ("01:00", Some("01:45.1"), "", Readiness::Ready),
        ("01:00", None, "", Readiness::Ready),
        ("00:59", None, "", Readiness::Unheard),
        ("01:00", Some("01:00.400000"), "", Readiness::Unheard),
        ("01:00", Some("01:05"), "", Readiness::Unheard),
        ("00:10", Some("01:12"), "", Readiness::Unheard),
        ("00:10", Some("01:22"), "", Readiness::Ready),
        ("01:02", Some("01:45"), network, Readiness::LacksNetworkPlugin),
        ("01:02", Some("01:45"), &several, Readiness::NotReady),
    ];
    for (reported, renewed, message, expected) in cases {
        let status = if message.is_empty() { "True" } else { "False" };
        let ready =
            json!({"type": "Ready", "status": status, "message": message, "lastHeartbeatTime": at(reported)});
        let node = NodeObject(json!({"status": {"conditions": [ready]}}));
        let lease = renewed.map(|renewed| json!({"spec": {"renewTime": at(renewed)}}));
        let health =
            NodeHealth::of(&node, lease.as_ref(), time(&at("01:00.5")).unwrap(), time(&at("01:50")).unwrap());
        assert_eq!(health.readiness, expected, "{reported} {renewed:?} {message}");
    }
}
