//! `explain`, `schema` and `completions`.

use serde_json::{Value, json};

use crate::support::run;

#[test]
fn explain_gives_type_releases_and_counterpart() {
    let cases = [
        ("maxPods", "Its flag is --max-pods"),
        ("--max-pods", "Its config field is maxPods"),
        ("swapBehavior", "In 1.22 to 1.29, a string: LimitedSwap or UnlimitedSwap"),
        ("network-plugin", "Removed in 1.24"),
        ("NodeSwap", "In 1.22 to 1.27, alpha"),
        ("fail_swap_on", "failSwapOn"),
    ];
    for (name, words) in cases {
        let explained = run(&["explain", name], "").stdout;
        assert!(explained.contains(words), "{explained}");
    }
    let unknown = run(&["explain", "maxPod"], "");
    assert!(unknown.status == 1 && unknown.stderr.contains("maxPods"));
}

#[test]
fn the_schema_follows_the_release() {
    let properties = |version| {
        serde_json::from_str::<Value>(&run(&["schema", "--kubernetes-version", version], "").stdout).unwrap()
            ["properties"]
            .take()
    };
    let (old, new) = (properties("1.21"), properties("1.34"));
    let swap = "/kubelet_extra_config/properties/memorySwap/properties/swapBehavior/enum";
    assert_eq!((old.pointer(swap), new.pointer(swap)), (None, Some(&json!(["NoSwap", "LimitedSwap", null]))));
    let flag = "/kubelet_extra_arguments/properties/network-plugin";
    assert!(old.pointer(flag).is_some() && new.pointer(flag).is_none());
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(&["completions", shell], "").stdout.contains("rollback"));
    }
}
