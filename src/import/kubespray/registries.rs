//! The variables for each runtime's mirrors and passwords, and for the proxy.

use super::derived::leave_out_unless;
use crate::document::{Map, Value};
use crate::import::draft::Draft;
use crate::import::placeholders::REASON;
use crate::import::registries::{Mirrors, UrlPath};
use crate::import::word_at;
use crate::types::DOCKER_HUB;

type Reader = fn(&Value, &str, &mut Draft<'_>);

/// Each with the `container_manager` that uses it. Of two for a registry, the later wins.
const OF_RUNTIMES: [(&str, &str, Reader); 7] = [
    ("containerd_registries", "containerd", endpoints),
    ("containerd_insecure_registries", "containerd", endpoints),
    ("containerd_registries_mirrors", "containerd", hosts),
    ("containerd_registry_auth", "containerd", logins),
    ("crio_registries", "crio", crio_registries),
    ("crio_registry_auth", "crio", logins),
    ("docker_registry_mirrors", "docker", docker_mirrors),
];

/// Each with its key in `runtime_proxy`. Of two for a key, the later wins.
const OF_PROXY: [(&str, &str); 4] = [
    ("http_proxy", "http"),
    ("https_proxy", "https"),
    ("additional_no_proxy", "no_proxy"),
    ("no_proxy", "no_proxy"),
];

pub fn is_known(variable: &str) -> bool {
    OF_RUNTIMES.iter().any(|(name, ..)| *name == variable)
        || OF_PROXY.iter().any(|(name, _)| *name == variable)
}

pub fn read(variables: &Map, draft: &mut Draft<'_>) {
    let manager = variables.get("container_manager").and_then(Value::word).unwrap_or("containerd");
    for (name, runtime, reader) in OF_RUNTIMES {
        match variables.get(name) {
            Some(input) if runtime == manager && input.text().is_some() => {
                draft.leave_out(&input.at(name), REASON)
            }
            Some(input) if runtime == manager => reader(input, name, draft),
            _ => leave_out_unless(&[name], &format!("container_manager is {runtime}"), variables, draft),
        }
    }
    for (name, key) in OF_PROXY {
        variables.get(name).inspect(|input| draft.proxy(key, input, name));
    }
}

/// The items of a list, each with the registry that the first of these keys names.
fn by_registry<'a>(
    list: &'a Value,
    keys: &[&str],
    name: &str,
    draft: &mut Draft<'_>,
) -> Vec<(&'a str, &'a Value)> {
    let mut items = Vec::new();
    for item in list.items() {
        let at = item.at(format!("An item of {name}"));
        match keys.iter().find_map(|key| word_at(item, key)) {
            Some(registry) if draft.has_placeholder(registry) => draft.leave_out(&at, REASON),
            Some(registry)
                if registry
                    .rsplit("://")
                    .next()
                    .is_some_and(|rest| rest.trim_end_matches('/').contains('/')) =>
            {
                draft.leave_out(&at, "it is for a part of a registry")
            }
            Some(registry) => items.push((registry, item)),
            None => draft.leave_out(&at, "it names no registry"),
        }
    }
    items
}

fn endpoints(input: &Value, name: &str, draft: &mut Draft<'_>) {
    for (registry, urls) in input.entries().into_iter().flatten() {
        draft.mirrors(Mirrors::listed(registry, urls, UrlPath::Api, name));
    }
}

fn hosts(input: &Value, name: &str, draft: &mut Draft<'_>) {
    for (registry, item) in by_registry(input, &["prefix"], name, draft) {
        draft.hosts(registry, item, name, &|_| None);
    }
}

fn logins(input: &Value, name: &str, draft: &mut Draft<'_>) {
    for (host, item) in by_registry(input, &["registry"], name, draft) {
        draft.login(host, item, &format!("{name}.{host}"));
    }
}

fn crio_registries(input: &Value, name: &str, draft: &mut Draft<'_>) {
    for (registry, item) in by_registry(input, &["prefix", "location"], name, draft) {
        let mut location = |entry: &Value| {
            for key in ["insecure", "blocked"] {
                if entry.get(key).and_then(Value::boolean) == Some(true) {
                    let at = entry.at(format!("{key} for {registry} in {name}"));
                    draft.leave_out(
                        &at,
                        "a request has no such switch; a mirror without TLS needs http:// in its URL",
                    );
                }
            }
            Some((entry.get("location")?.clone(), UrlPath::Project, name.to_owned()))
        };
        let urls = item.get("mirrors").into_iter().flat_map(Value::items).filter_map(&mut location).collect();
        let last = location(item);
        draft.mirrors(Mirrors { registry, urls, last });
    }
}

fn docker_mirrors(input: &Value, name: &str, draft: &mut Draft<'_>) {
    draft.mirrors(Mirrors::listed(DOCKER_HUB, input, UrlPath::Project, name));
}
