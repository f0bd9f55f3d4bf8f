//! containerd's config file and what it imports.

use std::collections::VecDeque;

use crate::files::{FileError, Files, paths};
use crate::runtime::toml_file::TomlFile;
use crate::runtime::{read_toml, unreadable};
use crate::systemd::Service;
use crate::types::Invalid;

const USUAL_PATH: &str = "/etc/containerd/config.toml";
/// Every containerd from 1.3 reads version 2.
const NEW_FILE: &str = "version = 2\n";

pub fn main_path(node: &dyn Files) -> Result<String, FileError> {
    let service = Service::read(node, super::DAEMON.unit).known()?;
    let given = service.and_then(|service| service.flag("--config").or_else(|| service.flag("-c")));
    Ok(given.unwrap_or_else(|| USUAL_PATH.to_owned()))
}

/// The files in the order that containerd merges them: the main one, then its imports, breadth first.
///
/// `relative_globs` says whether this containerd looks for `conf.d/*.toml` beside the importing file.
pub fn load(node: &dyn Files, relative_globs: bool) -> Result<Vec<TomlFile>, Invalid> {
    let path = main_path(node).map_err(unreadable)?;
    let main = read_toml(node, &path)?.map_or_else(|| TomlFile::parse(&path, NEW_FILE), Ok)?;
    let mut files = Vec::new();
    let mut pending = VecDeque::from([main]);
    let mut seen = vec![path];
    while let Some(file) = pending.pop_front() {
        let folder = paths::parent(&file.path);
        for import in file.strings("imports") {
            let is_glob = import.contains('*');
            let beside = !import.starts_with('/') && (!is_glob || relative_globs);
            let import = paths::absolute(import, if beside { folder } else { "" });
            for path in if is_glob { node.glob(&import).map_err(unreadable)? } else { vec![import] } {
                if !seen.contains(&path) {
                    let problem = "a file that is imported here does not exist";
                    let missing = || file.fault(&["imports"], problem, "Create it or remove the import");
                    pending.push_back(read_toml(node, &path)?.ok_or_else(missing)?);
                    seen.push(path);
                }
            }
        }
        files.push(file);
    }
    Ok(files)
}
