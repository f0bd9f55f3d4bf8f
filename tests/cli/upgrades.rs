//! The last line of `check --upgrade-to`.

use crate::support::{request, run};

#[test]
fn a_refusal_names_the_first_release_that_refuses() {
    for (options, release) in [
        ("FLAGS: {network-plugin: cni}", "1.24"),
        ("FLAGS: {network-plugin: cni, logtostderr: true}", "1.24"),
        ("FLAGS: {logtostderr: true}", "1.26"),
        ("CONFIG: {maxPod: 1}", "1.22"),
    ] {
        let target = if options.contains("logtostderr") { "1.27" } else { "1.25" };
        let checked = run(&["check", "--upgrade-to", target], request("1.22", options).to_string());
        let last = checked.stdout.lines().last().unwrap();
        assert!(
            checked.status == 1 && last.starts_with(&format!("Refused for Kubernetes {release}")),
            "{last}"
        );
    }
}
