//! The settings that Kubespray's templates work out from several variables, or write in another form.

use crate::catalog::{Field, Release, Tool, field, gate};
use crate::document::{Content, Map, Value};
use crate::finding::Code;
use crate::import::draft::Draft;
use crate::import::{labels, patches, word_at};
use crate::settings::gate_in;

/// A variable that stands for one of these settings outright is read later, and wins.
pub fn read(variables: &Map, draft: &mut Draft<'_>) {
    kubeadm_patches(variables, draft);
    respelt(variables, draft);
    controller_address(variables, draft);
    node_ip(variables, draft);
    cluster_dns(variables, draft);
    pause_image(variables, draft);
    reserved_cgroup("kube_reserved", field::KUBE_RESERVED_CGROUP, variables, draft);
    reserved_cgroup("system_reserved", field::SYSTEM_RESERVED_CGROUP, variables, draft);
    tracing(variables, draft);
    if variables.contains_key("kubelet_feature_gates") {
        leave_out_unless(&["kube_feature_gates"], "kubelet_feature_gates is empty", variables, draft);
    } else if let Some(gates) = variables.get("kube_feature_gates") {
        draft.option("feature_gates", gates, "kube_feature_gates");
    }
    if let Some(input) = variables.get("node_labels") {
        labels::read(input, "node_labels", draft);
    }
}

/// Leaves out those of `names` that are given. `condition` is what Kubespray needs to use them.
pub fn leave_out_unless(names: &[&str], condition: &str, variables: &Map, draft: &mut Draft<'_>) {
    for name in names {
        if let Some(input) = variables.get(*name) {
            draft.leave_out(&input.at(*name), &format!("Kubespray uses it only if {condition}"));
        }
    }
}

fn word<'a>(name: &str, variables: &'a Map) -> Option<&'a str> {
    variables.get(name)?.word()
}

fn word_or_default<'a>(name: &str, variables: &'a Map) -> &'a str {
    word(name, variables).or(Tool::Kubespray.default_of(name)).unwrap_or_default()
}

/// A variable that is true or false. Any other value is left out.
fn switch(name: &str, variables: &Map, draft: &mut Draft<'_>) -> Option<bool> {
    let input = draft.literal(variables.get(name)?, name)?;
    if input.boolean().is_none() {
        draft.leave_out(&input.at(name), "it is neither true nor false");
    }
    input.boolean()
}

/// Sets `setting` to text that was worked out from the variable `name`, which is given.
fn set(setting: &str, text: &str, name: &str, variables: &Map, draft: &mut Draft<'_>) {
    draft.setting(setting, &variables[name].with_text(text), name);
}

pub fn is_cgroupfs(variables: &Map) -> bool {
    match word("kubelet_cgroup_driver", variables) {
        Some(driver) => driver == "cgroupfs",
        None => variables.get("containerd_use_systemd_cgroup").and_then(Value::boolean) == Some(false),
    }
}

fn respelt(variables: &Map, draft: &mut Draft<'_>) {
    let name = "kubelet_authorization_mode_webhook";
    if let Some(is_on) = switch(name, variables, draft) {
        set(field::AUTHORIZATION_MODE, if is_on { "Webhook" } else { "AlwaysAllow" }, name, variables, draft);
    }
    let name = "containerd_use_systemd_cgroup";
    if word("container_manager", variables).is_some_and(|runtime| runtime != "containerd") {
        leave_out_unless(&[name], "container_manager is containerd", variables, draft);
    } else if let Some(is_on) = switch(name, variables, draft) {
        set(field::CGROUP_DRIVER, if is_on { "systemd" } else { "cgroupfs" }, name, variables, draft);
    }
    if let Some(provider) = variables.get("cloud_provider") {
        // Oracle's provider was never part of the kubelet.
        let provider =
            if provider.word() == Some("oci") { provider.with_text("external") } else { provider.clone() };
        draft.option("cloud_provider", &provider, "cloud_provider");
    }
    if let Some(folder) = word("kube_cert_dir", variables) {
        let path = format!("{}/ca.crt", folder.trim_end_matches('/'));
        set("ca_cert_path", &path, "kube_cert_dir", variables, draft);
    }
}

