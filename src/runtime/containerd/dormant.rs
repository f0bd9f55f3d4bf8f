//! Settings that containerd ignores as its files stand, and would obey after an edit.

use std::collections::BTreeMap;

use toml_edit::{Item, Value};

use super::config::{Config, Location};
use super::cri::{DRIVER_KEYS, RUNC, RUNC_SHIM};
use super::plugin_names::{LISTS, LONG_NAME, is_cri, long_name};
use crate::finding::Source;
use crate::runtime::DormantSetting;

/// What 2.x still reads from the CRI table of 1.x, whatever the config's version.
const SERVER_KEYS: [&str; 6] = [
    "disable_tcp_service",
    "enable_tls_streaming",
    "stream_idle_timeout",
    "stream_server_address",
    "stream_server_port",
    "x509_key_pair_streaming",
];

struct Written {
    at: Location,
    is_obeyed: bool,
}

/// The file, and the keys with the plugin by its long name, which an edit leaves the same.
type Identity = (String, Vec<String>);

/// The cgroup driver is left out, since it is set in the same edit.
pub fn woken(before: Config<'_>, after: Config<'_>) -> Vec<DormantSetting> {
    let now = written(after);
    let mut woken = Vec::new();
    for (identity, old) in written(before) {
        let Some(new) = now.get(&identity).filter(|new| new.is_obeyed && !old.is_obeyed) else { continue };
        let is_list = LISTS.contains(&identity.1[0].as_str());
        let (was, is) = (before.get(&old.at), after.get(&new.at));
        let is_replaced = !is_list && was.map(ToString::to_string) != is.map(ToString::to_string);
        if is_replaced || is.is_some_and(|value| changes_nothing(&identity.1, value)) {
            continue;
        }
        let file = &before.files[old.at.file];
        let is_of_cri = identity.1.get(1).is_some_and(|plugin| plugin == LONG_NAME);
        let name = identity.1[if is_list { 0 } else { 1 + usize::from(is_of_cri) }..].join(".");
        let is_pause_image = is_of_cri && name == "sandbox_image";
        woken.push(DormantSetting {
            pause_image: is.and_then(Item::as_str).filter(|_| is_pause_image).map(str::to_owned),
            source: Source::new(&file.path, file.line(&old.at.path())),
            name,
        });
    }
    woken
}

fn changes_nothing(keys: &[String], value: &Item) -> bool {
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    match (&keys[..], value.as_str()) {
        ([.., "options", key], _) if DRIVER_KEYS.contains(key) => true,
        ([.., RUNC, "runtime_type"], Some(RUNC_SHIM))
        | ([.., "default_runtime_name"], Some(RUNC))
        | ([.., "containerd", "snapshotter"], Some("overlayfs"))
        | ([.., "cni", "bin_dir"], Some("/opt/cni/bin"))
        | ([.., "cni", "conf_dir"], Some("/etc/cni/net.d"))
        | (_, Some("")) => true,
        _ => false,
    }
}

fn written(config: Config<'_>) -> BTreeMap<Identity, Written> {
    let mut found = BTreeMap::new();
    for (index, file) in config.files.iter().enumerate() {
        let takes_short = config.takes_short_names(index);
        let is_known = |name: &str| match name == long_name(name) {
            true => !(config.is_1x() && takes_short),
            false => takes_short,
        };
        for list in LISTS {
            for name in file.strings(list).filter(|name| !is_cri(&long_name(name))) {
                let entry = Written { at: Location::new(index, &[list]), is_obeyed: is_known(name) };
                found.insert((file.path.clone(), vec![list.to_owned(), long_name(name)]), entry);
            }
        }
        let plugins = Location::new(index, &["plugins"]);
        for name in config.keys(&plugins) {
            let table = plugins.join(&[name]);
            for at in values_below(config, &table) {
                let is_obeyed = if long_name(name) != LONG_NAME {
                    // 1.x lacks the two plugins that CRI is split into from 2.0.
                    is_known(name) && !(config.is_1x() && is_cri(name))
                } else if config.is_1x() {
                    config.runtime_tables(&[]).contains(&table)
                } else {
                    let is_servers = at.keys.get(2).is_some_and(|key| SERVER_KEYS.contains(&key.as_str()));
                    config.old_names(index).contains(&name) || is_servers && is_known(name)
                };
                let mut keys = at.keys.clone();
                keys[1] = long_name(name);
                found.insert((file.path.clone(), keys), Written { at, is_obeyed });
            }
        }
    }
    found
}

fn values_below(config: Config<'_>, at: &Location) -> Vec<Location> {
    match config.get(at) {
        Some(item) if item.is_table_like() => {
            config.keys(at).into_iter().flat_map(|key| values_below(config, &at.join(&[key]))).collect()
        }
        Some(Item::Value(Value::Array(list))) if list.is_empty() => Vec::new(),
        _ => vec![at.clone()],
    }
}
