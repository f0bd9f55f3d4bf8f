//! Mirrors, their CAs and passwords, and the runtime's proxy, in the forms that several tools share.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value as Json, json};

use super::draft::Draft;
use super::word_at;
use crate::document::Value;
use crate::finding::{Code, Place, Report, listed};
use crate::types::{ANY_REGISTRY, Mirror, RegistryHost};

const MIRRORS: &str = "registry_mirrors";
const OPTIONS: [&str; 4] = [MIRRORS, "registry_ca_certs", "registry_auth", "runtime_proxy"];
const UNVERIFIED: &str =
    "kubejoin does not skip the check of a certificate; give its CA in registry_ca_certs";

/// What the path in a mirror's URL means to the runtime.
#[derive(Clone, Copy, PartialEq)]
pub enum UrlPath {
    /// containerd's hosts.toml appends `/v2`.
    BeforeApi,
    /// With `override_path`, and in containerd's old table `mirrors`.
    Api,
    /// As in a request.
    Project,
}

/// The mirrors of one registry, in the order in which they are asked.
pub struct Mirrors<'a> {
    pub registry: &'a str,
    /// Each with the name of its place in the input.
    pub urls: Vec<(Value, UrlPath, String)>,
    /// The host that is asked last, in place of the registry.
    pub last: Option<(Value, UrlPath, String)>,
}

impl Draft<'_> {
    pub fn mirrors(&mut self, given: Mirrors<'_>) {
        let registry = if given.registry == "_default" { ANY_REGISTRY } else { given.registry };
        let last = given.last.and_then(|(url, kind, path)| self.mirror(registry, &url, kind, &path));
        let mut urls = Vec::new();
        for (url, kind, path) in given.urls {
            urls.extend(self.mirror(registry, &url, kind, &path));
        }
        if last.is_some() {
            self.without_fallback.insert(registry.to_owned());
        }
        urls.extend(last.filter(|last| !urls.contains(last)));
        if !urls.is_empty() {
            self.option(MIRRORS, &Value::from(&json!({ registry: urls })), MIRRORS);
        }
    }

    /// The URL as a request has it. `None` also for the registry itself, which some tools list as its mirror.
    fn mirror(&mut self, registry: &str, input: &Value, kind: UrlPath, path: &str) -> Option<String> {
        let input = self.literal(input, path)?;
        let text = input.word().unwrap_or_default().trim_end_matches('/');
        let parts: Vec<&str> = text.rsplit("://").next()?.split('/').skip(1).collect();
        let url = match kind {
            UrlPath::BeforeApi if parts.last() != Some(&"v2") => format!("{text}/v2"),
            UrlPath::Api if !parts.is_empty() && !parts.contains(&"v2") => {
                self.leave_out(&input.at(path), "its API is at a path without v2");
                return None;
            }
            _ => text.to_owned(),
        };
        let Ok(mirror) = url.parse::<Mirror>() else {
            self.leave_out(&input.at(path), "it is no plain URL of a mirror");
            return None;
        };
        let is_same_host = mirror.host.parse::<RegistryHost>().ok() == registry.parse().ok();
        (!is_same_host || !mirror.is_https || mirror.has_path()).then(|| mirror.to_string())
    }

    /// `login` has `username` and `password`, or both in base64 as `auth`.
    pub fn login(&mut self, host: &str, login: &Value, path: &str) {
        let Some(login) = self.literal(login, path) else { return };
        let in_auth = || {
            let text = String::from_utf8(BASE64_STANDARD.decode(word_at(&login, "auth")?).ok()?).ok()?;
            text.split_once(':').map(|(username, password)| (username.to_owned(), password.to_owned()))
        };
        let in_keys =
            || Some((word_at(&login, "username")?.to_owned(), login.get("password")?.text()?.to_owned()));
        let Some((username, password)) = in_keys().or_else(in_auth) else {
            return self.leave_out(&login.at(path), "it has no username and password");
        };
        self.report.secrets.remember_password(&password);
        self.set("registry_auth", json!({ host: {"username": username, "password": password} }));
    }

    /// `key` is one of `runtime_proxy`.
    pub fn proxy(&mut self, key: &str, input: &Value, path: &str) {
        if let Some(input) = self.literal(input, path).filter(|input| input.word() != Some("")) {
            self.option("runtime_proxy", &input.under(key), path);
        }
    }

    /// A registry in the form of containerd's hosts.toml: its `server`, and a list of `mirrors` with a `host` each.
    pub fn hosts(
        &mut self,
        registry: &str,
        entry: &Value,
        path: &str,
        file_at: &dyn Fn(&str) -> Option<String>,
    ) {
        let mut given = Mirrors { registry, urls: Vec::new(), last: None };
        for mirror in entry.get("mirrors").into_iter().flat_map(Value::items) {
            if let Some(url) = mirror.get("host") {
                given.urls.push((url.clone(), url_path(mirror), path.to_owned()));
                self.access(url.word().unwrap_or_default(), mirror, path, file_at);
            }
        }
        given.last = entry.get("server").map(|url| (url.clone(), url_path(entry), path.to_owned()));
        self.access(word_at(entry, "server").unwrap_or(registry), entry, path, file_at);
        self.mirrors(given);
    }

    /// The keys of hosts.toml that let the runtime in at one URL.
    fn access(&mut self, url: &str, keys: &Value, path: &str, file_at: &dyn Fn(&str) -> Option<String>) {
        let Ok(Mirror { host, is_https, .. }) = url.parse() else { return };
        let place = |key: &str| keys.at(format!("{key} for {host} in {path}"));
        if is_https && keys.get("skip_verify").and_then(Value::boolean) == Some(true) {
            self.leave_out(&place("skip_verify"), UNVERIFIED);
        }
        if let Some(files) = keys.get("ca") {
            match files.items().iter().map(|file| file_at(file.word()?)).collect::<Option<Vec<_>>>() {
                Some(texts) => self.ca(&host, &texts.join("\n"), path),
                None => self.leave_out(&place("ca"), "registry_ca_certs takes the text of that file"),
            }
        }
        if keys.get("client").is_some() {
            self.leave_out(&place("client"), "kubejoin sets no client certificate");
        }
        for (name, value) in keys.get("header").and_then(Value::entries).into_iter().flatten() {
            let basic = value.items().first().and_then(|first| first.word()?.strip_prefix("Basic "));
            match basic.filter(|_| name.eq_ignore_ascii_case("Authorization")) {
                Some(encoded) => self.login(&host, &value.with_text(encoded).under("auth"), path),
                None => self.leave_out(&place(&format!("The header {name}")), "kubejoin sets no such header"),
            }
        }
    }

    pub fn ca(&mut self, host: &str, text: &str, path: &str) {
        if text.contains("PRIVATE KEY") {
            return self.leave_out(&Place::option(path), "it holds a private key");
        }
        self.option("registry_ca_certs", &Value::from(&json!({ host: text })), path);
    }

    /// One host in the form of containerd's old table `registry`, with `mirrors`, `auth` and `tls`.
    pub fn old_registry_table(&mut self, host: &str, tables: &Value, path: &str) {
        for (key, table) in tables.entries().into_iter().flatten() {
            let path = format!("{path}.{host}.{key}");
            match (key.as_str(), table.get("endpoint")) {
                ("mirrors", Some(urls)) => self.mirrors(Mirrors::listed(host, urls, UrlPath::Api, &path)),
                ("auth", _) => self.login(host, table, &path),
                ("tls", _) => {
                    self.leave_out(&table.at(path), "registry_ca_certs takes only the text of a CA")
                }
                _ => self.leave_out(&table.at(path), "a request has no such setting"),
            }
        }
    }
}

