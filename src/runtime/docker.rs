//! Docker, which has the cgroup driver, and cri-dockerd, which has the pause image.

use super::daemon_json::{DaemonJson, OPTION};
use super::service_flag::{ServiceFlag, service_edit};
use super::{Reading, RuntimeEdit, Setting, unreadable};
use crate::files::{FileError, Files};
use crate::node::cgroup_version;
use crate::systemd::Service;
use crate::types::{CgroupDriver, Invalid};

pub const DAEMON_JSON: &str = "/etc/docker/daemon.json";
pub const SHIM_SERVICE: &str = "cri-docker";

const DRIVER: ServiceFlag =
    ServiceFlag { program: "dockerd", flag: "--exec-opt", prefix: "native.cgroupdriver=" };
const PAUSE_IMAGE: ServiceFlag =
    ServiceFlag { program: "cri-dockerd", flag: "--pod-infra-container-image", prefix: "" };

pub fn read(node: &dyn Files) -> Result<Reading, Invalid> {
    let shim = Service::read(node, SHIM_SERVICE).known().map_err(unreadable)?;
    let image = shim.map(|shim| Setting::at(PAUSE_IMAGE.get(&shim), PAUSE_IMAGE.flag, &shim.path));
    let driver = Source::find(node)?.driver(node)?;
    Ok(Reading { driver, pause_image: image.unwrap_or_default(), ..Reading::default() })
}

/// What must restart after `service`. cri-dockerd asks Docker for the cgroup driver only when it starts.
pub fn dependent_service(node: &dyn Files, service: &str) -> Result<Option<&'static str>, FileError> {
    Ok((service == "docker" && Service::read(node, SHIM_SERVICE).known()?.is_some()).then_some(SHIM_SERVICE))
}

pub fn edits(
    node: &dyn Files,
    driver: Option<CgroupDriver>,
    pause_image: Option<&str>,
) -> Result<Vec<RuntimeEdit>, Invalid> {
    let mut edits = Vec::new();
    if let Some(driver) = driver {
        let source = Source::find(node)?;
        if source.driver(node)?.value != Some(driver) {
            edits.push(source.edit(driver)?);
        }
    }
    if let Some(image) = pause_image {
        let mut shim = Service::read(node, SHIM_SERVICE).known().map_err(unreadable)?.ok_or_else(|| {
            Invalid::new(
                "Docker's pause image is a flag of cri-dockerd, and there is no cri-docker.service.",
                "Install cri-dockerd with its systemd unit, or leave configure_runtime off.",
            )
        })?;
        if PAUSE_IMAGE.get(&shim).as_deref() != Some(image) {
            PAUSE_IMAGE.set(&mut shim, image)?;
            edits.push(service_edit(shim)?);
        }
    }
    Ok(edits)
}

/// Where dockerd's options are. It refuses to start with some in each place.
enum Source {
    Flags(Box<Service>),
    File { path: String, text: String },
}

impl Source {
    fn find(node: &dyn Files) -> Result<Self, Invalid> {
        let path = match Service::read(node, "docker").known().map_err(unreadable)? {
            Some(service) if service.flag(DRIVER.flag).is_some() => return Ok(Self::Flags(service.into())),
            service => service.and_then(|service| service.flag("--config-file")),
        };
        let path = path.unwrap_or_else(|| DAEMON_JSON.to_owned());
        Ok(Self::File { text: node.text(&path).known().map_err(unreadable)?.unwrap_or_default(), path })
    }

    fn driver(&self, node: &dyn Files) -> Result<Setting<CgroupDriver>, Invalid> {
        let (name, place, path) = match self {
            Self::Flags(service) => (DRIVER.get(service), DRIVER.flag, &service.path),
            Self::File { path, text } => {
                (DaemonJson::parse(path, text)?.driver().map(str::to_owned), "exec-opts", path)
            }
        };
        let default = default_driver(node).map_err(unreadable)?;
        let driver = name.map_or(default, |name| name.parse().ok());
        Ok(Setting::at(driver, &format!("{OPTION} under {place}"), path))
    }

    fn edit(self, driver: CgroupDriver) -> Result<RuntimeEdit, Invalid> {
        match self {
            Self::Flags(mut service) => {
                DRIVER.set(&mut service, &driver.to_string())?;
                service_edit(*service)
            }
            Self::File { path, text } => {
                let content = DaemonJson::parse(&path, &text)?.with_driver(driver);
                Ok(RuntimeEdit { path, content, service: "docker", daemon_reload: false })
            }
        }
    }
}

/// Docker takes systemd on cgroup v2, if systemd is running.
fn default_driver(node: &dyn Files) -> Result<Option<CgroupDriver>, FileError> {
    Ok(match cgroup_version(node)? {
        None => None,
        Some(1) => Some(CgroupDriver::Cgroupfs),
        Some(_) => node.exists("/run/systemd/system")?.then_some(CgroupDriver::Systemd),
    })
}
