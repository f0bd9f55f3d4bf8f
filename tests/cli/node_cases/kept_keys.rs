//! A map that travels as a flag keeps the keys that the node had.

use super::case::{Case, joined};
use crate::node::{CONFIG, FLAGS};

const CPU: &str = "CONFIG: {kubeReserved: {cpu: 150m}}";
const THRESHOLD: &str = "CONFIG: {evictionHard: {memory.available: 300Mi}}";

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let reserving = |name| joined(name).version("1.24.3").config(CONFIG, "cgroupDriver: systemd\nkubeReserved: {memory: 1Gi}\n");
    vec![
        reserving("the cluster's other keys").apply(CPU).quiet().has(FLAGS, "--kube-reserved=cpu=150m,memory=1Gi")
            .apply(CPU).responds("changed: false").apply("").has_original_bytes(FLAGS),
        reserving("a key that the cluster changes").apply(CPU).edit(CONFIG, "1Gi", "2Gi").apply(CPU).has(FLAGS, "cpu=150m,memory=2Gi"),
        reserving("someone's flag has replaced the map already").edit(FLAGS, ".sock", ".sock --kube-reserved=pid=99")
            .apply(CPU).has(FLAGS, "--kube-reserved=cpu=150m,pid=99").lacks(FLAGS, "memory"),
        joined("the default thresholds").version("1.29.4").apply(THRESHOLD).has(FLAGS, "memory.available<300Mi,nodefs.available<10%")
            .apply(THRESHOLD).responds("changed: false").apply("").has_original_bytes(FLAGS),
    ]
}
