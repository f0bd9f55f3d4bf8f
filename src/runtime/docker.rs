//! Docker, which has the cgroup driver, and cri-dockerd, which has the pause image.

use super::changed_keys::json_values;
use super::daemon_json::{DaemonJson, OPTION};
use super::descriptor::{Daemon, Descriptor};
use super::service_flag::{ServiceFlag, service_edit};
use super::{Reading, RuntimeEdit, RuntimeFault, RuntimeFiles, Setting, Wanted, registries, unreadable};
use crate::files::{FileError, Files, PlannedFiles};
use crate::finding;
use crate::node::cgroup_version;
use crate::systemd::Service;
use crate::types::{CgroupDriver, Invalid};

pub static DESCRIPTOR: Descriptor = Descriptor {
    cri: SHIM,
    engine: Some(ENGINE),
    image_folder: "/var/lib/docker",
    packages: &["cri-dockerd"],
    cgroup_driver_key: "native.cgroupdriver under exec-opts in /etc/docker/daemon.json",
    pause_image_key: "--pod-infra-container-image in cri-docker.service",
    is_cri_disabled: |_| false,
    read,
    edits,
    registry_files: registries::docker::files,
    woken: |_, _| Vec::new(),
    config_values: json_values,
};

pub const ENGINE: Daemon = Daemon {
    unit: "docker",
    program: "dockerd",
    socket: "/var/run/docker.sock",
    config_check: &["--validate"],
    has_config: |node| node.exists(DAEMON_JSON),
};

const SHIM: Daemon = Daemon {
    unit: "cri-docker",
    program: "cri-dockerd",
    socket: "/var/run/cri-dockerd.sock",
    config_check: &[],
    has_config: has_shim_unit,
};

/// Where a kubelet that still has dockershim serves CRI to itself.
pub const DOCKERSHIM_SOCKET: &str = "/var/run/dockershim.sock";
const DAEMON_JSON: &str = "/etc/docker/daemon.json";

const DRIVER: ServiceFlag =
    ServiceFlag { program: ENGINE.program, flag: "--exec-opt", prefix: "native.cgroupdriver=" };
const PAUSE_IMAGE: ServiceFlag =
    ServiceFlag { program: SHIM.program, flag: "--pod-infra-container-image", prefix: "" };

pub(super) fn config_path(engine: Option<&Service>) -> String {
    engine.and_then(|service| service.flag("--config-file")).unwrap_or_else(|| DAEMON_JSON.to_owned())
}

fn has_shim_unit(node: &dyn Files) -> Result<bool, FileError> {
    Ok(Service::read(node, SHIM.unit).known()?.is_some())
}

fn read(node: &RuntimeFiles<'_>) -> Result<Reading, Invalid> {
    let node = node.files;
    let shim = Service::read(node, SHIM.unit).known().map_err(unreadable)?;
    let image = shim.map(|shim| Setting::at(PAUSE_IMAGE.get(&shim), PAUSE_IMAGE.flag, &shim.path));
    let source = Source::find(node)?;
    let driver = source.driver(node)?;
    let mut faults = Vec::new();
    if let Some(written) = source.written_driver()?
        && CgroupDriver::named_exactly(&written.name).is_none()
    {
        faults.push(RuntimeFault::unknown_driver(OPTION, written.at));
    }
    Ok(Reading { driver, pause_image: image.unwrap_or_default(), faults, ..Reading::default() })
}

fn edits(node: &RuntimeFiles<'_>, wanted: Wanted<'_>) -> Result<Vec<RuntimeEdit>, Invalid> {
    let node = node.files;
    let mut edits = Vec::new();
    if let Some(driver) = wanted.driver {
        let source = Source::find(node)?;
        if source.driver(node)?.value != Some(driver) {
            edits.push(source.edit(driver)?);
        }
    }
    let planned = edits
        .iter()
        .fold(PlannedFiles::over(node), |files, edit| files.with(&edit.path, Some(&edit.content)));
    if let Some(mirrors) = registries::docker::mirrors_edit(&planned, wanted.registries, wanted.own_mirrors)?
    {
        match edits.iter_mut().find(|edit| edit.path == mirrors.path) {
            Some(with_driver) => with_driver.content = mirrors.content,
            None => edits.push(mirrors),
        }
    }
    if let Some(image) = wanted.pause_image {
        let mut shim = Service::read(node, SHIM.unit).known().map_err(unreadable)?.ok_or_else(|| {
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
    if let Some(image) = wanted.removed_image
        && let Some(mut shim) = Service::read(node, SHIM.unit).known().map_err(unreadable)?
    {
        PAUSE_IMAGE.remove(&mut shim, image)?;
        edits.push(service_edit(shim)?);
    }
    Ok(edits)
}

/// Where dockerd's options are. It refuses to start with some in each place.
enum Source {
    Flags(Box<Service>),
    File { path: String, text: String },
}

struct WrittenDriver {
    name: String,
    at: finding::Source,
}

impl Source {
    fn find(node: &dyn Files) -> Result<Self, Invalid> {
        let path = match Service::read(node, ENGINE.unit).known().map_err(unreadable)? {
            Some(service) if service.flag(DRIVER.flag).is_some() => return Ok(Self::Flags(service.into())),
            service => config_path(service.as_ref()),
        };
        Ok(Self::File { text: node.text(&path).known().map_err(unreadable)?.unwrap_or_default(), path })
    }

    /// dockerd takes an empty name for none.
    fn written_driver(&self) -> Result<Option<WrittenDriver>, Invalid> {
        let (name, at) = match self {
            Self::Flags(service) => (DRIVER.get(service), service.source()),
            Self::File { path, text } => {
                let file = DaemonJson::parse(path, text)?;
                (file.driver().map(str::to_owned), finding::Source::new(path, file.driver_line()))
            }
        };
        Ok(name.filter(|name| !name.is_empty()).map(|name| WrittenDriver { name, at }))
    }

    fn driver(&self, node: &dyn Files) -> Result<Setting<CgroupDriver>, Invalid> {
        let (place, path) = match self {
            Self::Flags(service) => (DRIVER.flag, &service.path),
            Self::File { path, .. } => ("exec-opts", path),
        };
        let driver = match self.written_driver()? {
            Some(written) => CgroupDriver::named_exactly(&written.name),
            None => default_driver(node).map_err(unreadable)?,
        };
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
                Ok(RuntimeEdit::with_restart(&path, content, ENGINE.unit))
            }
        }
    }
}

/// Docker takes systemd on cgroup v2, if systemd is running.
fn default_driver(node: &dyn Files) -> Result<Option<CgroupDriver>, FileError> {
    Ok(match cgroup_version(node)? {
        None => None,
        Some(1) => Some(CgroupDriver::Cgroupfs),
        Some(_) if node.exists("/run/systemd/system")? => Some(CgroupDriver::Systemd),
        Some(_) => None,
    })
}
