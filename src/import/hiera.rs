//! Hiera data for puppetlabs-kubernetes, whose worker parameters are options here.

use super::draft::Draft;
use super::kubeadm::KUBEADMS_GATES;
use crate::document::Map;
use crate::finding::{Code, Place};
use crate::request::RequestOption;
use crate::settings::is_empty;

pub const PREFIX: &str = "kubernetes::";
const WORKER: &str = "kubernetes::config::worker::";

pub fn read(entries: &Map, draft: &mut Draft<'_>) {
    let mut others = Vec::new();
    // The worker class's own keys come last, since they beat the main class's.
    let (worker, main): (Vec<_>, Vec<_>) = entries
        .iter()
        .filter(|(key, _)| key.starts_with(PREFIX))
        .partition(|(key, _)| key.starts_with(WORKER));
    for (key, input) in main.into_iter().chain(worker) {
        let name = match key.strip_prefix(WORKER).or(key.strip_prefix(PREFIX)).unwrap_or(key) {
            "join_discovery_file" => "discovery_file",
            "node_label" => "node_name",
            "containerd_sandbox_image" => "pause_image",
            "feature_gates" => {
                if !is_empty(&input.to_json()) {
                    draft.leave_out(&input.at(key), KUBEADMS_GATES);
                }
                continue;
            }
            name => name,
        };
        match RequestOption::find(name) {
            Some(option) => draft.option(option.name, input, key),
            None => others.push(key.as_str()),
        }
    }
    draft.pass_over(others.into_iter());
    for (option, default) in [("container_runtime", "docker"), ("cgroup_driver", "systemd")] {
        if !entries.keys().any(|key| key.ends_with(option)) {
            let message = format!(
                "puppetlabs-kubernetes defaults {option} to {default}; kubejoin leaves it to the node and the cluster."
            );
            draft.report.note(
                Code::NotImported,
                &Place::option(option),
                message,
                "Add it if you rely on that default.",
            );
        }
    }
}
