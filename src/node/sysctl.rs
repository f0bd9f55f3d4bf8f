//! Sysctls: the value that each has now, and the one that it gets at boot.

use glob::Pattern;

use super::hardware;
use crate::files::{FileError, Files, Seen};
use crate::systemd::conf_files::{ConfLine, conf_lines};

pub fn path(key: &str) -> String {
    format!("/proc/sys/{}", key.replace('.', "/"))
}

pub fn live(files: &dyn Files, key: &str) -> Seen<String> {
    hardware::one_line(files, &path(key))
}

/// What systemd-sysctl applies. /etc/sysctl.conf counts only through a link in sysctl.d.
pub struct Saved(Vec<ConfLine>);

impl Saved {
    pub fn read(files: &dyn Files) -> Result<Self, FileError> {
        conf_lines(files, "sysctl.d").map(Self)
    }

    /// The last line for this key. One that names it outright beats any pattern.
    pub fn get(&self, key: &str) -> Option<&ConfLine> {
        let name = |line: &ConfLine| line.key.trim_start_matches('-').replace('/', ".");
        let matches = |line: &&ConfLine| Pattern::new(&name(line)).is_ok_and(|pattern| pattern.matches(key));
        // `-KEY` with no value takes the key out of the patterns.
        let line = self.0.iter().rfind(|line| name(line) == key).or_else(|| self.0.iter().rfind(matches));
        line.filter(|line| !line.value.is_empty())
    }
}
