//! An API server with NodeRestriction, in memory.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use crate::cluster::discovery::{signature_of};
use crate::system::{Answer, ApiError, Authority, Call, Identity};

pub const CA: &str = include_str!("../../../tests/fixtures/node.crt");

pub struct FakeCluster {
    pub ca: &'static str,
    pub version: &'static str,
    pub kubelet_config: &'static str,
    /// Of the token `abcdef`. `None` if there is no such token.
    pub secret: Option<&'static str>,
    /// From which second on it answers, and has signed with the token.
    pub up_at: u64,
    pub signed_at: u64,
    pub node: Json,
    pub pods: Vec<Json>,
    /// How many evictions a budget still refuses.
    pub refusals: usize,
    /// A patch of someone else's that lands just before kubejoin's next one.
    pub race: Option<Json>,
    pub has_seen_token: bool,
}

impl Default for FakeCluster {
    fn default() -> Self {
        Self {
            ca: CA,
            version: "v1.34.3",
            kubelet_config: "kind: KubeletConfiguration",
            secret: Some("0123456789abcdef"),
            up_at: 0,
            signed_at: 0,
            node: Json::Null,
            pods: Vec::new(),
            refusals: 0,
            race: None,
            has_seen_token: false,
        }
    }
}

pub fn kubeconfig(user: &str) -> String {
    with_ca(CA, user)
}

fn with_ca(ca: &str, user: &str) -> String {
    format!(
        "clusters: [{{name: c, cluster: {{server: 'https://192.0.2.1:6443', certificate-authority-data: {}}}}}]\n\
         users: [{{name: u, user: {{{user}}}}}]\n\
         contexts: [{{name: x, context: {{cluster: c, user: u}}}}]\ncurrent-context: x\n",
        BASE64_STANDARD.encode(ca)
    )
}

pub fn node(ready: &str) -> Json {
    json!({"metadata": {"resourceVersion": 0}, "status": {"conditions": [{"type": "Ready", "status": ready}]}})
}

pub fn merge(target: &mut Json, patch: &Json) {
    let Some(entries) = patch.as_object() else { return *target = patch.clone() };
    for (key, value) in entries {
        merge(&mut target[key], value);
        target.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    }
}

impl FakeCluster {
    pub fn register(&mut self) {
        if self.node.is_null() {
            self.node = node("True");
        }
    }

    pub fn answer(&mut self, call: &Call<'_>, seconds: u64) -> Result<Answer, ApiError> {
        if seconds < self.up_at {
            return Err(ApiError::Unreachable("Connection refused".into()));
        }
        let is_admin = call.connection.identity == Identity::Token("admin".into());
        let (status, body) = match &call.connection.identity {
            Identity::Token(token) if !is_admin => {
                assert!(matches!(call.connection.authority, Authority::Pem(_)), "the token went to anyone");
                self.has_seen_token = true;
                let is_known = self.secret.is_some_and(|secret| *token == format!("abcdef.{secret}"));
                if is_known { self.route(call, false, seconds) } else { (401, json!({})) }
            }
            _ => self.route(call, is_admin, seconds),
        };
        Ok(Answer { status, body: body.to_string().into(), ..Answer::default() })
    }

    fn route(&mut self, call: &Call<'_>, is_admin: bool, seconds: u64) -> (u16, Json) {
        let (body, text) = (call.body.unwrap_or_default(), with_ca(self.ca, ""));
        let found = match (call.method, call.path.rsplit('/').next().unwrap()) {
            ("GET", "version") => json!({"gitVersion": self.version}),
            ("GET", "cluster-info") => {
                let signature = self
                    .secret
                    .filter(|_| seconds >= self.signed_at)
                    .map(|secret| signature_of(&text, "abcdef", secret));
                json!({"data": {"kubeconfig": text, "jws-kubeconfig-abcdef": signature}})
            }
            ("GET", "kubeadm-config") => {
                json!({"data": {"ClusterConfiguration": format!("kubernetesVersion: {}", self.version)}})
            }
            ("GET", "kubelet-config") => json!({"data": {"kubelet": self.kubelet_config}}),
            ("GET", "configz") => json!({"kubeletconfig": {"maxPods": 77}}),
            ("GET", "pods?fieldSelector=spec.nodeName%3Dworker") => json!({"items": self.pods}),
            ("POST", "eviction") if self.refusals > 0 => {
                self.refusals -= 1;
                return (429, json!({"message": "it would violate the budget"}));
            }
            ("POST", "eviction") => {
                assert_eq!(self.node["spec"]["unschedulable"], true);
                self.pods.retain(|pod| pod["metadata"]["name"] != body["metadata"]["name"]);
                json!({})
            }
            (_, "worker") if self.node.is_null() => return (404, json!({})),
            ("GET", "worker") => self.node.clone(),
            ("DELETE", "worker") if is_admin => self.node.take(),
            ("PATCH", "worker") => return (self.patch(body, is_admin), json!({})),
            other => unreachable!("{other:?}"),
        };
        (200, found)
    }

    fn patch(&mut self, patch: &Json, is_admin: bool) -> u16 {
        let version = self.node["metadata"]["resourceVersion"].as_u64().unwrap();
        let is_restricted = !patch["spec"]["taints"].is_null()
            || patch["metadata"]["labels"].to_string().contains("node-role");
        let (status, landed) = match self.race.take() {
            Some(race) if !patch["metadata"]["resourceVersion"].is_null() => (409, race),
            _ if is_restricted && !is_admin => return 403,
            _ => (200, patch.clone()),
        };
        merge(&mut self.node, &landed);
        self.node["metadata"]["resourceVersion"] = (version + 1).into();
        status
    }
}
