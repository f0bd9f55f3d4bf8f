//! containerd, whose 1.x and 2.x can read the same files differently.

mod cri;
mod files;

use cri::{Cri, Generation, config_version};
pub use files::main_path;

use super::toml_file::TomlFile;
use super::{RuntimeEdit, RuntimeFiles, Setting, Settings};
use crate::node::{Files, Seen};
use crate::types::{CgroupDriver, Invalid};

pub fn read(node: &RuntimeFiles<'_>) -> Result<Settings, Invalid> {
    let (mut files, generations) = load(node)?;
    check_enabled(&files)?;
    let mut agreed: Option<Settings> = None;
    for generation in generations {
        let cri = Cri::new(&mut files, *generation)?;
        let (driver, image) = (cri.cgroup_driver(), cri.pause_image());
        agreed = Some(match agreed {
            Some(first) => (agree(first.0, driver), agree(first.1, image)),
            None => (driver, image),
        });
    }
    Ok(agreed.unwrap_or((Setting::UNKNOWN, Setting::UNKNOWN)))
}

pub fn edits(
    node: &RuntimeFiles<'_>,
    driver: Option<CgroupDriver>,
    pause_image: Option<&str>,
) -> Result<Vec<RuntimeEdit>, Invalid> {
    let (mut files, generations) = load(node)?;
    check_enabled(&files)?;
    for generation in generations {
        let mut cri = Cri::new(&mut files, *generation)?;
        if let Some(image) = pause_image {
            cri.set_pause_image(image)?;
        }
        if let Some(driver) = driver {
            cri.set_cgroup_driver(driver)?;
        }
    }
    Ok(files.into_iter().filter_map(|file| file.into_edit("containerd")).collect())
}

/// Whether the config switches the CRI plugin off, as the one in Docker's package does.
pub fn is_cri_disabled(node: &dyn Files) -> bool {
    files::load(node, true).is_ok_and(|files| check_enabled(&files).is_err())
}

fn check_enabled(files: &[TomlFile]) -> Result<(), Invalid> {
    const KEY: &str = "disabled_plugins";
    let names = [cri::SHORT_NAME, cri::LONG_NAME, cri::RUNTIME_PLUGIN, cri::IMAGES_PLUGIN];
    match files.iter().find(|file| file.strings(KEY).any(|name| names.contains(&name))) {
        Some(file) => Err(file.fault(
            &[KEY],
            "the CRI plugin is disabled, so the kubelet cannot use containerd",
            "Take it out of disabled_plugins",
        )),
        None => Ok(()),
    }
}

/// The files, and each generation that may be the one to read them.
fn load(node: &RuntimeFiles<'_>) -> Result<(Vec<TomlFile>, &'static [Generation]), Invalid> {
    let release = match node.versions.containerd {
        Seen::Present(release) => Some(release.0),
        // Then only what both generations agree on counts.
        _ => None,
    };
    let relative_globs = !matches!(release, Some([1, ..=5, _] | [1, 6, ..=29] | [1, 7, ..=13]));
    let files = files::load(node.files, relative_globs)?;
    let generations: &[_] = match config_version(&files) {
        3.. => &[Generation::Two],
        _ => match release {
            Some([..=1, ..]) => &[Generation::One],
            Some(_) => &[Generation::Two],
            None => &[Generation::One, Generation::Two],
        },
    };
    Ok((files, generations))
}

/// A value is known only if both readings give it.
fn agree<T: PartialEq>(first: Setting<T>, second: Setting<T>) -> Setting<T> {
    if first.value == second.value { first } else { Setting { value: None, ..first } }
}
