//! One pod, as a drain and the kubelet's admission see it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value as Json;

use crate::settings::amount;
use crate::types::Taint;

#[derive(Clone)]
pub struct Pod(pub Json);

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Pod {
    pub fn metadata(&self, name: &str) -> &str {
        self.0["metadata"][name].as_str().unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self.metadata("uid")
    }

    pub fn is_terminating(&self) -> bool {
        !self.metadata("deletionTimestamp").is_empty()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.0["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
    }

    pub fn grace_period(&self) -> Duration {
        Duration::from_secs(self.0["spec"]["terminationGracePeriodSeconds"].as_u64().unwrap_or(30))
    }

    pub fn controller(&self) -> Option<&Json> {
        items(&self.0["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true)
    }

    /// A drain leaves the mirrors of static pods, and the pods of Kubernetes' own kind of DaemonSet.
    pub fn is_drained(&self) -> bool {
        let is_daemon = self
            .controller()
            .is_some_and(|owner| owner["kind"] == "DaemonSet" && owner["apiVersion"] == "apps/v1");
        let is_mirror = !self.0["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_null();
        !is_mirror && (!is_daemon || self.has_ended())
    }

    pub fn has_local_data(&self) -> bool {
        items(&self.0["spec"]["volumes"]).iter().any(|volume| volume["emptyDir"].is_object())
    }

    pub fn has_user_namespace(&self) -> bool {
        self.0["spec"]["hostUsers"] == false
    }

    pub fn sysctls(&self) -> impl Iterator<Item = &str> {
        items(&self.0["spec"]["securityContext"]["sysctls"])
            .iter()
            .filter_map(|sysctl| sysctl["name"].as_str())
    }

    /// What the kubelet sets aside for it. Init containers run one at a time, beside the sidecars before them.
    pub fn request(&self, resource: &str) -> f64 {
        let spec = &self.0["spec"];
        let of = |part: &Json| amount(&part["resources"]["requests"][resource]);
        let overhead = amount(&spec["overhead"][resource]);
        if !spec["resources"]["requests"][resource].is_null() {
            return of(spec) + overhead;
        }
        let mut sidecars = 0.0;
        let mut most: f64 = 0.0;
        for container in items(&spec["initContainers"]) {
            most = most.max(sidecars + of(container));
            if container["restartPolicy"] == "Always" {
                sidecars += of(container);
            }
        }
        most.max(sidecars + items(&spec["containers"]).iter().map(of).sum::<f64>()) + overhead
    }

    /// Whether its node selector and its required node affinity accept a Node with these labels.
    pub fn accepts(&self, labels: &BTreeMap<String, String>) -> bool {
        let spec = &self.0["spec"];
        let mut selector = spec["nodeSelector"].as_object().into_iter().flatten();
        let is_selected = selector.all(|(key, value)| labels.get(key).is_some_and(|found| value == found));
        let required = &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let terms = items(&required["nodeSelectorTerms"]);
        let holds = |term: &Json| items(&term["matchExpressions"]).iter().all(|rule| matches(rule, labels));
        is_selected && (terms.is_empty() || terms.iter().any(holds))
    }

    /// Whether it may stay on a Node with this taint for good.
    pub fn tolerates(&self, taint: &Taint) -> bool {
        items(&self.0["spec"]["tolerations"]).iter().any(|toleration| {
            let part = |name: &str| toleration[name].as_str().unwrap_or_default();
            ["", &taint.key].contains(&part("key"))
                && ["", &taint.effect].contains(&part("effect"))
                && (part("operator") == "Exists" || part("value") == taint.value)
                && toleration["tolerationSeconds"].is_null()
        })
    }
}

fn matches(rule: &Json, labels: &BTreeMap<String, String>) -> bool {
    let found = rule["key"].as_str().and_then(|key| labels.get(key));
    let is_listed = found.is_some_and(|found| items(&rule["values"]).iter().any(|value| value == found));
    let number = found.and_then(|found| found.parse::<i64>().ok());
    let bound = rule["values"][0].as_str().and_then(|bound| bound.parse::<i64>().ok());
    match rule["operator"].as_str().unwrap_or_default() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => found.is_some(),
        "DoesNotExist" => found.is_none(),
        "Gt" => number.zip(bound).is_some_and(|(number, bound)| number > bound),
        "Lt" => number.zip(bound).is_some_and(|(number, bound)| number < bound),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_request_counts_init_containers_sidecars_and_overhead() {
        let cpu = |count: &str| json!({"resources": {"requests": {"cpu": count}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "1"}}});
        let cases = [
            (json!({"containers": [cpu("1"), cpu("500m"), {}]}), 1.5),
            (json!({"containers": [cpu("1")], "initContainers": [cpu("3"), cpu("2")]}), 3.0),
            (json!({"containers": [cpu("1")], "initContainers": [sidecar]}), 2.0),
            (json!({"containers": [cpu("1")], "initContainers": [sidecar, cpu("3")]}), 4.0),
            (json!({"containers": [cpu("1")], "initContainers": [cpu("3"), sidecar]}), 3.0),
            (json!({"containers": [cpu("1")], "overhead": {"cpu": "250m"}}), 1.25),
            (json!({"containers": [cpu("1")], "resources": {"requests": {"cpu": "2"}}}), 2.0),
        ];
        for (spec, expected) in cases {
            assert_eq!(Pod(json!({"spec": spec})).request("cpu"), expected, "{spec}");
        }
    }

    #[test]
    fn an_affinity_needs_every_rule_of_one_term() {
        let labels =
            BTreeMap::from([("pool".to_owned(), "a".to_owned()), ("size".to_owned(), "4".to_owned())]);
        let rule = |key: &str, operator: &str, value: &str| json!({"key": key, "operator": operator, "values": [value]});
        let cases = [
            (vec![vec![rule("pool", "In", "a"), rule("size", "Gt", "3")]], true),
            (vec![vec![rule("pool", "In", "a"), rule("size", "Lt", "3")]], false),
            (vec![vec![rule("pool", "NotIn", "a")], vec![rule("gpu", "DoesNotExist", "")]], true),
            (vec![vec![rule("gpu", "Exists", "")]], false),
        ];
        for (terms, expected) in cases {
            let terms: Vec<Json> = terms.iter().map(|rules| json!({"matchExpressions": rules})).collect();
            let required =
                json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}});
            let pod = Pod(json!({"spec": {"affinity": {"nodeAffinity": required}}}));
            assert_eq!(pod.accepts(&labels), expected, "{required}");
        }
    }
}
