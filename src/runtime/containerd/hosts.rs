//! The hosts.toml of each registry, which containerd reads at each pull.

use std::collections::BTreeSet;

use super::config::Config;
use crate::files::{FileError, Files, paths};
use crate::node::BANNER;
use crate::runtime::RuntimeEdit;
use crate::runtime::registries::{CA_FILE, HOSTS_FILE, PASSWORD_HEADER, RegistryRefusal, ca_file, is_own};
use crate::types::{ANY_REGISTRY, Mirror, Registries};

/// The folder for each registry that has none. Nothing of it is merged into the others.
const DEFAULT_FOLDER: &str = "_default";

/// `config` has its edits already.
pub fn files(
    node: &dyn Files,
    config: Config<'_>,
    wanted: &Registries,
) -> Result<Vec<RuntimeEdit>, RegistryRefusal> {
    for (host, login) in &wanted.logins {
        if let Some(at) = config.others_login(host, login).filter(|_| config.has_logins()) {
            let file = &config.files[at.file];
            let problem = format!(
                "{}, line {}, has someone else's password for {host}.",
                file.path,
                file.line(&at.path())
            );
            return Err(RegistryRefusal::foreign("registry_auth", problem));
        }
    }
    let folders = config.hosts_folders();
    let Some(folder) = folders.first() else { return Ok(Vec::new()) };
    let writer = HostsWriter { folder, wanted, has_headers: !config.has_logins() };
    let mut own = Vec::new();
    for (host, bundle) in &wanted.ca_certs {
        own.push(ca_file(&format!("{folder}/{host}"), bundle));
    }
    for registry in writer.registries() {
        let option =
            if wanted.mirrors.contains_key(registry) { "registry_mirrors" } else { "registry_ca_certs" };
        let name = if registry == ANY_REGISTRY { DEFAULT_FOLDER } else { registry };
        if let Some(path) = others_file_for(node, &folders, name)? {
            let problem = format!(
                "{path} was not written by kubejoin, and containerd cannot obey it beside kubejoin's {HOSTS_FILE} for {registry}."
            );
            return Err(RegistryRefusal::foreign(option, problem));
        }
        own.push(RuntimeEdit::of_registry_file(
            &format!("{folder}/{name}/{HOSTS_FILE}"),
            writer.text(registry),
        ));
    }
    Ok(own)
}

/// containerd takes the first folder that exists, and ignores loose certificates once that has a hosts.toml.
fn others_file_for(node: &dyn Files, folders: &[&str], name: &str) -> Result<Option<String>, FileError> {
    for folder in folders {
        if let Some((host, port)) = name.rsplit_once(':')
            && node.exists(&format!("{folder}/{host}_{port}_"))?
        {
            return Ok(Some(format!("{folder}/{host}_{port}_")));
        }
        if let Some(path) = others_files_in(node, &format!("{folder}/{name}"))?.pop() {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// The files of others, for any registry, that containerd obeys once it reads the folder.
pub fn others_files(node: &dyn Files, folder: &str) -> Result<Vec<String>, FileError> {
    let mut others = Vec::new();
    for host in node.list(folder)? {
        if node.is_folder(&host)? {
            others.extend(others_files_in(node, &host)?);
        }
    }
    Ok(others)
}

fn others_files_in(node: &dyn Files, folder: &str) -> Result<Vec<String>, FileError> {
    let hosts_file = format!("{folder}/{HOSTS_FILE}");
    if node.exists(&hosts_file)? {
        return Ok(if is_own(node, &hosts_file)? { Vec::new() } else { vec![hosts_file] });
    }
    let mut loose = node.list(folder)?;
    loose.retain(|path| {
        (path.ends_with(".crt") || path.ends_with(".cert")) && paths::file_name(path) != CA_FILE
    });
    Ok(loose)
}

struct HostsWriter<'a> {
    folder: &'a str,
    wanted: &'a Registries,
    has_headers: bool,
}

impl HostsWriter<'_> {
    fn registries(&self) -> BTreeSet<&String> {
        let mut registries: BTreeSet<_> =
            self.wanted.mirrors.keys().chain(self.wanted.ca_certs.keys()).collect();
        if self.has_headers {
            registries.extend(self.wanted.logins.keys());
        }
        registries
    }

    /// Each `host` is asked in turn. The top of the file is for the one that is asked last.
    fn text(&self, registry: &str) -> String {
        let mut mirrors = self.wanted.mirrors_of(registry);
        let mut text = BANNER.to_owned();
        match mirrors.split_last() {
            Some((last, earlier)) if !self.wanted.falls_back() => {
                text += &format!("server = \"{last}\"\n{}", self.mirror_keys(last));
                mirrors = earlier;
            }
            _ => text += &self.access_keys(registry),
        }
        // Many versions ignore a file that lacks this table.
        text += "\n[host]\n";
        for mirror in mirrors {
            text += &format!("\n[host.\"{mirror}\"]\n{}", self.mirror_keys(mirror));
        }
        text
    }

    fn mirror_keys(&self, mirror: &Mirror) -> String {
        let override_path = if mirror.has_path() { "override_path = true\n" } else { "" };
        format!("capabilities = [\"pull\", \"resolve\"]\n{override_path}{}", self.access_keys(&mirror.host))
    }

    fn access_keys(&self, host: &str) -> String {
        let mut keys = String::new();
        if self.wanted.ca_certs.contains_key(host) {
            keys +=
                &format!("ca = {}\n", toml_edit::Value::from(format!("{}/{host}/{CA_FILE}", self.folder)));
        }
        if let Some(login) = self.wanted.logins.get(host)
            && self.has_headers
        {
            keys += &format!("header.{PASSWORD_HEADER} = \"Basic {}\"\n", login.encoded());
        }
        keys
    }
}
