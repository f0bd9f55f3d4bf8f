//! Folders such as sysctl.d, whose files systemd gathers from several places.

use std::collections::BTreeMap;

use crate::files::{FileError, Files, paths};
use crate::finding::Source;

/// A file hides its namesakes in later places.
const PLACES: [&str; 5] = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"];

/// One line that is no comment, split at its first `=`.
pub struct ConfLine {
    pub key: String,
    pub value: String,
    pub source: Source,
}

/// The lines of every `*.conf` in `folder`, in the order that they apply.
pub fn conf_lines(files: &dyn Files, folder: &str) -> Result<Vec<ConfLine>, FileError> {
    let mut by_name = BTreeMap::new();
    for place in PLACES {
        for path in
            files.list(&format!("{place}/{folder}"))?.into_iter().filter(|path| path.ends_with(".conf"))
        {
            by_name.entry(paths::file_name(&path).to_owned()).or_insert(path);
        }
    }
    Ok(by_name
        .values()
        .map(|path| lines_of(files, path))
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}

/// The first place that has a file of this name.
pub fn first_of(files: &dyn Files, name: &str) -> Result<Option<String>, FileError> {
    let each = PLACES
        .iter()
        .map(|place| format!("{place}/{name}"))
        .map(|path| Ok(files.exists(&path)?.then_some(path)));
    each.filter_map(Result::transpose).next().transpose()
}

pub fn lines_of(files: &dyn Files, path: &str) -> Result<Vec<ConfLine>, FileError> {
    let text = files.lossy_text(path).known()?.unwrap_or_default();
    let lines = text
        .lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with(['#', ';']));
    let split = |(line, number): (&str, usize)| {
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        ConfLine {
            key: key.trim().to_owned(),
            value: value.trim().to_owned(),
            source: Source::new(path, number),
        }
    };
    Ok(lines.map(split).collect())
}
