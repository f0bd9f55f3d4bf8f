//! Drains that are cut short, or that lack a kubelet, a Node or an API server.

use std::time::Duration;

use crate::model::{Fault, Mishap, Pod, Point};
use crate::scenarios::node::{Node, STATIC, pods};

fn busy() -> Node {
    let mut node = Node::joined().busy();
    node.flags["drain"] = true.into();
    node
}

#[test]
fn an_administrators_cordon_stays_also_where_a_killed_drain_left_its_mark() {
    let node = busy();
    assert_eq!(node.run_with(STATIC, Mishap::KillBefore, Point::Named("POST")).status, None);
    node.world().cluster.set_cordon("worker", false);
    node.world().cluster.set_cordon("worker", true);
    for request in [&pods(50), STATIC] {
        assert_eq!(node.run(request).status, Some(0));
        assert_eq!(node.world().cluster.cordoned_by("worker"), Some("kubectl"));
    }
}

#[test]
fn a_drain_does_not_wait_for_a_kubelet_that_is_down() {
    for (command, request) in [("converge", STATIC), ("leave", "")] {
        let node = busy();
        node.systemctl("stop");
        node.world().wait(60);
        let run = node.command(command, request, None);
        assert_eq!(run.status, Some(0), "{:#}", run.json["findings"]);
        assert!(run.took < Duration::from_secs(60));
    }
}

#[test]
fn no_drain_is_promised_where_the_node_is_deleted() {
    let node = busy();
    node.world().cluster.nodes.clear();
    node.world().cluster.pods.clear();
    let run = node.run(STATIC);
    assert!(!run.steps().contains("drain"));
    assert!(!run.json["findings"].to_string().contains("drains the node"), "{:#}", run.json["findings"]);
}

#[test]
fn the_drain_timeout_is_one_deadline_and_zero_is_none() {
    let node = busy();
    node.world().cluster.pods =
        (0..10).map(|number| Pod::of("ReplicaSet", &format!("web-{number}"))).collect();
    node.world().cluster.hangs_on = Some("eviction");
    let run = node.run(&format!("drain_timeout: 15, {STATIC}")).ends(3, "error step-failed: ");
    assert!(run.took < Duration::from_secs(20), "{:?}", run.took);
    assert!(!node.is_cordoned());

    let node = busy();
    node.world().cluster.refusals = 400;
    let run = node.run(&format!("drain_timeout: 0, {STATIC}")).ends(0, "");
    assert!(run.took > Duration::from_secs(300));
}

#[test]
fn a_leave_that_is_killed_after_the_reset_still_deletes_the_node() {
    let mut node = busy();
    node.become_admin();
    let kill = Fault { mishap: Mishap::KillBefore, point: Point::Named("DELETE") };
    assert_eq!(node.command("leave", "", Some(kill)).status, None);
    node.leave().ends(0, "");
    assert!(node.world().cluster.nodes.is_empty());
}

#[test]
fn the_pods_of_a_hung_kubelet_get_their_grace_period_and_no_more() {
    let node = busy();
    node.world().kubelet.process.as_mut().unwrap().is_hung = true;
    let run = node.run(STATIC).ends(0, "");
    assert!((30..90).contains(&run.took.as_secs()), "{:?}", run.took);
}
