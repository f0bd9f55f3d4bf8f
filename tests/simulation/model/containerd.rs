//! containerd 1.7, which reads its config when it starts.

use serde_json::json;
use toml_edit::{DocumentMut, Item};

use super::World;
use super::paths::CONTAINERD_CONFIG;
use super::systemd::Process;

/// Stands for a value that containerd does not start with, and that no check foresees.
pub const FATAL_PAUSE_IMAGE: &str = "registry.example/fatal:1";

fn find<'a>(item: &'a Item, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(item, |item, key| item.get(key))
}

impl World {
    pub(super) fn launch_containerd(&self) -> Result<Process, String> {
        let text = self.files.text(CONTAINERD_CONFIG).unwrap_or_default();
        let config: DocumentMut = text.parse().map_err(|_| "failed to load TOML")?;
        let cri = find(config.as_item(), &["plugins", "io.containerd.grpc.v1.cri"]).unwrap_or(&Item::None);
        let pause_image = cri.get("sandbox_image").and_then(Item::as_str);
        if pause_image == Some(FATAL_PAUSE_IMAGE) {
            return Err("failed to load plugin io.containerd.grpc.v1.cri".into());
        }
        let systemd_cgroup = find(cri, &["containerd", "runtimes", "runc", "options", "SystemdCgroup"]);
        let driver =
            if systemd_cgroup.and_then(Item::as_bool) == Some(true) { "systemd" } else { "cgroupfs" };
        Ok(self.new_process(Vec::new(), json!({"cgroupDriver": driver, "pauseImage": pause_image})))
    }
}
