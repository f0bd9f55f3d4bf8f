//! What the CPU and memory managers demand, late in the kubelet's start-up.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::formats::go_boolean;
use super::judge::Judge;
use crate::resolve::text_of;
use crate::types::Quantity;

const EXCLUSIVE_OPTIONS: [[&str; 2]; 4] = [
    ["full-pcpus-only", "distribute-cpus-across-cores"],
    ["distribute-cpus-across-numa", "distribute-cpus-across-cores"],
    ["prefer-align-cpus-by-uncorecache", "distribute-cpus-across-cores"],
    ["prefer-align-cpus-by-uncorecache", "distribute-cpus-across-numa"],
];

pub fn check(judge: &mut Judge<'_>) {
    judge.apply(&[
        (&["cpuManagerPolicy", "cpuManagerPolicyOptions"], cpu),
        (&["memoryManagerPolicy", "reservedMemory"], memory),
    ]);
}

fn amount(value: &Json) -> f64 {
    text_of(value).parse::<Quantity>().map_or(0.0, |quantity| quantity.0)
}

fn reserved(judge: &Judge<'_>, resource: &str) -> f64 {
    ["kubeReserved", "systemReserved"].iter().map(|name| amount(&judge.live.get(name)[resource])).sum()
}

fn cpu(judge: &mut Judge<'_>) {
    const POLICY: &str = "cpuManagerPolicy";
    const OPTIONS: &str = "cpuManagerPolicyOptions";
    let live = judge.live;
    if live.text(POLICY) != "static" {
        if live.is_set(OPTIONS) {
            judge.clash(
                &[OPTIONS, POLICY],
                format!("{OPTIONS} needs the static {POLICY}."),
                "Set cpuManagerPolicy to static.",
            );
        }
        return;
    }
    if reserved(judge, "cpu") <= 0.0 && !live.is_set("reservedSystemCPUs") {
        let names = [POLICY, "kubeReserved", "systemReserved", "reservedSystemCPUs"];
        judge.clash(
            &names,
            "The static cpuManagerPolicy needs some reserved CPU.",
            "Set cpu in kubeReserved or systemReserved, or set reservedSystemCPUs.",
        );
    }
    let options = live.get(OPTIONS);
    let is_on = |option: &str| go_boolean(&text_of(&options[option])) == Some(true);
    for [one, other] in EXCLUSIVE_OPTIONS.into_iter().filter(|pair| pair.iter().all(|option| is_on(option))) {
        judge.clash(
            &[OPTIONS],
            format!("The policy options {one} and {other} exclude each other."),
            "Keep one of them.",
        );
    }
    if is_on("align-by-socket") && live.text("topologyManagerPolicy") == "single-numa-node" {
        let message = "The policy option align-by-socket does not work with the topologyManagerPolicy single-numa-node.";
        judge.clash(&[OPTIONS, "topologyManagerPolicy"], message, "Keep one of them.");
    }
}

fn memory(judge: &mut Judge<'_>) {
    const POLICY: &str = "memoryManagerPolicy";
    const RESERVED: &str = "reservedMemory";
    let reservations = judge.live.get(RESERVED);
    let (mut seen, mut total) = (BTreeSet::new(), 0.0);
    for item in reservations.as_array().into_iter().flatten() {
        let node = item["numaNode"].as_i64().unwrap_or(0);
        total += amount(&item["limits"]["memory"]);
        for resource in item["limits"].as_object().into_iter().flat_map(|limits| limits.keys()) {
            if !seen.insert((node, resource)) {
                judge.clash(
                    &[RESERVED],
                    format!("{RESERVED} gives {resource} twice for NUMA node {node}."),
                    "Give it once.",
                );
            }
        }
    }
    if judge.live.text(POLICY) != "Static" {
        return;
    }
    let mut threshold = judge.live.get("evictionHard")["memory.available"].clone();
    if threshold.is_null() && judge.live.merges_eviction_defaults() {
        threshold = judge.live.default("evictionHard")["memory.available"].clone();
    }
    // A share of the node's memory cannot be added up from here.
    let is_share =
        threshold.as_str().is_some_and(|text| text.ends_with('%') && text != "0%" && text != "100%");
    let needed = reserved(judge, "memory") + amount(&threshold);
    if total <= 0.0 || !is_share && (total - needed).abs() >= 1.0 {
        let [total, needed] = [total, needed].map(Quantity);
        let message = format!(
            "Under the Static {POLICY}, {RESERVED} must total kubeReserved, systemReserved and the hard memory.available threshold, \
             and be above zero. Those make {needed}, and it has {total}."
        );
        judge.clash(
            &[RESERVED, POLICY, "kubeReserved", "systemReserved", "evictionHard"],
            message,
            "Make the two sums equal.",
        );
    }
}
