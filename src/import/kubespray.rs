//! Kubespray's variables, and the one role variable that Epiphany has.

use super::draft::Draft;
use crate::catalog::field;
use crate::request::{Map, RequestOption, Value};

/// Each variable with the option or config field that it becomes. A resource follows its field after a space.
#[rustfmt::skip]
const VARIABLES: [(&str, &str); 52] = [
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
    ("kube_version", "kubernetes_version"),
    ("kubeadm_ignore_preflight_errors", "ignore_preflight_errors"),
    ("kubeadm_join_phases_skip", "skip_phases_join"),
    ("kubeadm_token", "token"),
    ("kubelet_address", "node_ip"),
    ("kubelet_bind_address", field::ADDRESS),
    ("kubelet_cgroup_driver", field::CGROUP_DRIVER),
    ("kubelet_cpu_manager_policy", field::CPU_MANAGER_POLICY),
    ("kubelet_cpu_manager_policy_options", field::CPU_MANAGER_POLICY_OPTIONS),
    ("kubelet_enforce_node_allocatable", field::ENFORCE_NODE_ALLOCATABLE),
    ("kubelet_event_record_qps", field::EVENT_RECORD_QPS),
    ("kubelet_fail_cgroup_v1", field::FAIL_CGROUP_V1),
    ("kubelet_fail_swap_on", field::FAIL_SWAP_ON),
    ("kubelet_feature_gates", "feature_gates"),
    ("kubelet_image_gc_high_threshold", field::IMAGE_GC_HIGH_THRESHOLD_PERCENT),
    ("kubelet_image_gc_low_threshold", field::IMAGE_GC_LOW_THRESHOLD_PERCENT),
    ("kubelet_logfiles_max_nr", field::CONTAINER_LOG_MAX_FILES),
    ("kubelet_logfiles_max_size", field::CONTAINER_LOG_MAX_SIZE),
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
    ("kubelet_swap_behavior", field::MEMORY_SWAP_SWAP_BEHAVIOR),
    ("kubelet_topology_manager_policy", field::TOPOLOGY_MANAGER_POLICY),
    ("kubelet_topology_manager_scope", field::TOPOLOGY_MANAGER_SCOPE),
    ("node_labels", "node_labels"),
    ("node_taints", "node_extra_taints"),
    ("pod_infra_image_repo", "pause_image"),
    ("system_cpu_reserved", "systemReserved cpu"),
    ("system_ephemeral_storage_reserved", "systemReserved ephemeral-storage"),
    ("system_memory_reserved", "systemReserved memory"),
    ("system_pid_reserved", "systemReserved pid"),
    // These are free-form, and beat the ones above.
    ("kubelet_config_extra_args", "kubelet_extra_config"),
    ("kubelet_custom_config", "kubelet_extra_config"),
    ("kubelet_custom_flags", "kubelet_extra_arguments"),
    ("kubelet_node_custom_flags", "kubelet_extra_arguments"),
];
const TAG: &str = "pod_infra_image_tag";

pub fn knows(variable: &str) -> bool {
    VARIABLES.iter().any(|(known, _)| *known == variable)
}

pub fn read(variables: &Map, draft: &mut Draft<'_>) {
    let given = |name: &str| variables.get(name).filter(|input| !input.is_null());
    for (variable, target) in VARIABLES {
        let Some(input) = given(variable) else { continue };
        let (name, input) = match (variable, target.split_once(' ')) {
            ("kube_feature_gates", _)
                if given("kubelet_feature_gates").is_some_and(|gates| !gates.items().is_empty()) =>
            {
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
            // Kubespray's own default is the two characters "".
            ("kubelet_enforce_node_allocatable", _) if input.word() == Some("\"\"") => {
                (target, input.with_text(""))
            }
            (_, Some((name, key))) => (name, input.clone().under(key)),
            (_, None) => (target, input.clone()),
        };
        match RequestOption::find(name) {
            Some(option) => draft.option(option.name, &input, variable),
            None => draft.field(name, &input, variable),
        }
    }
    let is_used = |name: &str| knows(name) || name == TAG && given("pod_infra_image_repo").is_some();
    draft.pass_over(variables.keys().map(String::as_str).filter(|name| !is_used(name)));
}
