//! The step `prepare-host`, and the disk, which only a running machine has.

use super::node::{Node, TOKEN, pods};

const FORWARDING: &str = "/proc/sys/net/ipv4/ip_forward";
const SLICE: &str = "cgroup_driver: systemd, kubelet_extra_config: {cgroupRoot: /pods}";

fn running(node: Node, forwarding: &str) -> Node {
    node.write(FORWARDING, forwarding);
    node
}

#[test]
fn the_host_is_prepared_once_and_before_the_kubelet_starts() {
    // The node, its forwarding, the request, the steps, and the commands that they run.
    type Row<'a> = (fn() -> Node, &'a str, &'a str, &'a str, &'a str);
    const JOIN: &str = "enable-kubelet join await-health remove-join-file";
    const JOINS: &str = "systemctl enable kubelet, kubeadm join";
    #[rustfmt::skip]
    let rows: [Row<'_>; 5] = [
        (Node::bare, "0", TOKEN, &format!("test-sandbox write-files prepare-host {JOIN}"), JOINS),
        (Node::bare, "1", TOKEN, &format!("test-sandbox write-files {JOIN}"), JOINS),
        (Node::bare, "1", &format!("{TOKEN}, {SLICE}"), &format!("test-sandbox write-files prepare-host {JOIN}"), &format!("systemctl daemon-reload, {JOINS}")),
        (Node::joined, "0", &pods(50), "write-files prepare-host", ""),
        (Node::joined, "0", &pods(60), "write-files prepare-host restart-kubelet await-health", "systemctl restart kubelet"),
    ];
    for (node, forwarding, request, steps, commands) in rows {
        let mut node = running(node(), forwarding);
        let request = format!("configure_host: true, {request}");
        node.set_dry_run(true);
        assert!(node.run(&request).trace.commands.is_empty());
        assert_eq!(node.read(FORWARDING), forwarding, "a dry run set it");
        node.set_dry_run(false);
        assert_eq!(node.run(&request).expect(0, steps, "").trace.commands.join(", "), commands);
        assert_eq!(node.read(FORWARDING), "1");
        node.run(&request).expect(0, "", "");
        node.write(FORWARDING, "0");
        node.run(&request).expect(0, "prepare-host", "");
    }
}

#[test]
fn reserved_storage_is_judged_against_the_disk() {
    // The disk has 20Gi, and the default threshold keeps a tenth of it.
    let node = running(Node::joined(), "1");
    let reserve =
        |size| node.run(&format!("kubelet_extra_config: {{kubeReserved: {{ephemeral-storage: {size}}}}}"));
    reserve("18433Mi").expect(1, "", "error exceeds-machine: only 20Gi");
    reserve("18431Mi").expect(0, "write-files restart-kubelet await-health", "");
}
