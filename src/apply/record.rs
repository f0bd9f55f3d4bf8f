//! What kubejoin keeps on a node. docs/record.md describes the format, which every later release must read.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::claims::{self, Claim, Keys};
use super::restarts::Restart;
use crate::finding::{Code, Place, Report};
use crate::host::{IoFailure, Root};

pub const FOLDER: &str = "/var/lib/kubejoin";
pub const PATH: &str = "/var/lib/kubejoin/record.json";
pub const FORMAT: u64 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u64,
    pub owned: Owned,
    /// Set while files are being replaced.
    pub unfinished: bool,
    pub restarts: Vec<Restart>,
    /// When the kubelet's config was last written by kubejoin. A refresh shows as another time.
    pub config_modified: Option<(i64, i64)>,
    pub undo: Option<Undo>,
}

/// What is kubejoin's on the node.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Owned {
    /// In kubeadm-flags.env.
    pub flags: Vec<Claim>,
    /// In the kubelet's config.yaml.
    pub fields: Vec<Claim>,
    /// Fields that were given up while the cluster's value was unknown.
    pub unrestored: Vec<Keys>,
    /// The patch and the drop-in.
    pub files: Vec<String>,
    pub join_file: Option<String>,
    pub node_name: Option<String>,
}

/// The last change to a joined node.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    pub owned: Owned,
    /// In the order that they were replaced.
    pub files: Vec<ReplacedFile>,
    pub state_files: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ReplacedFile {
    pub path: String,
    /// `None` if there was no file.
    pub before: Option<String>,
    /// The SHA-256 of each content that kubejoin may have left there, with `None` for no file.
    pub after: Vec<Option<String>>,
    pub is_own: bool,
    pub service: Option<String>,
    pub daemon_reload: bool,
}

impl Record {
    /// `None` if there is none, or if it has been reported as unusable.
    pub fn load(root: &Root, report: &mut Report) -> Result<Option<Self>, IoFailure> {
        let Some(bytes) = root.read_bytes(PATH)? else { return Ok(None) };
        let json: Json = serde_json::from_str(str::from_utf8(&bytes).unwrap_or_default()).unwrap_or_default();
        match (json["format"].as_u64(), Self::deserialize(&json)) {
            (Some(FORMAT), Ok(record)) => return Ok(Some(record)),
            (Some(newer), _) if newer > FORMAT => {
                let message = format!(
                    "The record {PATH} has format {newer}, and this kubejoin reads up to format {FORMAT}."
                );
                report.error(
                    Code::NewerRecord,
                    &Place::default(),
                    message,
                    "Use the later kubejoin that wrote it.",
                );
            }
            _ => {
                let message = format!(
                    "The record {PATH} is damaged, so kubejoin cannot tell which settings are its own."
                );
                let help =
                    "Restore it from a backup, or delete it and run apply, which adopts the node again.";
                report.error(Code::DamagedRecord, &Place::default(), message, help);
            }
        }
        Ok(None)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

impl Owned {
    /// What is true of the node at any point on the way from `self` to `new`.
    pub fn on_the_way_to(&self, new: &Self) -> Self {
        let dropped = self.files.iter().filter(|path| !new.files.contains(path));
        Self {
            flags: claims::either(&self.flags, &new.flags),
            fields: claims::either(&self.fields, &new.fields),
            files: new.files.iter().chain(dropped).cloned().collect(),
            join_file: self.join_file.clone().or_else(|| new.join_file.clone()),
            ..new.clone()
        }
    }
}
