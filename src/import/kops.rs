//! A kops Cluster or InstanceGroup.

use super::draft::Draft;
use crate::catalog::{FLAGS, Field, FieldKind, field, flag};
use crate::finding::respelt;
use crate::request::Value;

/// kops' names that differ from a field's or a flag's by more than spelling.
const RENAMED: [(&str, &str); 14] = [
    ("anonymousAuth", field::AUTHENTICATION_ANONYMOUS_ENABLED),
    ("authenticationTokenWebhook", field::AUTHENTICATION_WEBHOOK_ENABLED),
    ("authenticationTokenWebhookCacheTtl", field::AUTHENTICATION_WEBHOOK_CACHE_TTL),
    ("authorizationMode", field::AUTHORIZATION_MODE),
    ("clientCaFile", field::AUTHENTICATION_X509_CLIENT_CA_FILE),
    ("crashLoopBackOffMaxContainerRestartPeriod", field::CRASH_LOOP_BACK_OFF_MAX_CONTAINER_RESTART_PERIOD),
    ("eventQPS", field::EVENT_RECORD_QPS),
    ("logFormat", field::LOGGING_FORMAT),
    ("logLevel", flag::V),
    ("memorySwapBehavior", field::MEMORY_SWAP_SWAP_BEHAVIOR),
    ("networkPluginName", flag::NETWORK_PLUGIN),
    ("kubeconfigPath", flag::KUBECONFIG),
    ("podManifestPath", field::STATIC_POD_PATH),
    ("volumePluginDirectory", field::VOLUME_PLUGIN_DIR),
];

pub fn read(document: &Value, draft: &mut Draft<'_>) {
    let Some(spec) = document.get("spec") else { return };
    if spec.get("role").and_then(Value::word).is_some_and(|role| role != "Node") {
        return draft.leave_out(&spec.at("An InstanceGroup"), "its role is not Node");
    }
    let mut others = Vec::new();
    for (key, input) in spec.entries().into_iter().flatten() {
        let path = format!("spec.{key}");
        match key.as_str() {
            "kubernetesVersion" => draft.option("kubernetes_version", input, &path),
            "containerRuntime" => draft.option("container_runtime", input, &path),
            "taints" => draft.option("node_extra_taints", input, &path),
            "nodeLabels" => draft.option("node_labels", input, &path),
            "kubelet" => {
                input.entries().into_iter().flatten().for_each(|(name, value)| kubelet(name, value, draft))
            }
            "containerd" | "docker" => others.extend(runtime(input, &path, draft)),
            "role" => {}
            _ => others.push(path),
        }
    }
    draft.pass_over(others.iter().map(String::as_str));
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
        ("nodeLabels", _) => draft.option("node_labels", input, &path),
        ("hostnameOverride", _) if input.word().is_some_and(|name| name.starts_with('@')) => {
            draft.leave_out(&input.at(path), "kops works its value out on the node");
        }
        (_, Some(flag)) if flag.starts_with("--") => {
            match draft.literal(input, &path).as_ref().map(|input| input.text()) {
                Some(Some(text)) => draft.flag(&flag, text, &input.at(path)),
                Some(None) => draft.leave_out(&input.at(path), "its value is not text"),
                None => {}
            }
        }
        (_, Some(field)) => draft.field(&field, input, &path),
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
            ("execOpt", Some(driver)) => draft.field(field::CGROUP_DRIVER, &input.with_text(driver), &path),
            _ => others.push(path),
        }
    }
    others
}
