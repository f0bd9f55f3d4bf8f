//! Kubespray's variables, and the one role variable that Epiphany has.

use super::draft::Draft;
use crate::catalog::{Field, Release, field, gate};
use crate::document::{Content, Map, Value};
use crate::finding::{Code, Place, listed};
use crate::request::RequestOption;
use crate::settings::gate_in;

/// Each variable with the option or config field that it becomes. A resource follows its field after a space.
#[rustfmt::skip]
const VARIABLES: [(&str, &str); 64] = [
    ("container_manager", "container_runtime"),
    ("cri_socket", "cri_socket"),
    ("discovery_timeout", "timeouts discovery"),
    ("eviction_hard", field::EVICTION_HARD),
    ("kube_cpu_reserved", "kubeReserved cpu"),
    ("kube_ephemeral_storage_reserved", "kubeReserved ephemeral-storage"),
    ("kube_feature_gates", "feature_gates"),
    ("kube_memory_reserved", "kubeReserved memory"),
    ("kube_override_hostname", "node_name"),
    ("kube_pid_reserved", "kubeReserved pid"),
    ("kube_read_only_port", field::READ_ONLY_PORT),
    ("kube_resolv_conf", field::RESOLV_CONF),
    ("kube_version", "kubernetes_version"),
    ("kubeadm_ignore_preflight_errors", "ignore_preflight_errors"),
    ("kubeadm_join_phases_skip", "skip_phases_join"),
    ("kubeadm_token", "token"),
    ("kubelet_address", "node_ip"),
    ("kubelet_authentication_token_webhook", field::AUTHENTICATION_WEBHOOK_ENABLED),
    ("kubelet_authorization_mode_webhook", field::AUTHORIZATION_MODE),
    ("kubelet_bind_address", field::ADDRESS),
    ("kubelet_cgroup_driver", field::CGROUP_DRIVER),
    ("kubelet_cpu_manager_policy", field::CPU_MANAGER_POLICY),
    ("kubelet_cpu_manager_policy_options", field::CPU_MANAGER_POLICY_OPTIONS),
    ("kubelet_enforce_node_allocatable", field::ENFORCE_NODE_ALLOCATABLE),
    ("kubelet_event_record_qps", field::EVENT_RECORD_QPS),
    ("kubelet_fail_cgroup_v1", field::FAIL_CGROUP_V1),
    ("kubelet_fail_swap_on", field::FAIL_SWAP_ON),
    ("kubelet_feature_gates", "feature_gates"),
    ("kubelet_healthz_bind_address", field::HEALTHZ_BIND_ADDRESS),
    ("kubelet_healthz_port", field::HEALTHZ_PORT),
    ("kubelet_image_gc_high_threshold", field::IMAGE_GC_HIGH_THRESHOLD_PERCENT),
    ("kubelet_image_gc_low_threshold", field::IMAGE_GC_LOW_THRESHOLD_PERCENT),
    ("kubelet_kubelet_cgroups", field::KUBELET_CGROUPS),
    ("kubelet_logfiles_max_nr", field::CONTAINER_LOG_MAX_FILES),
    ("kubelet_logfiles_max_size", field::CONTAINER_LOG_MAX_SIZE),
    ("kubelet_make_iptables_util_chains", field::MAKE_IP_TABLES_UTIL_CHAINS),
    ("kubelet_max_parallel_image_pulls", field::MAX_PARALLEL_IMAGE_PULLS),
    ("kubelet_max_pods", field::MAX_PODS),
    ("kubelet_pod_pids_limit", field::POD_PIDS_LIMIT),
    ("kubelet_protect_kernel_defaults", field::PROTECT_KERNEL_DEFAULTS),
    ("kubelet_rotate_certificates", field::ROTATE_CERTIFICATES),
    ("kubelet_rotate_server_certificates", field::SERVER_TLS_BOOTSTRAP),
    ("kubelet_seccomp_default", field::SECCOMP_DEFAULT),
    ("kubelet_shutdown_grace_period", field::SHUTDOWN_GRACE_PERIOD),
    ("kubelet_shutdown_grace_period_critical_pods", field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS),
    ("kubelet_status_update_frequency", field::NODE_STATUS_UPDATE_FREQUENCY),
    ("kubelet_streaming_connection_idle_timeout", field::STREAMING_CONNECTION_IDLE_TIMEOUT),
    (SWAP_BEHAVIOR, field::MEMORY_SWAP_SWAP_BEHAVIOR),
    ("kubelet_topology_manager_policy", field::TOPOLOGY_MANAGER_POLICY),
    ("kubelet_topology_manager_scope", field::TOPOLOGY_MANAGER_SCOPE),
    ("node_labels", "node_labels"),
    ("node_taints", "node_extra_taints"),
    ("pod_infra_image_repo", "pause_image"),
    ("system_cpu_reserved", "systemReserved cpu"),
    ("system_ephemeral_storage_reserved", "systemReserved ephemeral-storage"),
    ("system_memory_reserved", "systemReserved memory"),
    ("system_pid_reserved", "systemReserved pid"),
    ("tls_cipher_suites", field::TLS_CIPHER_SUITES),
    ("tls_min_version", field::TLS_MIN_VERSION),
    // These are free-form, and beat the ones above.
    ("kubelet_config_extra_args", "kubelet_extra_config"),
    ("kubelet_node_config_extra_args", "kubelet_extra_config"),
    ("kubelet_custom_config", "kubelet_extra_config"),
    ("kubelet_custom_flags", "kubelet_extra_arguments"),
    ("kubelet_node_custom_flags", "kubelet_extra_arguments"),
];
const TAG: &str = "pod_infra_image_tag";
const SWAP_BEHAVIOR: &str = "kubelet_swap_behavior";

