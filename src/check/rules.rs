//! Rules across settings, judged on the values that the live kubelet would have.

use std::collections::BTreeSet;

use super::gates::needs_gate;
use super::judge::Judge;
use crate::catalog::{Behaviour, Gate, Presence, Vocabulary};
use crate::finding::Code;
use crate::suggest;
use crate::types::{Route, gathered, quoted};

pub fn check(judge: &mut Judge<'_>) {
    judge.needs("systemCgroups", "cgroupRoot");
    judge.needs("enableSystemLogQuery", "enableSystemLogHandler");
    judge.needs("tlsCertFile", "tlsPrivateKeyFile");
    judge.needs("tlsPrivateKeyFile", "tlsCertFile");
    judge.needs("--exit-on-lock-contention", "--lock-file");
    judge.needs("--image-credential-provider-config", "--image-credential-provider-bin-dir");
    judge.excludes("reservedSystemCPUs", ["systemReservedCgroup", "kubeReservedCgroup"]);
    judge.excludes(
        "shutdownGracePeriodByPodPriority",
        ["shutdownGracePeriod", "shutdownGracePeriodCriticalPods"],
    );
    judge.apply(&[
        (&["imageGCLowThresholdPercent", "imageGCHighThresholdPercent", "imageMaximumGCAge"], images),
        (&["maxParallelImagePulls", "preloadedImagesVerificationAllowlist"], image_pulls),
        (&["shutdownGracePeriodCriticalPods"], shutdown),
        (&["enforceNodeAllocatable", "cgroupsPerQOS"], enforcement),
        (&["evictionSoft"], soft_eviction),
        (&["logging.format"], logging),
        (&["defaultPodSysctls"], pod_sysctls),
        (&["--cloud-provider"], cloud_provider),
        (&["--node-ip"], dual_stack),
    ]);
}

fn images(judge: &mut Judge<'_>) {
    let live = judge.live;
    let names @ [low, high] = ["imageGCLowThresholdPercent", "imageGCHighThresholdPercent"];
    if live.integer(low) >= live.integer(high) {
        let message = format!("{low} ({}) must be below {high} ({}).", live.integer(low), live.integer(high));
        judge.clash(&names, message, "Set both, with the low one below the high one.");
    }
    let names @ [most, least] = ["imageMaximumGCAge", "imageMinimumGCAge"];
    if live.is_set(most) && live.duration(most) <= live.duration(least) {
        let message =
            format!("{most} ({}) must be above {least} ({}).", live.duration(most), live.duration(least));
        judge.clash(&names, message, "Raise the maximum, or lower the minimum.");
    }
}

fn image_pulls(judge: &mut Judge<'_>) {
    let live = judge.live;
    let names @ [parallel, serial] = ["maxParallelImagePulls", "serializeImagePulls"];
    // The default of serializeImagePulls follows only the main config file.
    let is_in_main_file = || {
        live.route != Route::DropIn && !live.base.overlays.contains_key(parallel)
            || live.in_config_file(parallel).as_i64() > Some(1)
    };
    if live.integer(parallel) > 1 && live.boolean(serial).unwrap_or_else(|| !is_in_main_file()) {
        judge.clash(
            &names,
            format!("{parallel} above 1 needs {serial} to be false."),
            "Set serializeImagePulls to false.",
        );
    }
    let names @ [allowed, policy] =
        ["preloadedImagesVerificationAllowlist", "imagePullCredentialsVerificationPolicy"];
    if live.is_set(allowed) && live.text(policy) != "NeverVerifyAllowlistedImages" {
        judge.clash(
            &names,
            format!("{allowed} needs another {policy}."),
            "Set the policy to NeverVerifyAllowlistedImages.",
        );
    }
}

fn shutdown(judge: &mut Judge<'_>) {
    let names @ [critical, whole] = ["shutdownGracePeriodCriticalPods", "shutdownGracePeriod"];
    let [part, all] = names.map(|name| judge.live.duration(name));
    if part > all {
        let message = format!("{critical} ({part}) is a part of {whole} ({all}), so it cannot be longer.");
        judge.clash(&names, message, "Make shutdownGracePeriod at least as long.");
    }
}

fn enforcement(judge: &mut Judge<'_>) {
    const FIELD: &str = "enforceNodeAllocatable";
    let live = judge.live;
    let enforced = live.list(FIELD);
    let has = |item: &str| enforced.iter().any(|enforced| enforced == item);
    let is_off = enforced.is_empty() || has("none") && live.release.has(Behaviour::NoneWithoutQosCgroups);
    if live.boolean("cgroupsPerQOS") == Some(false) && !is_off {
        judge.clash(
            &["cgroupsPerQOS", FIELD],
            format!("With cgroupsPerQOS false, {FIELD} must be empty."),
            "Set enforceNodeAllocatable to [].",
        );
    }
    if has("none") && enforced.len() > 1 {
        judge.clash(&[FIELD], format!("In {FIELD}, none must stand alone."), "Keep none, or the others.");
    } else if live.release.has(Behaviour::RepeatedEnforcementRefused)
        && gathered::<_, BTreeSet<_>>(enforced.iter().map(String::as_str)).len() < enforced.len()
    {
        judge.clash(&[FIELD], format!("{FIELD} repeats an item."), "Give each once.");
    }
    for (item, cgroup) in
        [("system-reserved", "systemReservedCgroup"), ("kube-reserved", "kubeReservedCgroup")]
    {
        let compressible = format!("{item}-compressible");
        if has(item) && has(&compressible) {
            judge.clash(
                &[FIELD],
                format!("{item} and {compressible} exclude each other."),
                "Keep one of them.",
            );
        }
        if (has(item) || has(&compressible)) && !live.is_set(cgroup) {
            judge.clash(
                &[FIELD, cgroup],
                format!("Enforcing {item} needs {cgroup}."),
                &format!("Set {cgroup} to a cgroup that exists."),
            );
        }
    }
}

