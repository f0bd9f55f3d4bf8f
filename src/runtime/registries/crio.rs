//! CRI-O's mirrors, CAs and passwords, in the files of the library that it pulls with.

use serde_json::{Map, json};
use toml_edit::{Item, Value};

use super::{RegistryRefusal, ca_file, docker};
use crate::files::{Files, PlannedFiles};
use crate::node::BANNER;
use crate::runtime::{RuntimeEdit, RuntimeFiles, crio, read_toml};
use crate::types::{Mirror, Registries};

pub const CERTIFICATES: &str = "/etc/containers/certs.d";
pub const MIRRORS_FILE: &str = "/etc/containers/registries.conf.d/50-kubejoin.conf";
pub const AUTH_FILE: &str = "/etc/crio/kubejoin-auth.json";
pub const AUTH_DROP_IN: &str = "90-kubejoin-auth.conf";
pub const USUAL_AUTH_DROP_IN: &str = "/etc/crio/crio.conf.d/90-kubejoin-auth.conf";

pub fn files(node: &RuntimeFiles<'_>, wanted: &Registries) -> Result<Vec<RuntimeEdit>, RegistryRefusal> {
    let node = node.files;
    let mut own = Vec::new();
    for (host, bundle) in &wanted.ca_certs {
        // CRI-O reads only the first of the two that exists.
        let [first, second] = [CERTIFICATES, docker::CERTIFICATES].map(|folder| format!("{folder}/{host}"));
        let uses_second = !node.exists(&first)? && node.exists(&second)?;
        own.push(ca_file(if uses_second { &second } else { &first }, bundle));
    }
    if !wanted.logins.is_empty() {
        own.extend(logins(node, wanted)?);
    }
    if wanted.all_mirrors().next().is_some() {
        refuse_others_entries(node, wanted)?;
        own.push(RuntimeEdit::of_registry_file(MIRRORS_FILE, mirrors(wanted)));
    }
    Ok(own)
}

fn logins(node: &dyn Files, wanted: &Registries) -> Result<[RuntimeEdit; 2], RegistryRefusal> {
    let drop_in = format!("{}/{AUTH_DROP_IN}", crio::drop_in_folder(node)?);
    if let Some(key) = crio::auth_file_key(&PlannedFiles::over(node).with(&drop_in, None))? {
        let problem = format!("CRI-O has one file of passwords, and {key} names another.");
        return Err(RegistryRefusal::foreign("registry_auth", problem));
    }
    let auths: Map<_, _> =
        wanted.logins.iter().map(|(host, login)| (host.clone(), json!({"auth": login.encoded()}))).collect();
    Ok([
        RuntimeEdit::of_registry_file(AUTH_FILE, format!("{:#}\n", json!({"auths": auths}))),
        RuntimeEdit::of_registry_file(
            &drop_in,
            format!("{BANNER}[crio.image]\nglobal_auth_file = \"{AUTH_FILE}\"\n"),
        ),
    ])
}

fn mirrors(wanted: &Registries) -> String {
    let location = |mirror: &Mirror| {
        let insecure = if mirror.is_https { "" } else { "insecure = true\n" };
        format!("location = {}\n{insecure}", Value::from(mirror.repository().unwrap_or_default()))
    };
    let mut text = BANNER.to_owned();
    for (registry, mirrors) in &wanted.mirrors {
        let Some((last, earlier)) = mirrors.split_last() else { continue };
        text += &format!("\n[[registry]]\nprefix = \"{registry}\"\n");
        // The entry's own location is asked last.
        let first = if wanted.falls_back() {
            text += &format!("location = \"{registry}\"\n");
            mirrors.as_slice()
        } else {
            text += &location(last);
            earlier
        };
        for mirror in first {
            text += &format!("\n[[registry.mirror]]\n{}", location(mirror));
        }
    }
    text
}

/// Of two entries for a registry, CRI-O drops one whole.
fn refuse_others_entries(node: &dyn Files, wanted: &Registries) -> Result<(), RegistryRefusal> {
    let mut paths = node.list("/etc/containers/registries.conf.d")?;
    paths.retain(|path| path.ends_with(".conf") && path != MIRRORS_FILE);
    paths.push("/etc/containers/registries.conf".to_owned());
    for path in paths {
        let Some(file) = read_toml(node, &path)? else { continue };
        for entry in file.get(&["registry"]).and_then(Item::as_array_of_tables).into_iter().flatten() {
            let mut names = ["prefix", "location"].into_iter().filter_map(|key| entry.get(key)?.as_str());
            let prefix = names.find(|name| !name.is_empty()).unwrap_or_default();
            let says_more = entry.iter().any(|(key, _)| !["prefix", "location"].contains(&key))
                || names.any(|location| location != prefix);
            let would_win = path.as_str() > MIRRORS_FILE;
            if wanted.mirrors.contains_key(prefix) && (says_more || would_win) {
                let problem = format!("{path} has an entry for {prefix}, and CRI-O takes only one.");
                return Err(RegistryRefusal::foreign("registry_mirrors", problem));
            }
        }
    }
    Ok(())
}
