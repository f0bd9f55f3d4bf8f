//! The variables of Kubespray that have a counterpart in a request.

use crate::catalog::{field, flag};

/// The one role variable that Epiphany has.
pub const OF_EPIPHANY: &str = "kubelet_custom_config";

/// Each variable with the option, field or flag that it becomes. A map's key follows after a space.
#[rustfmt::skip]
pub const PLAIN: &[(&str, &str)] = &[
    ("container_manager", "container_runtime"),
    ("cri_socket", "cri_socket"),
    ("discovery_timeout", "timeouts discovery"),
    ("dns_domain", field::CLUSTER_DOMAIN),
    ("eviction_hard", field::EVICTION_HARD),
    ("kube_cpu_reserved", "kubeReserved cpu"),
    ("kube_ephemeral_storage_reserved", "kubeReserved ephemeral-storage"),
    ("kube_log_level", flag::V),
    ("kube_manifest_dir", field::STATIC_POD_PATH),
    ("kube_memory_reserved", "kubeReserved memory"),
    ("kube_override_hostname", "node_name"),
    ("kube_pid_reserved", "kubeReserved pid"),
    ("kube_read_only_port", field::READ_ONLY_PORT),
    ("kube_resolv_conf", field::RESOLV_CONF),
    ("kube_version", "kubernetes_version"),
    ("kubeadm_discovery_address", "controller_address"),
    ("kubeadm_ignore_preflight_errors", "ignore_preflight_errors"),
    ("kubeadm_join_phases_skip", "skip_phases_join"),
    ("kubeadm_token", "token"),
    ("kubelet_address", "node_ip"),
    ("kubelet_authentication_token_webhook", field::AUTHENTICATION_WEBHOOK_ENABLED),
    ("kubelet_bind_address", field::ADDRESS),
    ("kubelet_cgroup_driver", field::CGROUP_DRIVER),
    ("kubelet_cpu_manager_policy", field::CPU_MANAGER_POLICY),
    ("kubelet_cpu_manager_policy_options", field::CPU_MANAGER_POLICY_OPTIONS),
    ("kubelet_enforce_node_allocatable", field::ENFORCE_NODE_ALLOCATABLE),
    ("kubelet_event_record_qps", field::EVENT_RECORD_QPS),
    ("kubelet_fail_cgroup_v1", field::FAIL_CGROUP_V1),
    ("kubelet_fail_swap_on", field::FAIL_SWAP_ON),
    ("kubelet_feature_gates", "feature_gates"),
    ("kubelet_flexvolumes_plugins_dir", flag::VOLUME_PLUGIN_DIR),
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
    ("kubelet_runtime_cgroups", flag::RUNTIME_CGROUPS),
    ("kubelet_seccomp_default", field::SECCOMP_DEFAULT),
    ("kubelet_shutdown_grace_period", field::SHUTDOWN_GRACE_PERIOD),
    ("kubelet_shutdown_grace_period_critical_pods", field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS),
    ("kubelet_static_pod_path", field::STATIC_POD_PATH),
    ("kubelet_status_update_frequency", field::NODE_STATUS_UPDATE_FREQUENCY),
    ("kubelet_streaming_connection_idle_timeout", field::STREAMING_CONNECTION_IDLE_TIMEOUT),
    ("kubelet_topology_manager_policy", field::TOPOLOGY_MANAGER_POLICY),
    ("kubelet_topology_manager_scope", field::TOPOLOGY_MANAGER_SCOPE),
    ("node_taints", "node_extra_taints"),
    ("system_cpu_reserved", "systemReserved cpu"),
    ("system_ephemeral_storage_reserved", "systemReserved ephemeral-storage"),
    ("system_memory_reserved", "systemReserved memory"),
    ("system_pid_reserved", "systemReserved pid"),
    ("tls_cipher_suites", field::TLS_CIPHER_SUITES),
    ("tls_min_version", field::TLS_MIN_VERSION),
];

/// These take the place of their namesakes where the cgroup driver is cgroupfs.
pub const UNDER_CGROUPFS: &[(&str, &str)] = &[
    ("kubelet_config_extra_args_cgroupfs", "kubelet_extra_config"),
    ("kubelet_kubelet_cgroups_cgroupfs", field::KUBELET_CGROUPS),
    ("kubelet_runtime_cgroups_cgroupfs", flag::RUNTIME_CGROUPS),
];

/// These beat all others.
pub const FREE_FORM: &[(&str, &str)] = &[
    ("kubelet_config_extra_args", "kubelet_extra_config"),
    ("kubelet_node_config_extra_args", "kubelet_extra_config"),
    (OF_EPIPHANY, "kubelet_extra_config"),
    ("kubelet_custom_flags", "kubelet_extra_arguments"),
    ("kubelet_node_custom_flags", "kubelet_extra_arguments"),
];

/// Those that `derived` reads, since they count only together with others or change their form.
#[rustfmt::skip]
const DERIVED: &[&str] = &[
    "apiserver_loadbalancer_domain_name", "cloud_provider", "containerd_use_systemd_cgroup", "dns_mode",
    "enable_nodelocaldns", "ip", "ip6", "kube_apiserver_port", "kube_cert_dir", "kube_feature_gates", "kube_image_repo",
    "kube_reserved", "kube_reserved_cgroups", "kube_reserved_cgroups_for_service_slice", "kubeadm_patches",
    "kubeadm_patches_dir", "kubelet_authorization_mode_webhook", "kubelet_swap_behavior", "kubelet_tracing",
    "kubelet_tracing_endpoint", "kubelet_tracing_sampling_rate_per_million", "loadbalancer_apiserver",
    "manual_dns_server", "node_labels", "nodelocaldns_ip", "pod_infra_image_repo", "pod_infra_image_tag",
    "pod_infra_version", "system_reserved", "system_reserved_cgroups", "system_reserved_cgroups_for_service_slice",
];

pub fn is_known(variable: &str) -> bool {
    DERIVED.contains(&variable)
        || super::registries::is_known(variable)
        || PLAIN.iter().chain(UNDER_CGROUPFS).chain(FREE_FORM).any(|(known, _)| *known == variable)
}