fn soft_eviction(judge: &mut Judge<'_>) {
    let names @ [soft, grace] = ["evictionSoft", "evictionSoftGracePeriod"];
    let [thresholds, periods] = names.map(|name| judge.live.get(name));
    let is_on = |threshold: &serde_json::Value| *threshold != "0%" && *threshold != "100%";
    for (signal, _) in thresholds
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(signal, threshold)| is_on(threshold) && periods.get(signal).is_none())
    {
        judge.clash(
            &names,
            format!("{soft} has {signal}, and {grace} does not."),
            &format!("Give {signal} a grace period, such as 1m30s."),
        );
    }
}

fn logging(judge: &mut Judge<'_>) {
    const FORMAT: &str = "logging.format";
    const VERBOSITY: &str = "logging.verbosity";
    /// The JSON logger keeps its level in one signed byte.
    const MOST_VERBOSITY: i64 = 128;
    let live = judge.live;
    if live.text(FORMAT) != "json" {
        return;
    }
    if live.integer(VERBOSITY) > MOST_VERBOSITY {
        let message = format!(
            "With the json format, a {VERBOSITY} above {MOST_VERBOSITY} overflows, and can silence the log."
        );
        judge.clash(&[VERBOSITY, FORMAT], message, "Give 10 or less, which logs nearly everything.");
    }
    for name in Vocabulary::TextLogFlags.names(live.release).chain(["logging.vmodule"]) {
        let default = live.default(name);
        if live.get(name) != default && (live.is_set(name) || !default.is_null()) {
            let message = format!("{name} works only with the text format.");
            judge.clash(&[name, FORMAT], message, "Remove it, or set logging.format to text.");
        }
    }
}

fn pod_sysctls(judge: &mut Judge<'_>) {
    const FIELD: &str = "defaultPodSysctls";
    let sysctls = judge.live.get(FIELD);
    let names = sysctls.as_object().into_iter().flat_map(|sysctls| sysctls.keys());
    for name in names.filter(|name| name.contains('/') && sysctls.get(name.replace('/', ".")).is_some()) {
        judge.clash(&[FIELD], format!("{FIELD} has {name} twice, with slashes and with dots."), "Keep one.");
    }
}

fn cloud_provider(judge: &mut Judge<'_>) {
    const FLAG: &str = "--cloud-provider";
    const HELP: &str = "Use external, and run the provider's cloud controller manager.";
    let (provider, release) = (judge.live.text(FLAG), judge.live.release);
    if provider.is_empty() || provider == "external" {
        return;
    }
    let is_disabled =
        Gate::find("DisableCloudProviders", release).is_some_and(|gate| judge.live.gate(gate.name));
    let (message, help) = match Vocabulary::CloudProviders.presence(&provider, release) {
        Presence::Present(_) if !is_disabled => return,
        Presence::Present(_) => (
            format!(
                "In {release} the feature gate DisableCloudProviders switches the in-tree provider {provider} off."
            ),
            format!("{HELP} Until then, set that gate and DisableKubeletCloudCredentialProviders to false."),
        ),
        Presence::Removed(since, _) => {
            (format!("The in-tree cloud provider {provider} was removed in {since}."), HELP.to_owned())
        }
        _ => (
            format!("Kubernetes {release} has no cloud provider {}.", quoted(&provider)),
            suggest::among(&provider, Vocabulary::CloudProviders.names(release)),
        ),
    };
    if let Some(finding) = judge.refuse(Code::UnsupportedCloudProvider, &[FLAG], message, &help) {
        finding.about(&provider);
    }
}

fn dual_stack(judge: &mut Judge<'_>) {
    const WHAT: &str = "A second node address";
    let live = judge.live;
    let names @ [addresses, provider] = ["--node-ip", "--cloud-provider"];
    if !live.text(addresses).trim_matches(',').contains(',') {
        return;
    }
    let cloud_gate = Gate::presence("CloudDualStackNodeIPs", live.release);
    if !live.release.has(Behaviour::DualStackNodeIp) {
        let since = Behaviour::DualStackNodeIp.releases().first;
        judge.refuse(
            Code::InvalidValue,
            &[addresses],
            format!("The kubelet takes two node addresses from {since}."),
            "Give one address.",
        );
    } else if !live.gate("IPv6DualStack") {
        needs_gate(judge, addresses, WHAT, "IPv6DualStack");
    } else if live.is_set(provider)
        && (live.text(provider) != "external" || matches!(cloud_gate, Presence::NotYet(..)))
    {
        judge.clash(
            &names,
            format!("In {} this cloud provider takes only one node address.", live.release),
            "Give one address.",
        );
    } else if live.is_set(provider) && !live.gate("CloudDualStackNodeIPs") {
        needs_gate(judge, addresses, WHAT, "CloudDualStackNodeIPs");
    }
}
