//! `reserve`, percentages and subnets. The stock machine has 8 CPUs and 16000Mi.

use super::case::{Case, bare, joined};
use crate::node::{CONFIG, DROP_IN, FLAGS, JOIN_FILE};
use crate::stock::{CPUS, MEMINFO};

const SIZED: &str = "note sized";
const ROUTES: &str = "/proc/net/fib_trie";
const IPV6: &str = "20010db8000000000000000000000007 02 40 00 80 eth0
20010db800000000000000000000aaaa 02 40 00 01 eth0
fe800000000000000000000000000001 02 40 20 80 eth0
";

/// The kernel's table, with a broadcast address beside the machine's own.
pub fn addresses(case: Case, own: &[&str]) -> Case {
    let local = |address| format!("     |-- {address}\n        /32 host LOCAL\n");
    let table: String = ["127.0.0.1"].iter().chain(own).map(local).collect();
    case.file(ROUTES, format!("Local:\n{table}     |-- 192.0.2.255\n        /32 link BROADCAST\n"))
}

/// On a route, the reservation is written, follows a resize, and goes with the option.
fn resized(route: &str, file: &'static str, [before, after]: [&'static str; 2]) -> Case {
    let (route, case) =
        (format!("kubelet_config_route: {route}"), joined(&format!("a resize on the route {route}")));
    let request = format!("reserve: tiered, {route}");
    (case.apply(&request).quiet().has(file, before))
        .edit(MEMINFO, "16384000", "4194304")
        .file(CPUS, "0-1\n")
        .apply(&request)
        .has(file, after)
        .has(file, "70m")
        .responds("restart_required: [kubelet], allocatable: {cpu: 1930m, memory: 2972Mi}")
        .apply(&format!("{route}, CONFIG: {{maxPods: 57}}"))
        .lacks(file, after)
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        bare("nothing reserved").apply("").responds("allocatable: {cpu: 8000m, memory: 15900Mi}"),
        bare("a share of the machine").apply("CONFIG: {systemReserved: {memory: 10%, cpu: 25%}}").quiet().has(DROP_IN, "1600Mi").has(DROP_IN, "2000m")
            .responds("allocatable: {cpu: 6000m, memory: 14300Mi}").finds(SIZED, &["systemReserved.memory comes to 1600Mi", "10% of 16000Mi"]),
        bare("a share in a flag").apply("FLAGS: {kube-reserved: 'cpu=1.5%'}").has(JOIN_FILE, "cpu=120m"),
        bare("the tiered rule").apply("reserve: tiered, host_facts: {memory: 16Gi}").quiet().has(DROP_IN, "2662Mi").has(DROP_IN, "90m").finds(SIZED, &["90m", "8 CPUs"]),
        bare("a key given outright wins").apply("reserve: tiered, CONFIG: {kubeReserved: {memory: 1Gi, pid: '100'}}")
            .has(DROP_IN, "1Gi").has(DROP_IN, "90m").has(DROP_IN, "pid").never_says("kubeReserved.memory"),
        bare("per pod, by the default").apply("reserve: per_pod").has(DROP_IN, "1465Mi").finds(SIZED, &["maxPods of 110"]),
        joined("per pod, by the node's maxPods and then the request's").apply("reserve: per_pod").has(DROP_IN, "2455Mi")
            .apply("reserve: per_pod, CONFIG: {maxPods: 10}").has(DROP_IN, "365Mi"),
        bare("per pod, on too small a machine").apply("reserve: per_pod, host_facts: {memory: 1Gi}").finds("error exceeds-machine", &["1465Mi"]),
        bare("an image needs the facts").image().apply("reserve: tiered, host_facts: {cpus: 0-1, memory: 4Gi}").quiet().has(DROP_IN, "1024Mi")
            .apply("reserve: tiered").finds("error missing-option", &["host_facts.memory"]),
        resized("drop_in", DROP_IN, ["2624Mi", "1024Mi"]),
        resized("patch", CONFIG, ["2624Mi", "1024Mi"]),
        resized("flags", FLAGS, ["memory=2624Mi", "memory=1024Mi"]),

        bare("node_ip by subnet").apply("node_ip: 198.51.100.0/24, host_facts: {addresses: [192.0.2.20, 198.51.100.7]}").quiet()
            .has(JOIN_FILE, "198.51.100.7").finds(SIZED, &["node_ip comes to 198.51.100.7"]),
        addresses(bare("a subnet of each family, past a temporary address"), &["192.0.2.20"]).file("/proc/net/if_inet6", IPV6)
            .apply("node_ip: [192.0.2.0/24, '2001:db8::/64']").quiet().has(JOIN_FILE, "192.0.2.20,2001:db8::7"),
        addresses(bare("no address in the subnet"), &["192.0.2.20"]).apply("node_ip: 198.51.100.0/24").never_says("invalid-value").finds("error node-identity", &["It has 192.0.2.20."]),
        addresses(bare("two addresses in the subnet"), &["192.0.2.20", "192.0.2.9"]).apply("node_ip: 192.0.2.0/24, allow: node-identity").finds("error node-identity", &["192.0.2.9 and 192.0.2.20"]),
        addresses(addresses(joined("the address in use stays, unless another is named"), &["192.0.2.20"]).apply("node_ip: 192.0.2.0/24"), &["192.0.2.9", "192.0.2.20", "192.0.2.30"])
            .apply("node_ip: 192.0.2.0/24").responds("changed: false").apply("node_ip: 192.0.2.30/24").has(FLAGS, "node-ip=192.0.2.30"),
    ]
}
