//! The options for mirrors, their CAs and passwords, and the runtime's proxy.

use std::collections::BTreeMap;

use super::reader::{OptionReader, boolean, parsed, words};
use crate::document::Value;
use crate::finding::{Code, Place, listed};
use crate::types::{ANY_REGISTRY, Invalid, Login, Proxy, ProxyUrl, Registries, RegistryHost, quoted};

pub fn read(read: &mut OptionReader<'_>, configures_runtime: bool) -> Registries {
    let mut registries = Registries {
        mirrors: by_host(read, "registry_mirrors", |urls| words(urls)?.into_iter().map(str::parse).collect()),
        fallback: None,
        ca_certs: by_host(read, "registry_ca_certs", parsed),
        logins: by_host(read, "registry_auth", login),
        proxy: proxy(read),
    };
    if let Some(fallback) = read.with("registry_fallback", boolean).filter(|fallback| !fallback.value) {
        if registries.all_mirrors().next().is_some() {
            registries.fallback = Some(false);
        } else if !read.report.has_error_at("registry_mirrors") {
            let message = "registry_fallback is only about mirrored registries, and there is none.";
            read.report.warn(Code::NoEffect, &fallback.at, message, "Give registry_mirrors, or remove it.");
        }
    }
    for login in registries.logins.values() {
        read.report.secrets.remember_password(&login.password);
        read.report.secrets.remember_password(&login.encoded());
    }
    if !configures_runtime && !read.report.has_error_at("configure_runtime") {
        for option in registries.options() {
            let message =
                format!("{option} is a setting of the container runtime, which kubejoin may not change.");
            let help = "Set configure_runtime to true.";
            read.report.error(Code::MissingOption, &Place::option(option), message, help);
        }
    }
    registries
}

fn by_host<T>(
    read: &mut OptionReader<'_>,
    option: &str,
    parse: impl Fn(&Value) -> Result<T, Invalid>,
) -> BTreeMap<String, T> {
    let mut values = BTreeMap::new();
    let Some(input) = read.map(option) else { return values };
    for (key, entry) in input.entries().into_iter().flatten() {
        // `_default` is containerd's own name for it.
        let host = if option == "registry_mirrors" && [ANY_REGISTRY, "_default"].contains(&key.trim()) {
            Ok(ANY_REGISTRY.to_owned())
        } else {
            key.parse::<RegistryHost>().map(|host| host.to_string())
        };
        let Some(host) = read.accept(&entry.at(option), host) else { continue };
        let at = entry.at(format!("{option}.{host}"));
        let Some(value) = read.accept(&at, parse(&entry.unpacked())) else { continue };
        if values.insert(host.clone(), value).is_some() {
            let message = format!("{option} has {host} twice, in two spellings.");
            read.report.error(Code::Conflict, &at, message, "Keep one of them.");
        }
    }
    values
}

/// No message shows a key or a value, since either may be a misplaced password.
fn login(input: &Value) -> Result<Login, Invalid> {
    let invalid = |problem: &str| Invalid::new(problem, "Give each host a map with username and password.");
    let username = input.get("username").and_then(Value::word).unwrap_or_default();
    // A password that was read from a file has that file's line end.
    let password =
        input.get("password").and_then(Value::text).unwrap_or_default().trim_end_matches(['\r', '\n']);
    if username.is_empty() || password.is_empty() {
        return Err(invalid("A username or a password is missing."));
    }
    if input.entries().is_some_and(|entries| entries.len() > 2) {
        return Err(invalid("There is a key besides username and password."));
    }
    if username.contains(':') || [username, password].iter().any(|text| text.contains(char::is_control)) {
        return Err(invalid("The username has a colon, or it or the password has a control character."));
    }
    Ok(Login { username: username.to_owned(), password: password.to_owned() })
}

fn proxy(read: &mut OptionReader<'_>) -> Option<Proxy> {
    const KEYS: [&str; 3] = ["http", "https", "no_proxy"];
    let input = read.map("runtime_proxy")?;
    let mut proxy = Proxy::default();
    for (key, entry) in input.entries()?.iter().filter(|(_, entry)| entry.word() != Some("")) {
        let at = entry.at(format!("runtime_proxy.{key}"));
        match key.as_str() {
            "http" => proxy.http = read.accept(&at, parsed(entry)),
            "https" => proxy.https = read.accept(&at, parsed(entry)),
            "no_proxy" => {
                proxy.no_proxy = read.accept(&at, exceptions(&entry.unpacked())).unwrap_or_default()
            }
            _ => {
                let problem = format!("runtime_proxy has no key {}.", quoted(key));
                let remedy = format!("Use {}.", listed(KEYS, "and"));
                read.report.invalid_option(&entry.at("runtime_proxy"), Invalid::new(problem, remedy));
            }
        }
    }
    for password in proxy.http.iter().chain(&proxy.https).filter_map(ProxyUrl::password) {
        read.report.secrets.remember_password(password);
    }
    if proxy.http.is_some() || proxy.https.is_some() {
        return Some(proxy);
    }
    if !proxy.no_proxy.is_empty() && !read.report.has_error_at("runtime_proxy") {
        let message = "runtime_proxy has no_proxy, but no proxy.";
        read.report.warn(
            Code::NoEffect,
            &input.at("runtime_proxy"),
            message,
            "Give https too, or remove it.",
        );
    }
    None
}

fn exceptions(input: &Value) -> Result<Vec<String>, Invalid> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-:/[]*".contains(letter);
    let mut entries = Vec::new();
    for entry in words(input)?.into_iter().flat_map(str::split_whitespace) {
        // Go matches neither a URL nor a pattern like 10.*, and says nothing of it.
        let is_pattern = entry != "*" && entry.trim_start_matches("*.").contains('*');
        if !entry.chars().all(is_plain) || entry.contains("://") || is_pattern {
            return Err(Invalid::new(
                format!("{} in no_proxy would match nothing.", quoted(entry)),
                "Give hosts, domains and subnets, like registry.example, .corp.example or 10.0.0.0/8.",
            ));
        }
        entries.push(entry.to_owned());
    }
    Ok(entries)
}
