//! `explain`, `schema` and `completions`.

use serde_json::{Value, json};

use crate::support::run;

#[test]
fn explain_gives_type_releases_and_counterpart() {
    let cases = [
        ("maxPods", "Its flag is --max-pods"),
        ("maxPods", "The most pods that this node runs."),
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
fn explain_gives_the_details_of_a_code_an_option_or_a_topic() {
    let cases = [
        ("sysctl", "    kernel.panic=10\n"),
        ("limit-exceeded", "32 levels"),
        ("reserve", "11Mi of memory for each of maxPods"),
        ("Configure-Host", "/etc/sysctl.d/90-kubejoin.conf"),
        ("request", "byte order mark"),
        ("severity", "stops the join"),
    ];
    for (name, words) in cases {
        let explained = run(&["explain", name], "").stdout;
        assert!(explained.contains(words), "{explained}");
        assert!(explained.lines().all(|line| line == line.trim_end()), "{explained:?}");
    }
}

#[test]
fn explain_findings_lists_each_code_with_its_meaning() {
    let listed = run(&["explain", "findings"], "").stdout;
    let rows: Vec<(&str, &str)> =
        listed.lines().filter_map(|line| line.trim_start().split_once("  ")).collect();
    assert!(rows.len() > 90 && rows.is_sorted(), "{listed}");
    for (code, meaning) in rows {
        let explained = run(&["explain", code], "").stdout;
        let without_waiver = meaning.trim().strip_suffix(" It cannot be allowed.");
        assert!(explained.contains(without_waiver.unwrap_or(meaning.trim())), "{code}");
        assert_eq!(
            without_waiver.is_some(),
            explained.contains("As an error, it cannot be allowed"),
            "{code}"
        );
    }
    assert!(run(&["explain", "finding"], "").stderr.contains("Did you mean findings?"));
}

#[test]
fn explain_host_facts_names_every_fact() {
    let explained = run(&["explain", "host_facts"], "").stdout;
    let schema: Value = serde_json::from_str(&run(&["schema"], "").stdout).unwrap();
    for fact in schema["properties"]["host_facts"]["properties"].as_object().unwrap().keys() {
        assert!(explained.contains(fact), "{fact}");
    }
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
