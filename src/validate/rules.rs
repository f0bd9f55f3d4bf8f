//! Rules across settings, judged on the values that the live kubelet would have.

use std::collections::BTreeSet;

use super::gates::needs_gate;
use super::validator::Validator;
use crate::catalog::{Behaviour, Gate, Presence, Vocabulary, field, flag, gate};
use crate::finding::Code;
use crate::suggest;
use crate::types::{Route, quoted};

pub fn check(validator: &mut Validator<'_>) {
    validator.needs(field::SYSTEM_CGROUPS, field::CGROUP_ROOT);
    validator.needs(field::ENABLE_SYSTEM_LOG_QUERY, field::ENABLE_SYSTEM_LOG_HANDLER);
    validator.needs(field::TLS_CERT_FILE, field::TLS_PRIVATE_KEY_FILE);
    validator.needs(field::TLS_PRIVATE_KEY_FILE, field::TLS_CERT_FILE);
    validator.needs(flag::EXIT_ON_LOCK_CONTENTION, flag::LOCK_FILE);
    validator.needs(flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG, flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR);
    validator
        .excludes(field::RESERVED_SYSTEM_CP_US, [field::SYSTEM_RESERVED_CGROUP, field::KUBE_RESERVED_CGROUP]);
    validator.excludes(
        field::SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY,
        [field::SHUTDOWN_GRACE_PERIOD, field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS],
    );
    validator.apply(&[
        (
            &[
                field::IMAGE_GC_LOW_THRESHOLD_PERCENT,
                field::IMAGE_GC_HIGH_THRESHOLD_PERCENT,
                field::IMAGE_MAXIMUM_GC_AGE,
            ],
            images,
        ),
        (&[field::MAX_PARALLEL_IMAGE_PULLS, field::PRELOADED_IMAGES_VERIFICATION_ALLOWLIST], image_pulls),
        (&[field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS], shutdown),
        (&[field::ENFORCE_NODE_ALLOCATABLE, field::CGROUPS_PER_QOS], enforcement),
        (&[field::EVICTION_SOFT], soft_eviction),
        (&[field::LOGGING_FORMAT], logging),
        (&[field::DEFAULT_POD_SYSCTLS], pod_sysctls),
        (&[flag::CLOUD_PROVIDER], cloud_provider),
        (&[flag::NODE_IP], dual_stack),
    ]);
}

fn images(validator: &mut Validator<'_>) {
    let live = validator.live;
    let names @ [low, high] = [field::IMAGE_GC_LOW_THRESHOLD_PERCENT, field::IMAGE_GC_HIGH_THRESHOLD_PERCENT];
    if live.integer(low) >= live.integer(high) {
        let message = format!("{low} ({}) must be below {high} ({}).", live.integer(low), live.integer(high));
        validator.clash(&names, message, "Set both, with the low one below the high one.");
    }
    let names @ [most, least] = [field::IMAGE_MAXIMUM_GC_AGE, field::IMAGE_MINIMUM_GC_AGE];
    if live.is_set(most) && live.duration(most) <= live.duration(least) {
        let message =
            format!("{most} ({}) must be above {least} ({}).", live.duration(most), live.duration(least));
        validator.clash(&names, message, "Raise the maximum, or lower the minimum.");
    }
}

fn image_pulls(validator: &mut Validator<'_>) {
    let live = validator.live;
    let names @ [parallel, serial] = [field::MAX_PARALLEL_IMAGE_PULLS, field::SERIALIZE_IMAGE_PULLS];
    // The default of serializeImagePulls follows only the main config file.
    let is_in_main_file = || {
        live.route != Route::DropIn && !live.base.overlays.contains_key(parallel)
            || live.in_config_file(parallel).as_i64() > Some(1)
    };
    if live.integer(parallel) > 1 && live.boolean(serial).unwrap_or_else(|| !is_in_main_file()) {
        validator.clash(
            &names,
            format!("{parallel} above 1 needs {serial} to be false."),
            "Set serializeImagePulls to false.",
        );
    }
    let names @ [allowed, policy] =
        [field::PRELOADED_IMAGES_VERIFICATION_ALLOWLIST, field::IMAGE_PULL_CREDENTIALS_VERIFICATION_POLICY];
    if live.is_set(allowed) && live.text(policy) != "NeverVerifyAllowlistedImages" {
        validator.clash(
            &names,
            format!("{allowed} needs another {policy}."),
            "Set the policy to NeverVerifyAllowlistedImages.",
        );
    }
}

fn shutdown(validator: &mut Validator<'_>) {
    let names @ [critical, whole] =
        [field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS, field::SHUTDOWN_GRACE_PERIOD];
    let [part, all] = names.map(|name| validator.live.duration(name));
    if part > all {
        let message = format!("{critical} ({part}) is a part of {whole} ({all}), so it cannot be longer.");
        validator.clash(&names, message, "Make shutdownGracePeriod at least as long.");
    }
}

