//! What a JoinConfiguration template can use. `kubejoin explain template` lists the names, which are stable.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::resolve::{Join, Worker};
use crate::types::{CaHash, Socket, Taint, Token, Version};

/// Anything that was not given is none or empty.
#[derive(Serialize)]
pub struct Variables<'a> {
    api_version: String,
    kubernetes_version: Version,
    kubernetes_cluster_name: Option<&'a str>,
    controller_address: Option<&'a str>,
    token: Option<&'a str>,
    discovery_token: Option<&'a str>,
    tls_bootstrap_token: Option<&'a str>,
    discovery_token_hash: &'a [CaHash],
    discovery_file: Option<&'a str>,
    skip_ca_verification: bool,
    ca_cert_path: Option<&'a str>,
    node_name: Option<&'a str>,
    cri_socket: Option<String>,
    node_extra_taints: Vec<&'a Taint>,
    kubelet_extra_arguments: Vec<Argument<'a>>,
    ignore_preflight_errors: &'a [String],
    image_pull_policy: Option<&'a str>,
    skip_phases_join: &'a [String],
    patches_directory: Option<&'a str>,
    timeouts: &'a BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct Argument<'a> {
    name: &'a str,
    value: String,
}

pub fn of<'a>(worker: &'a Worker, join: &'a Join) -> Variables<'a> {
    let (trust, registration) = (&join.trust, &worker.registration);
    let discovery_token = trust.discovery_token.as_ref().map(Token::reveal);
    let tls_bootstrap_token = trust.tls_bootstrap_token.as_ref().map(Token::reveal);
    Variables {
        api_version: worker.target.api.api_version(),
        kubernetes_version: worker.target.version,
        kubernetes_cluster_name: join.cluster_name.as_deref(),
        controller_address: trust.address.as_deref(),
        token: discovery_token.or(tls_bootstrap_token),
        discovery_token,
        tls_bootstrap_token,
        discovery_token_hash: &trust.hashes,
        discovery_file: trust.file.as_deref(),
        skip_ca_verification: trust.skip_ca_verification,
        ca_cert_path: join.ca_cert_path.as_deref(),
        node_name: registration.name.as_ref().map(|name| &*name.value),
        cri_socket: registration.join_socket().map(Socket::address),
        node_extra_taints: registration.taints.iter().map(|taint| &taint.value).collect(),
        kubelet_extra_arguments: worker
            .flags()
            .into_iter()
            .map(|(name, value)| Argument { name, value })
            .collect(),
        ignore_preflight_errors: &join.ignore_preflight_errors,
        image_pull_policy: join.image_pull_policy,
        skip_phases_join: &join.skip_phases,
        patches_directory: worker.uses_patches().then_some(&worker.paths.patches),
        timeouts: &join.timeouts,
    }
}
