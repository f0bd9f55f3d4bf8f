//! Settings that the kubelet accepts, but that leave no working node.

use super::alpha_drop_ins;
use crate::catalog::{Behaviour, field, flag};
use crate::files::paths::{BOOTSTRAP_KUBECONFIG, CONFIG_FILE, KUBECONFIG};
use crate::finding::{Code, Place, Report};
use crate::resolve::Worker;
use crate::types::Duration;

/// The kubelet holds several dozen files open when it has started.
const FEWEST_OPEN_FILES: i64 = 64;
/// The kubelet exits if its first call to the runtime times out, and a millisecond is too little for that.
const TOO_SHORT_FOR_RUNTIME: Duration = Duration(1_000_000);

pub fn check(worker: &Worker, report: &mut Report) {
    let effective = worker.effective();
    let target = &worker.target;
    let is_joining = worker.join.is_some();
    for (name, setting) in worker.settings.iter() {
        let value = &setting.value;
        let (effect, help) = match name.as_str() {
            flag::HELP | flag::VERSION if name == flag::HELP || value != "false" => {
                ("makes the kubelet print and exit", "Remove it.")
            }
            field::RUN_ONCE if value == true => ("makes the kubelet exit, or refuse to start", "Remove it."),
            flag::EXPERIMENTAL_DOCKERSHIM if value == true => {
                ("runs only dockershim, and no kubelet", "Remove it.")
            }
            flag::CONFIG if value != CONFIG_FILE => (
                "replaces the config that kubeadm writes, and the cluster's settings with it",
                "Put that file's fields in kubelet_extra_config.",
            ),
            flag::KUBECONFIG if value != KUBECONFIG => {
                ("moves the file that kubeadm waits for", "Remove it.")
            }
            flag::BOOTSTRAP_KUBECONFIG if value != BOOTSTRAP_KUBECONFIG && is_joining => {
                ("hides the credentials that kubeadm writes for the join", "Remove it.")
            }
            field::RUNTIME_REQUEST_TIMEOUT if effective.duration(name) <= TOO_SHORT_FOR_RUNTIME => {
                ("leaves the container runtime no time to answer", "Give far more; the default is 2m.")
            }
            field::REGISTER_NODE if value == false && is_joining => {
                ("leaves kubeadm waiting for a Node that never comes", "Remove it.")
            }
            _ if effective.zero_becomes_default(name) => continue,
            field::MAX_PODS if value == 0 => ("of 0 lets no pod start", "Give a number above 0."),
            field::KUBE_API_BURST if value == 0 && effective.is_set(field::KUBE_APIQPS) => {
                ("of 0 leaves the kubelet no call to the API server", "Give a number above 0.")
            }
            field::EVENT_BURST if value == 0 && effective.is_set(field::EVENT_RECORD_QPS) => {
                ("of 0 leaves the kubelet no call to the API server for events", "Give a number above 0.")
            }
            field::REGISTRY_BURST if value == 0 && effective.is_set(field::REGISTRY_PULL_QPS) => (
                "of 0 lets no image be pulled",
                "Give a number above 0. A registryPullQPS of 0 lifts the limit.",
            ),
            field::MAX_OPEN_FILES
                if value.as_i64().is_some_and(|files| (0..FEWEST_OPEN_FILES).contains(&files)) =>
            {
                ("leaves the kubelet too few files to start", "Give far more; the default is 1000000.")
            }
            flag::CONFIG_DIR if alpha_drop_ins::are_locked(worker) => (
                "stops this kubelet unless KUBELET_CONFIG_DROPIN_DIR_ALPHA is set in its environment",
                "Remove it, or set that variable and add join-would-fail:config-dir to allow.",
            ),
            field::HEALTHZ_PORT | field::HEALTHZ_BIND_ADDRESS
                if is_joining && effective.get(name) != effective.without_request().get(name) =>
            {
                let waits_on_patch = target.kubeadm.has(Behaviour::JoinWaitsOnPatchedHealthPort);
                let is_on_default = name == field::HEALTHZ_BIND_ADDRESS
                    && ["0.0.0.0", "::", "localhost"].iter().any(|any| value == any);
                if is_on_default
                    || !(target.kubeadm.has(Behaviour::JoinWaitsOnDefaultHealthPort)
                        || waits_on_patch && !target.has_patches())
                {
                    continue;
                }
                (
                    "makes this kubeadm hang, since it waits on the default health endpoint",
                    "Set it once the node has joined.",
                )
            }
            _ => continue,
        };
        report.error(Code::JoinWouldFail, &setting.at, format!("{name} {effect}."), help).about(name);
    }
    client_ca(worker, report);
}

/// On a node, the rule for missing files looks whether something else supplies it.
fn client_ca(worker: &Worker, report: &mut Report) {
    const NAME: &str = field::AUTHENTICATION_X509_CLIENT_CA_FILE;
    let Some(written) = worker.join.as_ref().and_then(|join| join.ca_cert_path.as_ref()) else { return };
    let read = worker.effective().text(NAME);
    if worker.node.is_none() && !worker.settings.contains_key(NAME) && !["", written].contains(&read.as_str())
    {
        let message = format!(
            "The join writes the cluster's CA only to {written}. The kubelet's {NAME} stays {read}, and it exits if that is missing."
        );
        let help = format!(
            "Set {NAME} to {written} in kubelet_extra_config, unless something else puts {read} there."
        );
        report.warn(Code::MissingFile, &Place::option("ca_cert_path"), message, help).about(NAME);
    }
}
