//! Runs that start together take turns.

use std::sync::Barrier;
use std::thread;

use crate::node::Node;
use crate::support::{Response, request, run};

const RUNS: usize = 16;
const OPTIONS: &str = "CONFIG: {maxPods: 57}";

fn apply_together(node: &Node) -> Vec<Response> {
    let (barrier, input) = (Barrier::new(RUNS), request(node.version, OPTIONS).to_string());
    let apply = || {
        barrier.wait();
        run(&["apply", "--root", node.root(), "-o", "json"], &input).response()
    };
    thread::scope(|scope| [(); RUNS].map(|()| scope.spawn(apply)).map(|run| run.join().unwrap()).into())
}

#[test]
fn one_first_run_changes_the_node_and_none_finds_the_record_damaged() {
    // The runs overlap by chance, so one round could miss a fault.
    for version in ["1.24.3", "1.29.4", "1.34.3"].repeat(3) {
        let node = Node::stock_joined(version);
        let responses = apply_together(&node);
        for response in &responses {
            assert!(
                response["ok"] == true && !response.codes("warning").contains(&"damaged-record"),
                "{:#}",
                response["findings"]
            );
        }
        assert_eq!(responses.iter().filter(|response| response["changed"] == true).count(), 1);
        assert_eq!(node.apply(OPTIONS).accepted()["changed"], false);
    }
}
