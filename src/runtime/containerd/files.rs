//! containerd's config file and what it imports.

use std::collections::VecDeque;
use std::path::PathBuf;

use glob::Pattern;

use crate::host::Root;
use crate::host::systemd::Service;
use crate::runtime::toml_file::TomlFile;
use crate::runtime::unreadable;
use crate::types::Invalid;

const USUAL_PATH: &str = "/etc/containerd/config.toml";
/// Every containerd from 1.3 reads version 2.
const NEW_FILE: &str = "version = 2\n";

pub fn main_path(root: &Root) -> String {
    let service = Service::read(root, "containerd").ok().flatten();
    let given = service.and_then(|service| service.flag("--config").or_else(|| service.flag("-c")));
    given.unwrap_or_else(|| USUAL_PATH.to_owned())
}

/// The files in the order that containerd merges them: the main one, then its imports, breadth first.
///
/// `relative_globs` says whether this containerd looks for `conf.d/*.toml` beside the importing file.
/// It is only asked when there is such an import.
pub fn load(root: &Root, relative_globs: impl Fn() -> bool) -> Result<Vec<TomlFile>, Invalid> {
    let path = main_path(root);
    let main =
        crate::runtime::read_toml(root, &path)?.map_or_else(|| TomlFile::parse(&path, NEW_FILE), Ok)?;
    let (mut files, mut pending, mut seen) = (Vec::new(), VecDeque::from([main]), vec![path]);
    while let Some(file) = pending.pop_front() {
        let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        for import in file.strings("imports") {
            let is_glob = import.contains('*');
            let beside = !import.starts_with('/') && (!is_glob || relative_globs());
            let import = clean(&format!("{}/{import}", if beside { folder } else { "" }));
            for path in if is_glob { expand(root, &import)? } else { vec![import] } {
                if !seen.contains(&path) {
                    let problem = "a file that is imported here does not exist";
                    let missing = || file.fault(&["imports"], problem, "Create it or remove the import");
                    pending.push_back(crate::runtime::read_toml(root, &path)?.ok_or_else(missing)?);
                    seen.push(path);
                }
            }
        }
        files.push(file);
    }
    Ok(files)
}

/// Like Go's `filepath.Clean`, so that a file has one name and a circle of imports ends.
fn clean(path: &str) -> String {
    let mut clean = PathBuf::from("/");
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = clean.pop(),
            _ => clean.push(part),
        }
    }
    clean.to_string_lossy().into_owned()
}

/// The paths that match a pattern, sorted.
fn expand(root: &Root, pattern: &str) -> Result<Vec<String>, Invalid> {
    let mut paths = vec![String::new()];
    for part in pattern.split('/').skip(1) {
        // Go has no `**`, and negates a class with `^`.
        let pattern = Pattern::new(&part.replace("**", "*").replace("[^", "[!")).ok();
        let matches = |path: &String| {
            path.rsplit('/').next().zip(pattern.as_ref()).is_some_and(|(name, pattern)| pattern.matches(name))
        };
        let mut found = Vec::new();
        for folder in paths.iter().map(|path| format!("{path}/")).filter(|path| is_folder(root, path)) {
            found.extend(root.list(&folder).map_err(unreadable)?.into_iter().filter(matches));
        }
        paths = found;
    }
    Ok(paths)
}

fn is_folder(root: &Root, path: &str) -> bool {
    root.resolve(path).is_ok_and(|real| real.is_dir())
}