fn knows(variable: &str) -> bool {
    VARIABLES.iter().any(|(known, _)| *known == variable)
}

pub fn knows_any(variables: &Map) -> bool {
    variables.keys().any(|name| knows(name) || name == TAG)
}

/// The variables of all files together, for those that depend on each other.
pub fn variables(objects: &[&Value]) -> Map {
    let files = objects.iter().filter_map(|object| object.entries()).filter(|entries| knows_any(entries));
    files.flat_map(Map::clone).filter(|(_, input)| !input.is_null()).collect()
}

/// Kubespray writes no field for these, where an empty field would switch something off.
fn means_unset(input: &Value) -> bool {
    match &input.content {
        Content::List(items) => items.is_empty(),
        Content::Map(entries) => entries.is_empty(),
        _ => matches!(input.word(), Some("" | "\"\"" | "''")),
    }
}

/// `all` holds the variables of every file.
pub fn read(variables: &Map, all: &Map, draft: &mut Draft<'_>) {
    let given = |name: &str| all.get(name).filter(|input| !means_unset(input));
    let allows_swap = given("kubelet_fail_swap_on").and_then(Value::boolean) == Some(false);
    let mut unset = Vec::new();
    for (variable, target) in VARIABLES {
        let Some(input) = variables.get(variable).filter(|input| !input.is_null()) else { continue };
        let (name, input) = match (variable, target.split_once(' ')) {
            _ if means_unset(input) => {
                unset.push(variable);
                continue;
            }
            // A later file has taken the value back.
            _ if given(variable).is_none() => continue,
            (SWAP_BEHAVIOR, _) if !allows_swap => {
                draft.leave_out(
                    &input.at(variable),
                    "Kubespray uses it only if kubelet_fail_swap_on is false",
                );
                continue;
            }
            ("kubelet_authorization_mode_webhook", _) => match input.boolean() {
                Some(is_on) => (target, input.with_text(if is_on { "Webhook" } else { "AlwaysAllow" })),
                None => (target, input.clone()),
            },
            ("kube_feature_gates", _) if given("kubelet_feature_gates").is_some() => {
                draft.leave_out(&input.at(variable), "kubelet_feature_gates takes its place");
                continue;
            }
            ("pod_infra_image_repo", _) => match input.word().zip(given(TAG).and_then(Value::word)) {
                Some((repository, tag)) => (target, input.with_text(&format!("{repository}:{tag}"))),
                None => {
                    draft.leave_out(&input.at(variable), &format!("{TAG} is not given"));
                    continue;
                }
            },
            (_, Some((name, key))) => (name, input.clone().under(key)),
            (_, None) => (target, input.clone()),
        };
        match RequestOption::find(name) {
            Some(option) => draft.option(option.name, &input, variable),
            None => draft.field(name, &input, variable),
        }
    }
    if allows_swap && variables.contains_key("kubelet_fail_swap_on") && given(SWAP_BEHAVIOR).is_none() {
        default_swap_behavior(&variables["kubelet_fail_swap_on"], draft);
    }
    if !unset.is_empty() {
        let message =
            format!("For Kubespray these are not set, so they are left out: {}.", listed(unset, "and"));
        draft.report.note(Code::NotImported, &Place::default(), message, "Nothing needs to change.");
    }
    let is_used = |name: &str| knows(name) || name == TAG && given("pod_infra_image_repo").is_some();
    draft.pass_over(variables.keys().map(String::as_str).filter(|name| !is_used(name)));
}

/// Where Kubespray allows swap it also lets pods use it, which the kubelet alone would not.
fn default_swap_behavior(fail_swap_on: &Value, draft: &mut Draft<'_>) {
    const FIELD: &str = field::MEMORY_SWAP_SWAP_BEHAVIOR;
    let release = draft.release().unwrap_or(Release::NEWEST);
    let gates = draft.fields.get(field::FEATURE_GATES).map(|gates| gates.value.clone()).unwrap_or_default();
    let has_effect = Field::find(FIELD, release).is_some() && gate_in(&gates, gate::NODE_SWAP, release);
    if has_effect && !draft.fields.contains_key(FIELD) {
        draft.field(FIELD, &fail_swap_on.with_text("LimitedSwap"), SWAP_BEHAVIOR);
        let message =
            format!("With swap allowed, Kubespray sets {FIELD} to LimitedSwap, and so does the request.");
        let help = "Change it to NoSwap to keep pods out of swap.";
        draft.report.note(Code::NotImported, &fail_swap_on.at("kubelet_fail_swap_on"), message, help);
    }
}
