//! The files that are wholly kubejoin's, and that give a runtime its mirrors, CAs, passwords and proxy.

pub(super) mod crio;
pub(super) mod docker;
mod proxy;

use super::{RuntimeEdit, RuntimeFiles, unreadable};
use crate::files::{FileError, Files, Mode, paths};
use crate::finding::Code;
use crate::node::BANNER;
use crate::types::{CaBundle, Invalid, Registries, Runtime, Secrets};

pub use proxy::replaced_proxy_variables;

pub(super) const HOSTS_FILE: &str = "hosts.toml";
pub(super) const CA_FILE: &str = "kubejoin-ca.crt";
pub(super) const CONTAINERD_HOSTS: &str = "/etc/containerd/certs.d";
pub(super) const PASSWORD_HEADER: &str = "Authorization";

/// Why a runtime cannot be given an option.
pub struct RegistryRefusal {
    pub code: Code,
    pub option: &'static str,
    pub invalid: Invalid,
}

impl RegistryRefusal {
    /// Someone else's file or value is in the way.
    pub(super) fn foreign(option: &'static str, problem: String) -> Self {
        let remedy =
            format!("Move what it says into the request and remove it. Or leave that out of {option}.");
        Self { code: Code::ForeignFile, option, invalid: Invalid::new(problem, remedy) }
    }
}

impl From<Invalid> for RegistryRefusal {
    fn from(invalid: Invalid) -> Self {
        Self { code: Code::UnreadableNodeFile, option: "configure_runtime", invalid }
    }
}

impl From<FileError> for RegistryRefusal {
    fn from(error: FileError) -> Self {
        unreadable(error).into()
    }
}

impl RuntimeFiles<'_> {
    /// Each comes after those that it names. The runtime's shared files must have their edits already.
    pub fn registry_files(
        &self,
        runtime: Runtime,
        wanted: &Registries,
    ) -> Result<Vec<RuntimeEdit>, RegistryRefusal> {
        let descriptor = runtime.descriptor();
        let mut own = Vec::new();
        if !wanted.mirrors.is_empty() || !wanted.ca_certs.is_empty() || !wanted.logins.is_empty() {
            own = (descriptor.registry_files)(self, wanted)?;
        }
        if let Some(proxy) = &wanted.proxy {
            own.extend(proxy::files(self.files, runtime, proxy)?);
        }
        for file in &own {
            if self.files.exists(&file.path)? && !is_own(self.files, &file.path)? {
                let problem = format!("{} was not written by kubejoin, which would replace it.", file.path);
                return Err(RegistryRefusal::foreign(option_for(&file.path), problem));
            }
            super::read_only::check(self.files, file)?;
        }
        Ok(own)
    }
}

/// Those that are on the node, each before those that it names. `recorded` can be in unusual places.
pub fn own_registry_files(files: &dyn Files, recorded: &[String]) -> Result<Vec<String>, FileError> {
    let mut places = recorded.to_vec();
    for folder in [CONTAINERD_HOSTS, crio::CERTIFICATES, docker::CERTIFICATES] {
        // A folder that only root may list must not stop a dry run.
        for host in files.list(folder).unwrap_or_default() {
            if files.is_folder(&host) == Ok(true) {
                places.extend([HOSTS_FILE, CA_FILE].map(|name| format!("{host}/{name}")));
            }
        }
    }
    places.extend([crio::MIRRORS_FILE, crio::USUAL_AUTH_DROP_IN, crio::AUTH_FILE].map(str::to_owned));
    places.extend(Runtime::ALL.into_iter().flat_map(proxy::paths));
    places.sort_by_key(|path| (is_named_by_another(path), path.clone()));
    places.dedup();
    let mut own = Vec::new();
    for path in places {
        match is_own(files, &path) {
            Ok(true) => own.push(path),
            Err(error) if recorded.contains(&path) => return Err(error),
            _ => {}
        }
    }
    Ok(own)
}

fn is_named_by_another(path: &str) -> bool {
    path == crio::AUTH_FILE || [CA_FILE, proxy::VARIABLES_FILE].contains(&paths::file_name(path))
}

/// JSON has no comments, so that file is known by its name.
pub(super) fn is_own(files: &dyn Files, path: &str) -> Result<bool, FileError> {
    let Some(bytes) = files.bytes(path).known()? else { return Ok(false) };
    Ok(path == crio::AUTH_FILE || bytes.starts_with(BANNER.as_bytes()))
}

/// Whether a file of kubejoin's own is one of these.
pub fn is_registry_file(path: &str) -> bool {
    let names = [HOSTS_FILE, CA_FILE, crio::AUTH_DROP_IN, proxy::DROP_IN, proxy::VARIABLES_FILE];
    names.contains(&paths::file_name(path)) || [crio::MIRRORS_FILE, crio::AUTH_FILE].contains(&path)
}

fn option_for(path: &str) -> &'static str {
    match paths::file_name(path) {
        CA_FILE => "registry_ca_certs",
        crio::AUTH_DROP_IN => "registry_auth",
        proxy::DROP_IN | proxy::VARIABLES_FILE => "runtime_proxy",
        _ => "registry_mirrors",
    }
}

/// The folder that a file has for its host alone. It must go with its last file, since even an empty one
/// hides the settings for all other hosts.
pub fn host_folder(path: &str) -> Option<&str> {
    [HOSTS_FILE, CA_FILE].contains(&paths::file_name(path)).then(|| paths::parent(path))
}

pub fn registry_file_mode(path: &str, content: &str) -> Mode {
    let is_secret = path == crio::AUTH_FILE
        || paths::file_name(path) == proxy::VARIABLES_FILE
        || content.contains(PASSWORD_HEADER);
    if is_secret { Mode::SECRET } else { Mode::FILE }
}

/// The text of one of these files, for a diff. A password in a URL is hidden like any other.
pub fn without_registry_passwords(text: &str) -> String {
    let mut shown = String::new();
    for line in text.split_inclusive('\n') {
        let key = line.trim_start().split_inclusive(['=', ':']).next().unwrap_or_default();
        if key.contains(PASSWORD_HEADER) || key == "\"auth\":" {
            shown += &format!("{key} {}\n", Secrets::HIDDEN);
        } else {
            shown += line;
        }
    }
    shown
}

impl RuntimeEdit {
    /// One of these files, with what it takes for the runtime to read it.
    pub fn of_registry_file(path: &str, content: String) -> Self {
        let edit = Self::at_once(path, content);
        if path == crio::MIRRORS_FILE {
            Self { service: Some(Runtime::Crio.puller().unit), only_reload: true, ..edit }
        } else if paths::file_name(path) == crio::AUTH_DROP_IN {
            Self { service: Some(Runtime::Crio.puller().unit), ..edit }
        } else if let Some(runtime) =
            Runtime::ALL.into_iter().find(|one| proxy::paths(*one).contains(&edit.path))
        {
            Self {
                service: Some(runtime.puller().unit),
                daemon_reload: path.ends_with(proxy::DROP_IN),
                ..edit
            }
        } else {
            edit
        }
    }
}

/// The banner does no harm there, since text before a certificate is skipped.
pub(super) fn ca_file(folder: &str, bundle: &CaBundle) -> RuntimeEdit {
    RuntimeEdit::of_registry_file(&format!("{folder}/{CA_FILE}"), format!("{BANNER}{bundle}"))
}