fn enforcement(validator: &mut Validator<'_>) {
    const FIELD: &str = field::ENFORCE_NODE_ALLOCATABLE;
    let live = validator.live;
    let enforced = live.list(FIELD);
    let has = |item: &str| enforced.iter().any(|enforced| enforced == item);
    let is_off = enforced.is_empty() || has("none") && live.release.has(Behaviour::NoneWithoutQosCgroups);
    if live.boolean(field::CGROUPS_PER_QOS) == Some(false) && !is_off {
        validator.clash(
            &[field::CGROUPS_PER_QOS, FIELD],
            format!("With cgroupsPerQOS false, {FIELD} must be empty."),
            "Set enforceNodeAllocatable to [].",
        );
    }
    if has("none") && enforced.len() > 1 {
        validator.clash(&[FIELD], format!("In {FIELD}, none must stand alone."), "Keep none, or the others.");
    } else if live.release.has(Behaviour::RepeatedEnforcementRefused)
        && enforced.iter().map(String::as_str).collect::<BTreeSet<_>>().len() < enforced.len()
    {
        validator.clash(&[FIELD], format!("{FIELD} repeats an item."), "Give each once.");
    }
    for (item, cgroup) in
        [("system-reserved", field::SYSTEM_RESERVED_CGROUP), ("kube-reserved", field::KUBE_RESERVED_CGROUP)]
    {
        let compressible = format!("{item}-compressible");
        if has(item) && has(&compressible) {
            validator.clash(
                &[FIELD],
                format!("{item} and {compressible} exclude each other."),
                "Keep one of them.",
            );
        }
        if (has(item) || has(&compressible)) && !live.is_set(cgroup) {
            validator.clash(
                &[FIELD, cgroup],
                format!("Enforcing {item} needs {cgroup}."),
                &format!("Set {cgroup} to a cgroup that exists."),
            );
        }
    }
}

fn soft_eviction(validator: &mut Validator<'_>) {
    let names @ [soft, grace] = [field::EVICTION_SOFT, field::EVICTION_SOFT_GRACE_PERIOD];
    let [thresholds, periods] = names.map(|name| validator.live.get(name));
    let is_on = |threshold: &serde_json::Value| *threshold != "0%" && *threshold != "100%";
    for (signal, _) in thresholds
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(signal, threshold)| is_on(threshold) && periods.get(signal).is_none())
    {
        validator.clash(
            &names,
            format!("{soft} has {signal}, and {grace} does not."),
            &format!("Give {signal} a grace period, such as 1m30s."),
        );
    }
}

fn logging(validator: &mut Validator<'_>) {
    const FORMAT: &str = field::LOGGING_FORMAT;
    const VERBOSITY: &str = field::LOGGING_VERBOSITY;
    /// The JSON logger keeps its level in one signed byte.
    const MOST_VERBOSITY: i64 = 128;
    let live = validator.live;
    if live.text(FORMAT) != "json" {
        return;
    }
    if live.integer(VERBOSITY) > MOST_VERBOSITY {
        let message = format!(
            "With the json format, a {VERBOSITY} above {MOST_VERBOSITY} overflows, and can silence the log."
        );
        validator.clash(&[VERBOSITY, FORMAT], message, "Give 10 or less, which logs nearly everything.");
    }
    for name in Vocabulary::TextLogFlags.names(live.release).chain([field::LOGGING_VMODULE]) {
        let default = live.default(name);
        if live.get(name) != default && (live.is_set(name) || !default.is_null()) {
            let message = format!("{name} works only with the text format.");
            validator.clash(&[name, FORMAT], message, "Remove it, or set logging.format to text.");
        }
    }
}

fn pod_sysctls(validator: &mut Validator<'_>) {
    const FIELD: &str = field::DEFAULT_POD_SYSCTLS;
    let sysctls = validator.live.get(FIELD);
    let names = sysctls.as_object().into_iter().flat_map(|sysctls| sysctls.keys());
    for name in names.filter(|name| name.contains('/') && sysctls.get(name.replace('/', ".")).is_some()) {
        validator.clash(
            &[FIELD],
            format!("{FIELD} has {name} twice, with slashes and with dots."),
            "Keep one.",
        );
    }
}

fn cloud_provider(validator: &mut Validator<'_>) {
    const FLAG: &str = flag::CLOUD_PROVIDER;
    const HELP: &str = "Use external, and run the provider's cloud controller manager.";
    let (provider, release) = (validator.live.text(FLAG), validator.live.release);
    if provider.is_empty() || provider == "external" {
        return;
    }
    let is_disabled =
        Gate::find(gate::DISABLE_CLOUD_PROVIDERS, release).is_some_and(|gate| validator.live.gate(gate.name));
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
    if let Some(finding) = validator.refuse(Code::UnsupportedCloudProvider, &[FLAG], message, &help) {
        finding.about(&provider);
    }
}

fn dual_stack(validator: &mut Validator<'_>) {
    const WHAT: &str = "A second node address";
    let live = validator.live;
    let names @ [addresses, provider] = [flag::NODE_IP, flag::CLOUD_PROVIDER];
    if !live.text(addresses).trim_matches(',').contains(',') {
        return;
    }
    let cloud_gate = Gate::presence(gate::CLOUD_DUAL_STACK_NODE_I_PS, live.release);
    if !live.release.has(Behaviour::DualStackNodeIp) {
        let since = Behaviour::DualStackNodeIp.releases().first;
        validator.refuse(
            Code::InvalidValue,
            &[addresses],
            format!("The kubelet takes two node addresses from {since}."),
            "Give one address.",
        );
    } else if !live.gate(gate::I_PV6_DUAL_STACK) {
        needs_gate(validator, addresses, WHAT, gate::I_PV6_DUAL_STACK);
    } else if live.is_set(provider)
        && (live.text(provider) != "external" || matches!(cloud_gate, Presence::NotYet(..)))
    {
        validator.clash(
            &names,
            format!("In {} this cloud provider takes only one node address.", live.release),
            "Give one address.",
        );
    } else if live.is_set(provider) && !live.gate(gate::CLOUD_DUAL_STACK_NODE_I_PS) {
        needs_gate(validator, addresses, WHAT, gate::CLOUD_DUAL_STACK_NODE_I_PS);
    }
}