fn controller_address(variables: &Map, draft: &mut Draft<'_>) {
    const BALANCER: &str = "loadbalancer_apiserver";
    const DOMAIN: &str = "apiserver_loadbalancer_domain_name";
    const PORT: &str = "kube_apiserver_port";
    let Some(balancer) = variables.get(BALANCER) else {
        if let Some(port) = variables.get(PORT) {
            draft.leave_out(&port.at(PORT), "the variables do not give the API server's host");
        }
        return leave_out_unless(&[DOMAIN], "loadbalancer_apiserver is given", variables, draft);
    };
    let port = word_at(balancer, "port").unwrap_or(word_or_default(PORT, variables));
    let address = match word(DOMAIN, variables).or(word_at(balancer, "address")) {
        Some(host) if host.contains(':') && !host.starts_with('[') => format!("[{host}]:{port}"),
        Some(host) => format!("{host}:{port}"),
        None => return draft.leave_out(&balancer.at(BALANCER), "it has no address"),
    };
    set("controller_address", &address, BALANCER, variables, draft);
}

fn node_ip(variables: &Map, draft: &mut Draft<'_>) {
    let given: Vec<&str> = ["ip", "ip6"].into_iter().filter(|name| variables.contains_key(*name)).collect();
    let addresses: Vec<&str> = given.iter().filter_map(|name| word(name, variables)).collect();
    if let Some(name) = given.first() {
        set("node_ip", &addresses.join(","), name, variables, draft);
    }
}

/// The address of CoreDNS is the cluster's, so only a cache on the node or a server of one's own is set.
fn cluster_dns(variables: &Map, draft: &mut Draft<'_>) {
    const SWITCH: &str = "enable_nodelocaldns";
    const CACHE: &str = "nodelocaldns_ip";
    const MODE: &str = "dns_mode";
    const MANUAL: &str = "manual_dns_server";
    // The cache is on unless it is switched off.
    if switch(SWITCH, variables, draft) != Some(false) {
        if let Some(name) = [CACHE, SWITCH].into_iter().find(|name| variables.contains_key(*name)) {
            set(field::CLUSTER_DNS, word_or_default(CACHE, variables), name, variables, draft);
        }
        return leave_out_unless(&[MODE, MANUAL], "enable_nodelocaldns is false", variables, draft);
    }
    leave_out_unless(&[CACHE], "enable_nodelocaldns is true", variables, draft);
    match (variables.get(MODE), variables.get(MANUAL)) {
        (Some(mode), Some(server)) if mode.word() == Some("manual") => {
            return draft.field(field::CLUSTER_DNS, server, MANUAL);
        }
        (Some(mode), _) => draft.leave_out(&mode.at(MODE), "a worker gets its DNS server from the cluster"),
        (None, _) => {}
    }
    leave_out_unless(&[MANUAL], "dns_mode is manual", variables, draft);
}

