//! A fatal change that comes on top of changes which no kubelet has run with yet.

use crate::model::paths::{CONFIG_FILE, RECORD};
use crate::model::{FATAL_PORT, Version};
use crate::scenarios::node::{Node, fatal, pods};

const PATCH: &str = "kubelet_config_route: patch";

/// Its files are sound, and the oldest that its record knows are fatal.
fn with_fatal_past() -> Node {
    let node = Node::on(25).join(&pods(50));
    assert_eq!(node.command("apply", &format!("{PATCH}, {}", fatal()), None).status, Some(0));
    node.world().files.remove(RECORD);
    assert_eq!(node.command("apply", &pods(60), None).status, Some(0));
    assert!(node.world().would_survive_reboot());
    node
}

#[test]
fn what_the_run_found_comes_back_if_nothing_older_works() {
    for flags in ["", "upgrade: true, "] {
        let node = with_fatal_past();
        node.world().install(Version::of(26));
        node.run(&format!("{flags}{}", fatal())).ends(3, "error kubelet-unhealthy: healthy again");
        assert_eq!(node.running("maxPods"), 60, "{flags}");
        assert!(node.world().would_survive_reboot());
    }
}

#[test]
fn a_rollback_takes_no_value_from_the_cluster() {
    // The second request drops the field, which then gets the cluster's value.
    for request in [format!("{PATCH}, {}", fatal()), String::new()] {
        let node = Node::on(25).join("");
        node.run(&format!("restart: false, {PATCH}, {}", fatal()));
        node.write(CONFIG_FILE, &(node.read(CONFIG_FILE) + "containerLogMaxFiles: 7\n"));
        node.world().cluster.kubelet_config["port"] = FATAL_PORT.into();
        node.run(&request).ends(3, "error kubelet-unhealthy: healthy again");
        assert_eq!(node.running("containerLogMaxFiles"), 7, "{request}");
        assert!(node.world().would_survive_reboot());
    }
}
