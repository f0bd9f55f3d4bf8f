//! A kops Cluster or InstanceGroup.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::groups::{self, Group, UNNAMED};
use super::registries::{Mirrors, UrlPath};
use super::{api_group, kind_of, labels, value_at, word_at};
use crate::catalog::{FLAGS, Field, FieldKind, Tool, field, flag};
use crate::document::Value;
use crate::finding::{Code, Place, Report, listed, respelt};
use crate::types::DOCKER_HUB;

pub const GROUP: &str = "InstanceGroup";
const CLUSTER: &str = "Cluster";

/// kops' names that differ from a field's or a flag's by more than spelling.
const RENAMED: [(&str, &str); 15] = [
    ("anonymousAuth", field::AUTHENTICATION_ANONYMOUS_ENABLED),
    ("authenticationTokenWebhook", field::AUTHENTICATION_WEBHOOK_ENABLED),
    ("authenticationTokenWebhookCacheTtl", field::AUTHENTICATION_WEBHOOK_CACHE_TTL),
    ("authorizationMode", field::AUTHORIZATION_MODE),
    ("clientCaFile", field::AUTHENTICATION_X509_CLIENT_CA_FILE),
    ("crashLoopBackOffMaxContainerRestartPeriod", field::CRASH_LOOP_BACK_OFF_MAX_CONTAINER_RESTART_PERIOD),
    ("eventQPS", field::EVENT_RECORD_QPS),
    ("experimentalAllowedUnsafeSysctls", field::ALLOWED_UNSAFE_SYSCTLS),
    ("logFormat", field::LOGGING_FORMAT),
    ("logLevel", flag::V),
    ("memorySwapBehavior", field::MEMORY_SWAP_SWAP_BEHAVIOR),
    ("networkPluginName", flag::NETWORK_PLUGIN),
    ("kubeconfigPath", flag::KUBECONFIG),
    ("podManifestPath", field::STATIC_POD_PATH),
    ("volumePluginDirectory", field::VOLUME_PLUGIN_DIR),
];

/// Other tools have a kind Cluster too.
pub fn is_object(object: &Value) -> bool {
    matches!(kind_of(object), Some(CLUSTER | GROUP))
        && object.get("spec").is_some()
        && api_group(object).is_none_or(|group| ["kops", "kops.k8s.io"].contains(&group))
}

/// The name of an InstanceGroup of workers.
pub fn group(object: &Value) -> Option<&str> {
    let is_of_workers = word_at(object, "spec.role").is_none_or(|role| role.eq_ignore_ascii_case("Node"));
    (is_object(object) && kind_of(object) == Some(GROUP) && is_of_workers)
        .then(|| word_at(object, "metadata.name").unwrap_or(UNNAMED))
}

/// The documents of the one cluster that the group belongs to.
pub fn clusters<'a>(
    objects: &[&'a Value],
    chosen: Option<&Group<'_>>,
    report: &mut Report,
) -> Vec<&'a Value> {
    let name_of = |cluster: &&'a Value| word_at(cluster, "metadata.name");
    let mut clusters = objects.to_vec();
    clusters.retain(|object| is_object(object) && kind_of(object) == Some(CLUSTER));
    let own = (objects.iter())
        .filter(|object| group(object).is_some() && !groups::is_of_another(object, chosen))
        .find_map(|object| value_at(object, "metadata.labels")?.get("kops.k8s.io/cluster")?.word());
    if own.is_some() && clusters.iter().any(|cluster| name_of(cluster) == own) {
        clusters.retain(|cluster| name_of(cluster).is_none() || name_of(cluster) == own);
    }
    let names: BTreeSet<&str> = clusters.iter().filter_map(name_of).collect();
    if names.len() > 1 {
        let message = format!("The input has several kops clusters: {}.", listed(names, "and"));
        report.error(Code::Conflict, &Place::default(), message, "Give the documents of one.");
    }
    clusters
}

pub fn read(document: &Value, draft: &mut Draft<'_>) {
    let Some(spec) = document.get("spec") else { return };
    if kind_of(document) == Some(GROUP) && group(document).is_none() {
        let name = word_at(document, "metadata.name").unwrap_or(UNNAMED);
        return draft.leave_out(&spec.at(format!("The InstanceGroup {name}")), "its role is not Node");
    }
    draft.tools.insert(Tool::Kops);
    let mut others = Vec::new();
    for (key, input) in spec.entries().into_iter().flatten() {
        let path = format!("spec.{key}");
        match key.as_str() {
            "kubernetesVersion" => draft.option("kubernetes_version", input, &path),
            "containerRuntime" => draft.option("container_runtime", input, &path),
            "taints" => draft.option("node_extra_taints", input, &path),
            "nodeLabels" => labels::read(input, &path, draft),
            "kubelet" => {
                input.entries().into_iter().flatten().for_each(|(name, value)| kubelet(name, value, draft))
            }
            "containerd" | "docker" => others.extend(runtime(input, &path, draft)),
            "clusterDNSDomain" => draft.field(field::CLUSTER_DOMAIN, input, &path),
            "kubeDNS" if node_local_dns(input, &path, draft) => others.push(format!("the rest of {path}")),
            "egressProxy" => proxy(input, &path, draft),
            "networking" if input.get("egressProxy").is_some() => {
                input.get("egressProxy").inspect(|input| proxy(input, &path, draft));
                others.push(format!("the rest of {path}"));
            }
            "role" => {}
            _ => others.push(path),
        }
    }
    draft.pass_over(others.iter().map(String::as_str));
}

