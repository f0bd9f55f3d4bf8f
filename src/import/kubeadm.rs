//! A JoinConfiguration of any API.

use super::draft::Draft;
use crate::request::Value;

#[rustfmt::skip]
const OPTIONS: [(&str, &str); 22] = [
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
    ("timeouts", "timeouts"),
    ("tlsBootstrapToken", "tls_bootstrap_token"),
    ("token", "token"),
];

pub fn join(config: &Value, draft: &mut Draft<'_>) {
    fields(config, "", draft);
}

fn fields(object: &Value, prefix: &str, draft: &mut Draft<'_>) {
    for (key, input) in object.entries().into_iter().flatten().filter(|(_, input)| !input.is_null()) {
        let path = format!("{prefix}{key}");
        let at = input.at(&path);
        if let Some((_, option)) = OPTIONS.iter().find(|(field, _)| *field == path) {
            draft.option(option, input, &path);
            continue;
        }
        match path.as_str() {
            "apiVersion" | "kind" => {}
            "discovery" | "discovery.bootstrapToken" | "discovery.file" | "nodeRegistration" | "patches"
                if input.entries().is_some() =>
            {
                fields(input, &format!("{path}."), draft);
            }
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
            "featureGates" => draft.leave_out(
                &at,
                "these are kubeadm's gates, and never reached the kubelet; the kubelet's go in feature_gates",
            ),
            _ => draft.leave_out(&at, "a request has no counterpart for it"),
        }
    }
}
