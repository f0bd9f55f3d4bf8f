//! Enforcing reserved resources through cgroups.

use std::collections::BTreeSet;

use super::validator::Validator;
use crate::catalog::{Behaviour, field};

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[field::ENFORCE_NODE_ALLOCATABLE, field::CGROUPS_PER_QOS], enforcement)]);
}

fn enforcement(validator: &mut Validator<'_>) {
    const FIELD: &str = field::ENFORCE_NODE_ALLOCATABLE;
    let effective = validator.effective;
    let enforced = effective.list(FIELD);
    let has = |item: &str| enforced.iter().any(|enforced| enforced == item);
    let is_off =
        enforced.is_empty() || has("none") && effective.release.has(Behaviour::NoneWithoutQosCgroups);
    if effective.boolean(field::CGROUPS_PER_QOS) == Some(false) && !is_off {
        validator.incompatible(
            &[field::CGROUPS_PER_QOS, FIELD],
            format!("With cgroupsPerQOS false, {FIELD} must be empty."),
            "Set enforceNodeAllocatable to [].",
        );
    }
    if has("none") && enforced.len() > 1 {
        validator.incompatible(
            &[FIELD],
            format!("In {FIELD}, none must stand alone."),
            "Keep none, or the others.",
        );
    } else if effective.release.has(Behaviour::RepeatedEnforcementRefused)
        && enforced.iter().map(String::as_str).collect::<BTreeSet<_>>().len() < enforced.len()
    {
        validator.incompatible(&[FIELD], format!("{FIELD} repeats an item."), "Give each once.");
    }
    for (item, cgroup, amounts) in [
        ("system-reserved", field::SYSTEM_RESERVED_CGROUP, field::SYSTEM_RESERVED),
        ("kube-reserved", field::KUBE_RESERVED_CGROUP, field::KUBE_RESERVED),
    ] {
        let compressible = format!("{item}-compressible");
        if has(item) && has(&compressible) {
            validator.incompatible(
                &[FIELD],
                format!("{item} and {compressible} exclude each other."),
                "Keep one of them.",
            );
        }
        if !has(item) && !has(&compressible) {
            continue;
        }
        if !effective.is_set(amounts) {
            validator.incompatible(
                &[FIELD, amounts],
                format!("Enforcing {item} needs {amounts}."),
                &format!("Reserve some cpu or memory in {amounts}."),
            );
        }
        if !effective.is_set(cgroup) {
            validator.incompatible(
                &[FIELD, cgroup],
                format!("Enforcing {item} needs {cgroup}."),
                &format!("Set {cgroup} to a cgroup that exists."),
            );
        }
    }
}