/// Whether pods ask a cache on their node. `spec.kubelet.clusterDNS` is read later, and wins.
fn node_local_dns(dns: &Value, path: &str, draft: &mut Draft<'_>) -> bool {
    if value_at(dns, "nodeLocalDNS.enabled").and_then(Value::boolean) != Some(true) {
        return false;
    }
    let address = word_at(dns, "nodeLocalDNS.localIP").or(Tool::Kops.default_of("localIP"));
    address.inspect(|address| draft.field(field::CLUSTER_DNS, &dns.with_text(address), path));
    true
}

/// kops uses its one proxy for both schemes.
fn proxy(settings: &Value, path: &str, draft: &mut Draft<'_>) {
    let Some(host) = word_at(settings, "httpProxy.host") else {
        return draft.leave_out(&settings.at(path), "it names no host");
    };
    let port = word_at(settings, "httpProxy.port").map(|port| format!(":{port}")).unwrap_or_default();
    let url = settings.with_text(&format!("http://{}{port}", host.trim_start_matches("http://")));
    draft.proxy("http", &url, path);
    draft.proxy("https", &url, path);
    settings.get("excludes").inspect(|excludes| draft.proxy("no_proxy", excludes, path));
}

/// containerd has them by registry, and Docker only those of Docker Hub.
fn mirrors(input: &Value, path: &str, draft: &mut Draft<'_>) {
    let Some(registries) = input.entries() else {
        return draft.mirrors(Mirrors::listed(DOCKER_HUB, input, UrlPath::Project, path));
    };
    for (registry, urls) in registries {
        draft.mirrors(Mirrors::listed(registry, urls, UrlPath::Api, path));
    }
}

fn kubelet(name: &str, input: &Value, draft: &mut Draft<'_>) {
    let path = format!("spec.kubelet.{name}");
    let fields = Field::below("").filter(|field| field.kind != FieldKind::Object).map(|field| field.path);
    let flag = || {
        FLAGS
            .iter()
            .find(|flag| flag.name.replace('-', "").eq_ignore_ascii_case(name))
            .map(|flag| format!("--{}", flag.name))
    };
    let renamed =
        RENAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, setting)| *setting);
    match (name, renamed.or_else(|| respelt(name, fields)).map(str::to_owned).or_else(flag)) {
        ("taints", _) => draft.option("node_extra_taints", input, &path),
        ("nodeLabels", _) => labels::read(input, &path, draft),
        ("hostnameOverride", _) if input.word().is_some_and(|name| name.starts_with('@')) => {
            draft.leave_out(&input.at(path), "kops works its value out on the node");
        }
        (_, Some(setting)) => draft.setting(&setting, input, &path),
        (_, None) => draft.leave_out(&input.at(path), "the kubelet has no such field or flag"),
    }
}

/// Gives the keys that it does not know.
fn runtime(settings: &Value, path: &str, draft: &mut Draft<'_>) -> Vec<String> {
    let mut others = Vec::new();
    for (key, input) in settings.entries().into_iter().flatten() {
        let path = format!("{path}.{key}");
        let driver =
            input.items().iter().find_map(|option| option.word()?.strip_prefix("native.cgroupdriver="));
        match (key.as_str(), driver) {
            ("sandboxImage", _) => draft.option("pause_image", input, &path),
            ("registryMirrors", _) => mirrors(input, &path, draft),
            ("address", _) => draft.option("cri_socket", input, &path),
            ("configAdditions", _) => others.extend(containerd_additions(input, &path, draft)),
            ("execOpt", Some(driver)) => draft.field(field::CGROUP_DRIVER, &input.with_text(driver), &path),
            _ => others.push(path),
        }
    }
    others
}

/// Keys of containerd's own config, each with its whole path. Gives those that are not its pause image.
fn containerd_additions(additions: &Value, path: &str, draft: &mut Draft<'_>) -> Vec<String> {
    let mut others = Vec::new();
    for (key, input) in additions.entries().into_iter().flatten() {
        let path = format!("{path}.{key}");
        if key.ends_with(".sandbox_image") || key.ends_with(".pinned_images.sandbox") {
            draft.option("pause_image", input, &path);
        } else {
            others.push(path);
        }
    }
    others
}
