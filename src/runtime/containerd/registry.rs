//! The CRI plugin's table `registry`: the folder of hosts.toml files, and the passwords.

use toml_edit::{Item, Value};

use super::config::{Config, Location};
use super::plugin_names::{IMAGES_PLUGIN, LONG_NAME};
use crate::catalog::RuntimeTrait;
use crate::runtime::registries::CONTAINERD_HOSTS;
use crate::runtime::toml_file::TomlFile;
use crate::types::{DOCKER_HUB, DOCKER_HUB_HOST, Login, Registries};

const TABLE: &str = "registry";
const FOLDER_KEY: &str = "config_path";
/// A value with this comment is kubejoin's, with or without a record.
const MARK: &str = " # Set by kubejoin.";

impl<'a> Config<'a> {
    /// Where a key of the table is, or would count.
    fn registry_key(self, keys: &[&str]) -> Location {
        let tables = self.image_tables(TABLE);
        let new_table = || self.home(&tables, IMAGES_PLUGIN).join(&[TABLE]);
        let written = self.find(&tables, &[&[TABLE], keys].concat());
        written.unwrap_or_else(|| self.find(&tables, &[TABLE]).unwrap_or_else(new_table).join(keys))
    }

    /// The folders that `config_path` lists, in the order in which they are searched.
    pub fn hosts_folders(self) -> Vec<&'a str> {
        let list = self.text(&self.registry_key(&[FOLDER_KEY])).unwrap_or_default();
        list.split(':')
            .filter(|folder| !folder.is_empty())
            .map(|folder| folder.trim_end_matches('/'))
            .collect()
    }

    /// Whether containerd reads any hosts.toml.
    pub fn reads_hosts(self) -> bool {
        let folders = self.hosts_folders();
        folders.len() == 1 || folders.len() > 1 && self.has(RuntimeTrait::ListsHostsFolders)
    }

    /// Otherwise a password is a header in hosts.toml, which a registry that hands out tokens may not take.
    pub fn has_logins(self) -> bool {
        self.has(RuntimeTrait::LoginsInConfig)
    }

    fn login_table(self, host: &str) -> Location {
        self.registry_key(&["configs", login_key(host), "auth"])
    }

    /// The place of a password for the host that is not kubejoin's, and is not this one.
    pub fn others_login(self, host: &str, login: &Login) -> Option<Location> {
        let table = self.login_table(host);
        let is_empty = self.keys(&table).iter().all(|key| self.text(&table.join(&[key])).is_none());
        let is_own = is_marked(self.get(&table.join(&["password"])));
        (!is_empty && !is_own && !self.login_values(&table, login).is_empty()).then_some(table)
    }

    fn login_values(self, table: &Location, login: &Login) -> Vec<(Location, Value)> {
        let mut values = Vec::new();
        for (key, value) in [("username", &login.username), ("password", &login.password)] {
            let at = table.join(&[key]);
            if self.text(&at) != Some(value) {
                values.push((at, marked(value)));
            }
        }
        values
    }

    /// What is still to be written. Someone else's password stays.
    pub fn registry_values(self, wanted: &Registries) -> Vec<(Location, Value)> {
        let mut values = Vec::new();
        if self.needs_hosts(wanted) && !self.reads_hosts() {
            let at = self.registry_key(&[FOLDER_KEY]);
            let folder = self.hosts_folders().first().copied().unwrap_or(CONTAINERD_HOSTS);
            // A key that was there before is not taken out again.
            let value = if self.is_set(&at) { folder.into() } else { marked(folder) };
            values.push((at, value));
        }
        for (host, login) in &wanted.logins {
            if self.has_logins() && self.others_login(host, login).is_none() {
                values.extend(self.login_values(&self.login_table(host), login));
            }
        }
        values
    }

    fn needs_hosts(self, wanted: &Registries) -> bool {
        !wanted.mirrors.is_empty()
            || !wanted.ca_certs.is_empty()
            || !wanted.logins.is_empty() && !self.has_logins()
    }

    /// kubejoin's values that are no longer wanted. The folder stays while others have files there.
    pub fn unwanted_registry_values(self, wanted: &Registries, others_use_folder: bool) -> Vec<Location> {
        let mut unwanted = Vec::new();
        for file in 0..self.files.len() {
            for plugin in [LONG_NAME, IMAGES_PLUGIN] {
                let table = Location::new(file, &["plugins", plugin, TABLE]);
                for key in self.keys(&table.join(&["configs"])) {
                    if !self.has_logins() || wanted.logins.keys().all(|host| login_key(host) != key) {
                        unwanted.extend(
                            ["username", "password"].map(|name| table.join(&["configs", key, "auth", name])),
                        );
                    }
                }
                if !self.needs_hosts(wanted) && !others_use_folder {
                    unwanted.push(table.join(&[FOLDER_KEY]));
                }
            }
        }
        unwanted.retain(|at| is_marked(self.get(at)));
        unwanted
    }
}

/// containerd looks a password up by the host that it connects to.
fn login_key(host: &str) -> &str {
    if host == DOCKER_HUB { DOCKER_HUB_HOST } else { host }
}

fn marked(text: &str) -> Value {
    Value::from(text).decorated(" ", MARK)
}

fn is_marked(item: Option<&Item>) -> bool {
    let comment = item.and_then(|item| item.as_value()?.decor().suffix()?.as_str());
    comment.is_some_and(|comment| comment.contains(MARK.trim()))
}

pub fn has_own_values(file: &TomlFile) -> bool {
    file.original_text().contains(MARK.trim())
}

/// Whether the text of a config has a password that kubejoin put there.
pub fn has_own_password(text: &str) -> bool {
    text.lines().any(|line| line.contains(MARK.trim()) && line.contains("password"))
}
