//! The settings that a kubelet runs with.

use super::{Base, Settings};
use crate::catalog::Release;
use crate::files::{FileError, Files, Seen};
use crate::finding::Report;
use crate::node::{ConfigFile, Kubelet};

impl Base {
    /// A file that cannot be read gives no settings here. `validate` reports it.
    pub fn of_kubelet(kubelet: &Kubelet, release: Release) -> Self {
        Self {
            config: Settings::of_file(&kubelet.config, release),
            overlays: Settings::of_files(&kubelet.drop_ins, release),
            flags: Settings::of_arguments(&kubelet.arguments, release, &mut Report::default()),
        }
    }

    pub fn of_files(files: &dyn Files, release: Release) -> Result<Self, FileError> {
        Ok(Self::of_kubelet(&Kubelet::read(files)?, release))
    }
}

impl Settings {
    pub fn of_file(file: &ConfigFile, release: Release) -> Option<Self> {
        match &file.fields {
            Seen::Present(fields) => Some(Self::of_node_config(fields, release)),
            Seen::Absent | Seen::Unreadable(_) => None,
        }
    }

    /// Later files win.
    pub fn of_files<'a>(files: impl IntoIterator<Item = &'a ConfigFile>, release: Release) -> Self {
        let mut settings = Self::default();
        files
            .into_iter()
            .filter_map(|file| Self::of_file(file, release))
            .for_each(|later| settings.overlay(later));
        settings
    }
}
