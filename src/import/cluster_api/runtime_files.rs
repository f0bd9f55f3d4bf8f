//! The files of a KubeadmConfig that give the container runtime mirrors, CAs, passwords or a proxy.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item};

use super::files::File;
use crate::document::Value;
use crate::files::paths;
use crate::import::draft::Draft;
use crate::import::input_file::InputFile;
use crate::import::registries::{Mirrors, UrlPath};
use crate::import::{units, value_at};
use crate::types::{DOCKER_HUB, Runtime};

const HOSTS_FILE: &str = "hosts.toml";
const PROXY_VARIABLES: [(&str, &str); 3] =
    [("HTTP_PROXY", "http"), ("HTTPS_PROXY", "https"), ("NO_PROXY", "no_proxy")];

/// Names the files, and the parts of files, that it has no use for.
pub fn read(files: &[File<'_>], draft: &mut Draft<'_>) -> Vec<String> {
    let mut unused = Vec::new();
    let mut cas = Vec::new();
    for file in files {
        let folder = paths::parent(file.path);
        let is_of_host = paths::file_name(paths::parent(folder)) == "certs.d";
        if is_of_host && paths::file_name(file.path) == HOSTS_FILE {
            cas.extend(hosts_file(file, files, draft));
        } else if is_of_host
            && file.path.ends_with(".crt")
            && files.iter().all(|other| other.path != format!("{folder}/{HOSTS_FILE}"))
        {
            file.text(draft).inspect(|text| draft.ca(paths::file_name(folder), text, file.path));
        } else if shared_file(file, draft) {
            unused.push(format!("the rest of the file {}", file.path));
        } else {
            unused.push(format!("the file {}", file.path));
        }
    }
    unused.retain(|name| cas.iter().all(|path| *name != format!("the file {path}")));
    unused
}

/// Gives the paths of the CAs that it names.
fn hosts_file(file: &File<'_>, files: &[File<'_>], draft: &mut Draft<'_>) -> Vec<String> {
    let Some(document) = toml(file, draft) else { return Vec::new() };
    let mut entry = as_json(document.as_item());
    let mut mirrors = Vec::new();
    // A JSON map would lose their order.
    for (url, keys) in
        document.get("host").and_then(Item::as_table_like).into_iter().flat_map(|hosts| hosts.iter())
    {
        if let Json::Object(mut mirror) = as_json(keys) {
            mirror.insert("host".to_owned(), url.into());
            mirrors.push(mirror);
        }
    }
    entry["mirrors"] = mirrors.into();
    let entry = Value::from(&entry);

    let folder = paths::parent(file.path);
    let mut cas = BTreeMap::new();
    for keys in entry.get("mirrors").into_iter().flat_map(Value::items).chain([&entry]) {
        for name in keys.get("ca").into_iter().flat_map(Value::items).filter_map(Value::word) {
            let path = paths::absolute(name, folder);
            let text = files.iter().find(|other| other.path == path).and_then(|ca| ca.text(draft));
            cas.extend(text.map(|text| (path, text)));
        }
    }
    draft.hosts(paths::file_name(folder), &entry, file.path, &|name| {
        cas.get(&paths::absolute(name, folder)).cloned()
    });
    cas.into_keys().collect()
}

/// Whether any of these settings is in a file that can hold others too.
fn shared_file(file: &File<'_>, draft: &mut Draft<'_>) -> bool {
    let folder = paths::file_name(paths::parent(file.path));
    if Runtime::ALL.iter().any(|runtime| folder == format!("{runtime}.service.d")) {
        proxy_drop_in(file, draft)
    } else if file.path.starts_with("/etc/containerd/") && file.path.ends_with(".toml") {
        containerd_config(file, draft)
    } else if file.path == "/etc/docker/daemon.json" {
        let documents = file.parsed(|document| document.parse_all(), draft).unwrap_or_default();
        let urls = documents.first().and_then(|options| options.get("registry-mirrors"));
        urls.inspect(|urls| draft.mirrors(Mirrors::listed(DOCKER_HUB, urls, UrlPath::Project, file.path)))
            .is_some()
    } else {
        false
    }
}

fn proxy_drop_in(file: &File<'_>, draft: &mut Draft<'_>) -> bool {
    let Some(unit) = file.parsed(InputFile::read, draft) else { return false };
    let variables = units::variables_of(&unit);
    let mut has_any = false;
    for (name, key) in PROXY_VARIABLES {
        if let Some((text, _)) = variables.get(name).or_else(|| variables.get(&name.to_lowercase())) {
            draft.proxy(key, &file.entry.with_text(text), &format!("{name} in {}", file.path));
            has_any = true;
        }
    }
    has_any
}

fn containerd_config(file: &File<'_>, draft: &mut Draft<'_>) -> bool {
    let Some(document) = toml(file, draft) else { return false };
    let config = Value::from(&as_json(document.as_item()));
    let mut has_any = false;
    for plugin in
        config.get("plugins").and_then(Value::entries).into_iter().flat_map(|plugins| plugins.values())
    {
        for (host, table) in
            value_at(plugin, "registry.mirrors").and_then(Value::entries).into_iter().flatten()
        {
            draft.old_registry_table(host, &table.clone().under("mirrors"), file.path);
            has_any = true;
        }
        for (host, tables) in
            value_at(plugin, "registry.configs").and_then(Value::entries).into_iter().flatten()
        {
            draft.old_registry_table(host, tables, file.path);
            has_any = true;
        }
    }
    has_any
}

fn toml(file: &File<'_>, draft: &mut Draft<'_>) -> Option<DocumentMut> {
    let document = file.text(draft)?.parse().ok();
    if document.is_none() {
        file.leave_out("it is not valid TOML", draft);
    }
    document
}

/// These settings are all text, switches and lists.
fn as_json(item: &Item) -> Json {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(key, item)| (key, as_json(item))).collect();
    }
    if let Some(list) = item.as_array() {
        return list.iter().map(|value| as_json(&value.into())).collect();
    }
    item.as_str().map(Json::from).or(item.as_bool().map(Json::from)).unwrap_or_default()
}
