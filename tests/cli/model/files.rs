//! Reads and edits the kubelet's files, sharing no code with the program.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::node::{CONFIG, FLAGS, HEADER, Node, walk};
use crate::support::yaml;

/// Values by name. A key of a map is `map.key`, and a flag that has a field goes by the field's name.
pub type Settings = BTreeMap<String, String>;

const FLAG_OF: [(&str, &str); 4] = [
    ("maxPods", "max-pods"),
    ("podsPerCore", "pods-per-core"),
    ("podPidsLimit", "pod-max-pids"),
    ("featureGates", "feature-gates"),
];

pub fn flag_of(name: &str) -> &str {
    FLAG_OF.iter().find(|(field, _)| *field == name).map_or(name, |(_, flag)| flag)
}

pub fn parse_config(text: &str) -> Settings {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut settings = Settings::new();
    for (name, value) in yaml(text).as_object().into_iter().flatten() {
        match value.as_object() {
            Some(map) => {
                settings.extend(map.iter().map(|(key, value)| (format!("{name}.{key}"), plain(value))))
            }
            None if name == "apiVersion" || name == "kind" => {}
            None => drop(settings.insert(name.clone(), plain(value))),
        }
    }
    settings
}

pub fn config_text(settings: &Settings) -> String {
    let mut config = yaml(HEADER);
    for (name, value) in settings {
        *name.split('.').fold(&mut config, |parent, key| &mut parent[key]) = yaml(value);
    }
    serde_yaml::to_string(&config).unwrap()
}

pub fn config(node: &Node) -> Settings {
    parse_config(&node.read(CONFIG))
}

pub fn flags(node: &Node) -> Settings {
    let text = node.read(FLAGS);
    let words = text.trim_end().strip_prefix("KUBELET_KUBEADM_ARGS=").unwrap().trim_matches('"');
    let mut settings = Settings::new();
    for word in words.split_whitespace() {
        let (flag, value) = word.strip_prefix("--").unwrap().split_once('=').unwrap();
        let name = FLAG_OF.iter().find(|(_, known)| *known == flag).map_or(flag, |(field, _)| field);
        if ["feature-gates", "node-labels"].contains(&flag) {
            let pairs = value.split(',').map(|pair| pair.split_once('=').unwrap());
            settings.extend(pairs.map(|(key, value)| (format!("{name}.{key}"), value.to_owned())));
        } else {
            settings.insert(name.to_owned(), value.to_owned());
        }
    }
    settings
}

pub fn flags_text(settings: &Settings) -> String {
    let mut flags = BTreeMap::<&str, Vec<String>>::new();
    for (name, value) in settings {
        let (name, value) = name
            .split_once('.')
            .map_or((name.as_str(), value.clone()), |(map, key)| (map, format!("{key}={value}")));
        flags.entry(flag_of(name)).or_default().push(value);
    }
    let words: Vec<String> =
        flags.iter().map(|(flag, values)| format!("--{flag}={}", values.join(","))).collect();
    format!("KUBELET_KUBEADM_ARGS=\"{}\"\n", words.join(" "))
}

/// The settings of a folder's files, later names over earlier ones.
pub fn merged(node: &Node, folder: &str) -> Settings {
    let mut files = walk(&node.path(folder));
    files.sort();
    files.iter().flat_map(|file| parse_config(&std::fs::read_to_string(file).unwrap())).collect()
}

/// What the kubelet would run with: flags over drop-ins over the config.
pub fn effective(node: &Node) -> Settings {
    let mut flags = flags(node);
    let drop_ins = flags.remove("config-dir").map(|folder| merged(node, &folder)).unwrap_or_default();
    config(node).into_iter().chain(drop_ins).chain(flags).collect()
}
