//! The record, and rolling back.

use super::MAX_PODS;
use super::case::{Case, joined};
use crate::node::{CONFIG, FLAGS, RECORD};

const NETWORK_PLUGIN: &str = "FLAGS: {network-plugin: cni}";

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        joined("a record that is cut short").file(RECORD, "{\"format\": 1, \"own").apply(MAX_PODS).finds("error damaged-record", &["delete it"]),
        joined("a record of a later release").file(RECORD, "{\"format\": 99}").apply(MAX_PODS).finds("error newer-record", &["format 99"]),
        joined("no change to roll back").rollback().finds("warning nothing-to-roll-back", &["no change"]),
        joined("a file has changed since").version("1.29.4").apply(MAX_PODS).edit(CONFIG, "57", "58")
            .rollback().finds("error stale-rollback", &[CONFIG]),

        joined("a rollback to a removed flag").install("1.23.6").apply(NETWORK_PLUGIN).install("1.24.3").apply("")
            .rollback().finds("error removed-flag", &["network-plugin"]).lacks(FLAGS, "network-plugin"),
        joined("a rollback to a removed flag, where only the request gives the version").version("1.23.6").apply(NETWORK_PLUGIN)
            .version("1.24.3").apply("").rollback().finds("error removed-flag", &["network-plugin"]),
        joined("a rollback to a flag that an upgrade has removed since").install("1.23.6").apply(NETWORK_PLUGIN).apply("")
            .install("1.24.3").rollback().finds("error removed-flag", &["network-plugin"]),
        joined("a rollback to a removed gate").install("1.23.6").apply("feature_gates: {DynamicKubeletConfig: false}")
            .install("1.26.0").apply("").rollback().finds("error removed-gate", &["DynamicKubeletConfig"]),
        joined("a rollback to a flag that still exists").install("1.23.6").apply(NETWORK_PLUGIN).apply("").rollback().has(FLAGS, "--network-plugin=cni"),
    ]
}