impl<'a> Mirrors<'a> {
    pub fn listed(registry: &'a str, urls: &Value, kind: UrlPath, path: &str) -> Self {
        let urls = urls.items().iter().map(|url| (url.clone(), kind, path.to_owned())).collect();
        Self { registry, urls, last: None }
    }
}

fn url_path(keys: &Value) -> UrlPath {
    if keys.get("override_path").and_then(Value::boolean) == Some(true) {
        UrlPath::Api
    } else {
        UrlPath::BeforeApi
    }
}

/// Adds the options that the others imply. `without_fallback` are the registries that the input never asks.
pub fn finish(options: &mut Map<String, Json>, without_fallback: &BTreeSet<String>, report: &mut Report) {
    if options.get("runtime_proxy").is_some_and(|proxy| proxy.get("http").or(proxy.get("https")).is_none()) {
        options.remove("runtime_proxy");
    }
    let mirrored = options.get(MIRRORS).and_then(Json::as_object).map_or(0, Map::len);
    if mirrored > 0 && without_fallback.len() == mirrored {
        options.insert("registry_fallback".to_owned(), false.into());
    } else if !without_fallback.is_empty() {
        let message = format!(
            "After its mirrors the request asks {} itself, and the input does not.",
            listed(without_fallback, "and")
        );
        let help = "Setting registry_fallback to false stops that, for every mirrored registry.";
        report.warn(Code::NotImported, &Place::option(MIRRORS), message, help);
    }
    if OPTIONS.iter().any(|option| options.contains_key(*option)) {
        options.entry("configure_runtime").or_insert(true.into());
    }
}
