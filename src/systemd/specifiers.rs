//! The `%H` and its like that systemd fills in when it loads a unit.

use std::collections::BTreeMap;

use crate::files::{FileError, Files, paths};

/// What they are for a service of the system that is no instance of a template.
const FIXED: [(char, &str); 15] = [
    ('C', "/var/cache"),
    ('E', "/etc"),
    ('G', "0"),
    ('I', ""),
    ('L', "/var/log"),
    ('S', "/var/lib"),
    ('T', "/tmp"),
    ('U', "0"),
    ('V', "/var/tmp"),
    ('g', "root"),
    ('h', "/root"),
    ('i', ""),
    ('s', "/bin/sh"),
    ('t', "/run"),
    ('u', "root"),
];

/// Of two files for one letter, the first that has a value counts.
const FROM_FILES: [(char, &str); 4] = [
    ('H', "/proc/sys/kernel/hostname"),
    ('H', "/etc/hostname"),
    ('m', "/etc/machine-id"),
    ('v', paths::KERNEL_RELEASE),
];

/// The kernel's limit for a host name. It also keeps a small unit from growing without bounds.
const LONGEST_VALUE: usize = 64;

#[derive(Clone, Default)]
pub struct Specifiers(BTreeMap<char, String>);

impl Specifiers {
    pub fn read(files: &dyn Files, service: &str) -> Result<Self, FileError> {
        let mut values: BTreeMap<char, String> =
            FIXED.into_iter().map(|(letter, value)| (letter, value.to_owned())).collect();
        values.insert('n', format!("{service}.service"));
        values.insert('N', service.to_owned());
        values.insert('p', service.to_owned());
        for (letter, path) in FROM_FILES {
            let text = files.lossy_text(path).known()?.unwrap_or_default();
            let value = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
            if let Some(value) = value.filter(|value| value.len() <= LONGEST_VALUE) {
                values.entry(letter).or_insert(value.to_owned());
            }
        }
        if let Some(short) = values.get(&'H').and_then(|name| name.split('.').next()) {
            values.insert('l', short.to_owned());
        }
        Ok(Self(values))
    }

    /// One whose value is not known stays as it is written.
    pub fn filled_in(&self, text: &str) -> String {
        let mut filled = String::new();
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            if letter != '%' {
                filled.push(letter);
                continue;
            }
            match letters.next() {
                None | Some('%') => filled.push('%'),
                Some(name) => match self.0.get(&name) {
                    Some(value) => filled.push_str(value),
                    None => filled.extend(['%', name]),
                },
            }
        }
        filled
    }
}
