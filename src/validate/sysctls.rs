//! The sysctls that pods may set, and their defaults.

use super::formats::require;
use super::validator::Validator;
use crate::catalog::{Behaviour, Release, Vocabulary, field};
use crate::finding::listed;
use crate::types::Invalid;

/// Whether pods have their own copy of the sysctl `given`. Of a pattern, the kubelet judges only
/// `start`, the text before its `*`.
pub fn namespaced(given: &str, start: Option<&str>, release: Release) -> Result<(), Invalid> {
    let takes_slashes = release.has(Behaviour::SysctlSlashes);
    require(
        takes_slashes || !given.contains('/'),
        given,
        "In this release, write dots in place of slashes.",
    )?;
    let name = start.unwrap_or(given).replace('/', ".");
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_segment = |part: &str| {
        part.starts_with(is_plain)
            && part.ends_with(is_plain)
            && part.chars().all(|letter| is_plain(letter) || "-_".contains(letter))
    };
    let whole = if start.is_some() { format!("{name}x") } else { name.clone() };
    let known = Vocabulary::PodSysctls.names(release);
    let is_it = |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
    require(
        whole.len() <= 253 && whole.split('.').all(is_segment) && known.clone().any(is_it),
        given,
        &format!(
            "Name a sysctl that pods have their own copy of: {}. A * may follow any of these.",
            listed(known, "or")
        ),
    )
}

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[field::DEFAULT_POD_SYSCTLS], duplicates)]);
}

fn duplicates(validator: &mut Validator<'_>) {
    const FIELD: &str = field::DEFAULT_POD_SYSCTLS;
    let sysctls = validator.effective.get(FIELD);
    let names = sysctls.as_object().into_iter().flat_map(|sysctls| sysctls.keys());
    for name in names.filter(|name| name.contains('/') && sysctls.get(name.replace('/', ".")).is_some()) {
        validator.incompatible(
            &[FIELD],
            format!("{FIELD} has {name} twice, with slashes and with dots."),
            "Keep one.",
        );
    }
}