fn pause_image(variables: &Map, draft: &mut Draft<'_>) {
    const REPOSITORY: &str = "pod_infra_image_repo";
    const REGISTRY: &str = "kube_image_repo";
    let repository = match word(REPOSITORY, variables) {
        Some(repository) => repository.to_owned(),
        None => format!("{}/pause", word_or_default(REGISTRY, variables)),
    };
    let first_given =
        |names: [&'static str; 2]| names.into_iter().find(|name| word(name, variables).is_some());
    if let Some(tag) = first_given(["pod_infra_image_tag", "pod_infra_version"]) {
        let image = format!("{repository}:{}", word_or_default(tag, variables));
        set("pause_image", &image, first_given([REPOSITORY, REGISTRY]).unwrap_or(tag), variables, draft);
    } else if let Some(name) = first_given([REPOSITORY, REGISTRY]) {
        let reason =
            format!("pod_infra_image_tag is not given; pause_image would be {repository} with a tag");
        draft.leave_out(&variables[name].at(name), &reason);
    }
}

/// `name` is the variable that switches the cgroup on, and begins the names of the others.
fn reserved_cgroup(name: &str, setting: &str, variables: &Map, draft: &mut Draft<'_>) {
    let cgroup = format!("{name}_cgroups");
    let slice = format!("{name}_cgroups_for_service_slice");
    if switch(name, variables, draft) != Some(true) {
        return leave_out_unless(&[&cgroup, &slice], &format!("{name} is true"), variables, draft);
    }
    match variables.get(&cgroup) {
        // The sample inventory spells the default out, as a template of the slice.
        Some(input) if !input.word().is_some_and(|text| text.contains(&slice)) => {
            draft.field(setting, input, &cgroup)
        }
        _ => set(setting, &format!("/{}", word_or_default(&slice, variables)), name, variables, draft),
    }
}

fn tracing(variables: &Map, draft: &mut Draft<'_>) {
    const SWITCH: &str = "kubelet_tracing";
    const ENDPOINT: &str = "kubelet_tracing_endpoint";
    const RATE: &str = "kubelet_tracing_sampling_rate_per_million";
    if switch(SWITCH, variables, draft) != Some(true) {
        return leave_out_unless(&[ENDPOINT, RATE], "kubelet_tracing is true", variables, draft);
    }
    set(field::TRACING_ENDPOINT, word_or_default(ENDPOINT, variables), SWITCH, variables, draft);
    set(field::TRACING_SAMPLING_RATE_PER_MILLION, word_or_default(RATE, variables), SWITCH, variables, draft);
}

fn kubeadm_patches(variables: &Map, draft: &mut Draft<'_>) {
    const PATCHES: &str = "kubeadm_patches";
    const FOLDER: &str = "kubeadm_patches_dir";
    let Some(list) = variables.get(PATCHES) else {
        return leave_out_unless(&[FOLDER], "kubeadm_patches has a patch", variables, draft);
    };
    if !matches!(list.content, Content::List(_)) {
        return draft.leave_out(&list.at(PATCHES), "it does not hold the patches themselves");
    }
    for item in list.items() {
        match item.get("patch") {
            Some(patch) if word_at(item, "target") == Some(patches::TARGET) => {
                patches::read(patch, PATCHES, draft)
            }
            _ => draft.leave_out(&item.at(format!("An item of {PATCHES}")), "it is no patch for the kubelet"),
        }
    }
    variables.get(FOLDER).inspect(|folder| draft.option("patches_directory", folder, FOLDER));
}

/// Where Kubespray allows swap it also lets pods use it, which the kubelet alone would not.
pub fn swap_behavior(variables: &Map, draft: &mut Draft<'_>) {
    const FAIL_SWAP_ON: &str = "kubelet_fail_swap_on";
    const BEHAVIOR: &str = "kubelet_swap_behavior";
    const FIELD: &str = field::MEMORY_SWAP_SWAP_BEHAVIOR;
    if variables.get(FAIL_SWAP_ON).and_then(Value::boolean) != Some(false) {
        return leave_out_unless(&[BEHAVIOR], "kubelet_fail_swap_on is false", variables, draft);
    }
    // The free-form variables have set it.
    if draft.fields.contains_key(FIELD) {
        return;
    }
    if let Some(behavior) = variables.get(BEHAVIOR) {
        return draft.field(FIELD, behavior, BEHAVIOR);
    }
    let release = draft.release().unwrap_or(Release::NEWEST);
    if Field::find(FIELD, release).is_some() && gate_in(&draft.gates(), gate::NODE_SWAP, release) {
        let behavior = word_or_default(BEHAVIOR, variables);
        set(FIELD, behavior, FAIL_SWAP_ON, variables, draft);
        let message =
            format!("With swap allowed, Kubespray sets {FIELD} to {behavior}, and so does the request.");
        let help = "Change it to NoSwap to keep pods out of swap.";
        draft.report.note(Code::NotImported, &variables[FAIL_SWAP_ON].at(FAIL_SWAP_ON), message, help);
    }
}
