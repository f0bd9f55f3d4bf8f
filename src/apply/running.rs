//! The settings that a kubelet would run with, given a set of its files.

use std::path::Path;

use crate::catalog::Release;
use crate::host::{CONFIG_FILE, FLAGS_FILE, IoFailure, KubeletFiles};
use crate::request::Value;
use crate::resolve::{Base, CONFIG_DIR, Settings, Worker};
use crate::types::{AbsolutePath, Route};
use crate::validate::Override;

pub fn base(files: &KubeletFiles<'_>, release: Release) -> Result<Base, IoFailure> {
    let mut base = Base::new(
        files.documents(CONFIG_FILE)?.first().map(|config| Settings::of_config(config, CONFIG_FILE, release)),
    );
    base.flags = Settings::of_arguments(&files.arguments()?, FLAGS_FILE, release);
    for (origin, arguments) in files.extra_arguments()? {
        base.flags.overlay(Settings::of_arguments(&arguments, &origin, release));
    }
    if let Some(folder) = drop_in_folder(&base.flags) {
        base.overlays = merged(files.drop_ins(&folder)?, release);
    }
    Ok(base)
}

/// The `--config-dir` among these flags.
pub fn drop_in_folder(flags: &Settings) -> Option<String> {
    let folder = flags.get(CONFIG_DIR)?.value.as_str()?.parse::<AbsolutePath>().ok()?;
    Some(folder.to_string())
}

pub fn merged(documents: Vec<(String, Value)>, release: Release) -> Settings {
    let mut settings = Settings::default();
    documents
        .iter()
        .for_each(|(path, document)| settings.overlay(Settings::of_config(document, path, release)));
    settings
}

/// Gives the worker what others have configured, from `others`, which holds nothing of kubejoin's.
/// Returns the files among those that the kubelet reads after kubejoin's.
pub fn adopt(worker: &mut Worker, others: &KubeletFiles<'_>) -> Result<Vec<Override>, IoFailure> {
    let (release, paths) = (worker.target.kubelet, &worker.paths);
    let mut base = base(others, release)?;
    let folder =
        if worker.uses_drop_ins() { Some(paths.drop_ins.clone()) } else { drop_in_folder(&base.flags) };
    let drop_ins = folder.map(|folder| others.drop_ins(&folder)).transpose()?.unwrap_or_default();
    let patches = if worker.uses_patches() { others.patches(&paths.patches)? } else { Vec::new() };

    let is_after = |path: &str, own: String| Path::new(path) > Path::new(&own);
    let later_patches = patches
        .iter()
        .filter(|(path, _)| worker.target.route == Route::Patch && is_after(path, paths.patch_file()));
    let later_drop_ins = drop_ins
        .iter()
        .filter(|(path, _)| worker.target.route != Route::DropIn || is_after(path, paths.drop_in_file()));
    let as_rival = |(path, fields): &(String, Value)| Override {
        path: path.clone(),
        settings: Settings::of_config(fields, path, release),
    };
    let mut rivals: Vec<Override> = later_patches.chain(later_drop_ins).map(as_rival).collect();
    for (path, arguments) in others.extra_arguments()? {
        rivals.push(Override { settings: Settings::of_arguments(&arguments, &path, release), path });
    }

    // On a joined node kubeadm has merged the patches into the config already.
    let unmerged = if worker.is_joined() { Vec::new() } else { patches };
    base.overlays = merged([unmerged, drop_ins].concat(), release);
    base.config = base.config.or(worker.base.config.take());
    worker.base = base;
    Ok(rivals)
}
