//! A JoinConfiguration of any API, also in Cluster API's form, and the release in a ClusterConfiguration.

use super::draft::Draft;
use crate::document::{Content, Value};
use crate::finding::{Code, Place};

pub const KUBEADMS_GATES: &str =
    "these are kubeadm's gates, and never reached the kubelet; the kubelet's go in feature_gates";

#[rustfmt::skip]
const OPTIONS: [(&str, &str); 21] = [
    ("caCertPath", "ca_cert_path"),
    ("clusterName", "kubernetes_cluster_name"),
    ("discovery.bootstrapToken.apiServerEndpoint", "controller_address"),
    ("discovery.bootstrapToken.caCertHashes", "discovery_token_hash"),
    ("discovery.bootstrapToken.token", "discovery_token"),
    ("discovery.bootstrapToken.unsafeSkipCAVerification", "skip_ca_verification"),
    ("discovery.file.kubeConfigPath", "discovery_file"),
    ("discovery.tlsBootstrapToken", "tls_bootstrap_token"),
    ("discoveryFile", "discovery_file"),
    ("discoveryToken", "discovery_token"),
    ("discoveryTokenCACertHashes", "discovery_token_hash"),
    ("discoveryTokenUnsafeSkipCAVerification", "skip_ca_verification"),
    ("nodeRegistration.criSocket", "cri_socket"),
    ("nodeRegistration.ignorePreflightErrors", "ignore_preflight_errors"),
    ("nodeRegistration.imagePullPolicy", "image_pull_policy"),
    ("nodeRegistration.name", "node_name"),
    ("nodeRegistration.taints", "node_extra_taints"),
    ("patches.directory", "patches_directory"),
    ("skipPhases", "skip_phases_join"),
    ("tlsBootstrapToken", "tls_bootstrap_token"),
    ("token", "token"),
];

/// `origin` is the path to the config, with its last dot, or empty.
pub fn join(config: &Value, origin: &str, draft: &mut Draft<'_>) {
    fields(config, origin, "", draft);
}

pub fn cluster(config: &Value, draft: &mut Draft<'_>) {
    config.get("kubernetesVersion").inspect(|version| draft.cluster_release(version, "kubernetesVersion"));
    let message = "Of the ClusterConfiguration, only kubernetesVersion is read.";
    let at = Place { path: String::new(), source: config.source.clone() };
    draft.report.note(Code::NotImported, &at, message, "A worker gets the rest from its cluster.");
}

/// Cluster API's v1beta2 has `discoverySeconds: 60` for kubeadm's `discovery: 60s`.
fn as_durations(timeouts: &Value) -> Value {
    let Some(entries) = timeouts.entries() else { return timeouts.clone() };
    let convert = |(name, time): (&String, &Value)| match name.strip_suffix("Seconds").zip(time.word()) {
        Some((name, seconds)) => (name.to_owned(), time.with_text(&format!("{seconds}s"))),
        None => (name.clone(), time.clone()),
    };
    timeouts.with(Content::Map(entries.iter().map(convert).collect()))
}

fn fields(object: &Value, origin: &str, prefix: &str, draft: &mut Draft<'_>) {
    for (key, input) in object.entries().into_iter().flatten().filter(|(_, input)| !input.is_null()) {
        let name = format!("{prefix}{key}");
        let path = format!("{origin}{name}");
        let at = input.at(&path);
        if let Some((_, option)) = OPTIONS.iter().find(|(field, _)| *field == name) {
            draft.option(option, input, &path);
            continue;
        }
        match name.as_str() {
            "apiVersion" | "kind" => {}
            "discovery" | "discovery.bootstrapToken" | "discovery.file" | "nodeRegistration" | "patches"
                if input.entries().is_some() =>
            {
                fields(input, origin, &format!("{name}."), draft);
            }
            "timeouts" => draft.option("timeouts", &as_durations(input), &path),
            "discovery.timeout" | "discoveryTimeout" => {
                draft.option("timeouts", &input.clone().under("discovery"), &path);
            }
            "discoveryTokenAPIServers" => {
                let mut servers = input.items().iter();
                servers.next().inspect(|first| draft.option("controller_address", first, &path));
                servers.for_each(|server| {
                    draft.leave_out(
                        &server.at(format!("{path} {}", server.describe())),
                        "kubeadm uses only the first",
                    )
                });
            }
            "nodeRegistration.kubeletExtraArgs" => {
                let flags = draft.literal(input, &path);
                flags
                    .iter()
                    .flat_map(Value::named_values)
                    .for_each(|(name, value)| draft.flag(name, value, &at));
            }
            "controlPlane" | "apiEndpoint" if input.boolean() != Some(false) => {
                draft.leave_out(&at, "it is for a control-plane node, and kubejoin joins workers")
            }
            "controlPlane" => {}
            "featureGates" => draft.leave_out(&at, KUBEADMS_GATES),
            _ => draft.leave_out(&at, "a request has no counterpart for it"),
        }
    }
}
