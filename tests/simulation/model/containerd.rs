//! containerd 1.7, which reads its config when it starts and a hosts.toml at each pull.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use kubejoin::simulation::{CgroupDriver, RuntimeAnswer, RuntimeVersion};
use serde_json::json;
use toml_edit::{DocumentMut, Item};

use super::World;
use super::paths::CONTAINERD_CONFIG;
use super::systemd::Process;

/// Stands for a value that containerd does not start with, and that no check foresees.
pub const FATAL_PAUSE_IMAGE: &str = "registry.example/fatal:1";
/// No registry has it.
pub const MISSING_IMAGE: &str = "registry.example/pasue:1";
/// Its certificate is of a CA that nobody knows.
pub const UNTRUSTED_MIRROR: &str = "https://untrusted.example";
pub(super) const TEST_SANDBOX: &str = "test";
const BUILT_IN_IMAGE: &str = "registry.k8s.io/pause:3.8";

/// What outlasts a restart of containerd.
#[derive(Clone, Default)]
pub struct Images {
    pub pulled: BTreeSet<String>,
    pub has_test_sandbox: bool,
    pub is_runc_missing: bool,
}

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
        let hosts = find(cri, &["registry", "config_path"]).and_then(Item::as_str);
        Ok(self.new_process(
            Vec::new(),
            json!({"cgroupDriver": driver, "pauseImage": pause_image, "hosts": hosts}),
        ))
    }

    pub(super) fn dump_containerd_config(&self) -> Result<String, String> {
        let text = self.files.text(CONTAINERD_CONFIG).unwrap_or_default();
        let config: DocumentMut = text.parse().map_err(|_| "containerd: failed to load TOML")?;
        match config.get("oom_score") {
            Some(score) if !score.is_integer() => {
                Err("containerd: oom_score cannot be converted to int".into())
            }
            _ => Ok(config.to_string()),
        }
    }

    fn serving_containerd(&self) -> io::Result<&Process> {
        match &self.containerd.process {
            Some(process) if process.is_hung => Err(ErrorKind::TimedOut.into()),
            Some(process) => Ok(process),
            None => Err(ErrorKind::ConnectionRefused.into()),
        }
    }

    pub(super) fn runtime_answer(&self) -> io::Result<RuntimeAnswer> {
        let settings = &self.serving_containerd()?.settings;
        let is_systemd = settings["cgroupDriver"] == "systemd";
        Ok(RuntimeAnswer {
            version: Some(RuntimeVersion([1, 7, 24])),
            cgroup_driver: Some(if is_systemd { CgroupDriver::Systemd } else { CgroupDriver::Cgroupfs }),
            pause_image: Some(settings["pauseImage"].as_str().unwrap_or(BUILT_IN_IMAGE).to_owned()),
            test_sandboxes: self
                .images
                .has_test_sandbox
                .then(|| TEST_SANDBOX.to_owned())
                .into_iter()
                .collect(),
        })
    }

    /// The one that the running containerd obeys, or nothing.
    pub fn hosts_file(&self, registry: &str) -> &str {
        let folder = self.containerd.process.as_ref().and_then(|process| process.settings["hosts"].as_str());
        folder
            .and_then(|folder| self.files.text(&format!("{folder}/{registry}/hosts.toml")))
            .unwrap_or_default()
    }

    pub(super) fn pull(&mut self, image: &str) -> io::Result<()> {
        self.serving_containerd()?;
        let hosts = self.hosts_file(image.split('/').next().unwrap_or_default());
        let failed = |why: &str| Err(io::Error::other(format!("failed to pull image \"{image}\": {why}")));
        if hosts.contains(UNTRUSTED_MIRROR) {
            return failed(&format!(
                "Head \"{UNTRUSTED_MIRROR}/v2\": x509: certificate signed by unknown authority"
            ));
        }
        if image == MISSING_IMAGE {
            return failed("not found");
        }
        self.images.pulled.insert(image.to_owned());
        Ok(())
    }

    pub(super) fn run_sandbox(&mut self, cgroup_parent: &str) -> io::Result<()> {
        let answer = self.runtime_answer()?;
        let image = answer.pause_image.unwrap_or_default();
        if !self.images.pulled.contains(&image) {
            self.pull(&image)?;
        }
        let needs_slice = answer.cgroup_driver == Some(CgroupDriver::Systemd);
        if self.images.is_runc_missing || needs_slice && !cgroup_parent.ends_with(".slice") {
            return Err(io::Error::other("failed to create shim task: OCI runtime create failed"));
        }
        self.images.has_test_sandbox = true;
        Ok(())
    }
}
