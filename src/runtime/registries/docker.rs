//! Docker's mirrors of Docker Hub, which are a key of daemon.json, and its CAs.

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Value as Json, json};

use super::{RegistryRefusal, ca_file};
use crate::document::decode;
use crate::files::Files;
use crate::runtime::daemon_json::DaemonJson;
use crate::runtime::docker::{ENGINE, config_path};
use crate::runtime::{RuntimeEdit, RuntimeFiles, fault, unreadable};
use crate::systemd::Service;
use crate::types::{DOCKER_HUB, Invalid, Registries};

pub const CERTIFICATES: &str = "/etc/docker/certs.d";
const KEY: &str = "registry-mirrors";

/// daemon.json, and the unit whose flags count as much.
struct Options {
    path: String,
    text: String,
    values: Json,
    service: Option<Service>,
}

impl Options {
    fn read(node: &dyn Files) -> Result<Self, Invalid> {
        let service = Service::read(node, ENGINE.unit).known().map_err(unreadable)?;
        let path = config_path(service.as_ref());
        let text = node.text(&path).known().map_err(unreadable)?.unwrap_or_default();
        DaemonJson::parse(&path, &text)?;
        let values = serde_json::from_str(&decode(text.as_bytes())).unwrap_or_default();
        Ok(Self { path, text, values, service })
    }

    /// Where the unit gives a flag, if it does.
    fn flag(&self, name: &str) -> Option<String> {
        let service = self.service.as_ref()?;
        service.flag(name).map(|_| format!("{name} in {}", service.path))
    }

    /// `None` if there is none. Docker takes a URL with or without its last slash.
    fn mirrors(&self) -> Option<Json> {
        let urls = self.values[KEY].as_array().filter(|urls| !urls.is_empty())?;
        Some(urls.iter().map(|url| url.as_str().unwrap_or_default().trim_end_matches('/')).collect())
    }
}

/// `None` if there is none.
pub fn wanted_mirrors(wanted: &Registries) -> Option<Json> {
    let mirrors = wanted.mirrors.get(DOCKER_HUB).filter(|mirrors| !mirrors.is_empty())?;
    Some(json!(mirrors))
}

pub fn has_mirrors(node: &dyn Files) -> bool {
    Options::read(node).is_ok_and(|options| options.mirrors().is_some())
}

/// Gives daemon.json the wanted mirrors, or none, unless it has someone else's. `own` are those that kubejoin set.
pub fn mirrors_edit(
    node: &dyn Files,
    wanted: &Registries,
    own: &[Json],
) -> Result<Option<RuntimeEdit>, Invalid> {
    let wanted = wanted_mirrors(wanted);
    if wanted.is_none() && own.is_empty() {
        return Ok(None);
    }
    let options = Options::read(node)?;
    let found = options.mirrors();
    if found == wanted || found.is_some_and(|found| !own.contains(&found)) {
        return Ok(None);
    }
    let text = if options.text.trim().is_empty() { "{}\n" } else { &options.text };
    let tree = CstRootNode::parse(text, &Default::default())
        .map_err(|_| fault(&options.path, 1, "this is not a valid JSON object", "Fix the file"))?;
    let object = tree.object_value_or_set();
    let list = wanted.as_ref().and_then(Json::as_array).map(|urls| {
        CstInputValue::Array(urls.iter().filter_map(Json::as_str).map(CstInputValue::from).collect())
    });
    match (object.get(KEY), list) {
        (Some(key), Some(list)) => key.set_value(list),
        (Some(key), None) => key.remove(),
        (None, Some(list)) => _ = object.append(KEY, list),
        (None, None) => {}
    }
    let edit = RuntimeEdit::with_restart(&options.path, tree.to_string(), ENGINE.unit);
    Ok(Some(RuntimeEdit { only_reload: true, ..edit }))
}

pub fn files(node: &RuntimeFiles<'_>, wanted: &Registries) -> Result<Vec<RuntimeEdit>, RegistryRefusal> {
    if let Some(mirrors) = wanted_mirrors(wanted) {
        let options = Options::read(node.files)?;
        let mut others = options.flag("--registry-mirror");
        if options.mirrors() != Some(mirrors) {
            others = Some(format!("{KEY} in {}", options.path));
        }
        if let Some(others) = others {
            let problem = format!("{others} gives Docker mirrors that kubejoin has not set.");
            return Err(RegistryRefusal::foreign("registry_mirrors", problem));
        }
    }
    Ok(wanted
        .ca_certs
        .iter()
        .map(|(host, bundle)| ca_file(&format!("{CERTIFICATES}/{host}"), bundle))
        .collect())
}

/// Docker's own setting of a proxy, which beats its environment.
pub fn own_proxy(node: &dyn Files) -> Result<Option<String>, Invalid> {
    let options = Options::read(node)?;
    let mut values = options.values["proxies"].as_object().into_iter().flat_map(|proxies| proxies.values());
    if values.any(|value| value != "") {
        return Ok(Some(format!("proxies in {}", options.path)));
    }
    Ok(["--http-proxy", "--https-proxy", "--no-proxy"].into_iter().find_map(|name| options.flag(name)))
}

/// Whether its containers outlive a restart of Docker.
pub fn has_live_restore(node: &dyn Files) -> bool {
    Options::read(node).is_ok_and(|options| {
        let flag = options.service.as_ref().and_then(|service| service.flag("--live-restore"));
        options.values["live-restore"] == true || flag.is_some_and(|value| value != "false")
    })
}
