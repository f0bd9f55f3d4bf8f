//! One file that must change, and how to show that without a secret.

use serde::Serialize;
use similar::TextDiff;

use crate::catalog::flag;
use crate::files::paths::{CONFIG_FILE, FLAGS_FILE};
use crate::files::{FileError, Files, Mode};
use crate::node::KUBELET;
use crate::runtime::changed_keys;
use crate::types::{Secrets, has_secret_setting, hide_headers_in_config};

#[derive(Clone)]
pub struct Change {
    pub path: String,
    pub action: Action,
    /// `None` where there is no file.
    pub before: Option<String>,
    pub after: Option<String>,
    /// The mode of a file that is wholly kubejoin's. Any other keeps its mode, and a link to it is followed.
    pub own_mode: Option<Mode>,
    /// Whether a file that kubeadm also writes gets mode 0600, for a secret in it.
    pub is_private: bool,
    /// The service that reads the file when it starts.
    pub service: Option<String>,
    pub daemon_reload: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Remove,
}

/// In the form that Ansible takes.
#[derive(Clone, Serialize)]
pub struct Diff {
    pub before: String,
    pub after: String,
    pub before_header: String,
    pub after_header: String,
}

impl Change {
    /// `None` if the file is as wanted already.
    pub fn to(
        files: &dyn Files,
        path: &str,
        after: Option<&str>,
        own_mode: Option<Mode>,
        service: Option<&str>,
    ) -> Result<Option<Self>, FileError> {
        let entry = files.metadata(path).known()?;
        // What a link in the place of kubejoin's own file leads to is neither shown nor written.
        let is_stray_link = own_mode.is_some() && entry.is_some_and(|entry| entry.is_link);
        let before = if is_stray_link { None } else { files.lossy_text(path).known()? };
        let has_mode = own_mode.zip(entry).is_none_or(|(mode, entry)| entry.mode == mode.0);
        let action = match (before.is_some() || is_stray_link, after) {
            (false, None) => return Ok(None),
            (false, Some(_)) => Action::Create,
            (true, None) => Action::Remove,
            (true, Some(_)) if before.as_deref() == after && has_mode => return Ok(None),
            (true, Some(_)) => Action::Update,
        };
        // A link is followed, and what it leads to keeps its mode.
        let is_private = [CONFIG_FILE, FLAGS_FILE].contains(&path)
            && after.is_some_and(has_secret_setting)
            && !entry.is_some_and(|entry| entry.is_link);
        let (path, after, service) = (path.to_owned(), after.map(str::to_owned), service.map(str::to_owned));
        Ok(Some(Self { path, action, before, after, own_mode, is_private, service, daemon_reload: false }))
    }

    /// Closes a file to other users, and leaves its content. One that is missing is created empty.
    pub fn closing(files: &dyn Files, path: &str) -> Result<Self, FileError> {
        let before = files.text(path).known()?;
        Ok(Self {
            path: path.to_owned(),
            action: if before.is_some() { Action::Update } else { Action::Create },
            after: Some(before.clone().unwrap_or_default()),
            before,
            own_mode: None,
            is_private: true,
            service: None,
            daemon_reload: false,
        })
    }

    /// `None` keeps the mode that the file has.
    pub fn mode(&self) -> Option<Mode> {
        if self.is_private { Some(Mode::SECRET) } else { self.own_mode }
    }

    /// Whether the container runtime reads the file.
    pub fn is_runtimes(&self) -> bool {
        self.service.as_ref().is_some_and(|service| service != KUBELET)
    }

    pub fn diff(&self, secrets: &Secrets) -> Diff {
        let mut sides = [&self.before, &self.after].map(|side| side.clone().unwrap_or_default());
        if self.own_mode == Some(Mode::SECRET) {
            sides = sides.map(|side| without_credentials(&side));
        } else if self.is_runtimes() {
            sides = changed_keys(self.service.as_deref(), self.daemon_reload, &sides[0], &sides[1]);
        }
        let [before, after] = sides.map(|side| secrets.hide(&hide_headers_in_config(&side)));
        Diff { before, after, before_header: self.path.clone(), after_header: self.path.clone() }
    }
}

/// A join file from elsewhere can hold a malformed token, a certificate key, or headers among its flags.
fn without_credentials(text: &str) -> String {
    let hidden = |line: &str| {
        let lower = line.to_ascii_lowercase();
        let keys =
            ["token:", "token\":", "certificatekey:", "certificatekey\":", "url-header:", "url-header\":"];
        let value = keys.iter().filter_map(|key| Some(lower.find(key)? + key.len())).min();
        match value.filter(|start| !line[*start..].trim().is_empty()) {
            Some(start) => format!("{} {}\n", &line[..start], Secrets::HIDDEN),
            None => line.to_owned(),
        }
    };
    let mut shown = String::new();
    let mut follows_headers_flag = false;
    for line in text.split_inclusive('\n') {
        // From v1beta4 a flag's name and its value are on two lines.
        match line.split_once("value:") {
            Some((indent, _)) if follows_headers_flag => {
                shown += &format!("{indent}value: {}\n", Secrets::HIDDEN)
            }
            _ => shown += &hidden(line),
        }
        follows_headers_flag = line.contains(flag::bare(flag::MANIFEST_URL_HEADER));
    }
    shown
}

impl Diff {
    pub fn unified(&self) -> String {
        let lines = TextDiff::from_lines(&self.before, &self.after);
        lines.unified_diff().header(&self.before_header, &self.after_header).to_string()
    }
}
