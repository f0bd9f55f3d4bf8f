//! Pulling images, and removing unused ones.

use super::validator::Validator;
use crate::catalog::field;
use crate::types::Route;

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[
        (
            &[
                field::IMAGE_GC_LOW_THRESHOLD_PERCENT,
                field::IMAGE_GC_HIGH_THRESHOLD_PERCENT,
                field::IMAGE_MAXIMUM_GC_AGE,
            ],
            garbage_collection,
        ),
        (&[field::MAX_PARALLEL_IMAGE_PULLS, field::PRELOADED_IMAGES_VERIFICATION_ALLOWLIST], pulls),
    ]);
}

fn garbage_collection(validator: &mut Validator<'_>) {
    let effective = validator.effective;
    let names @ [low, high] = [field::IMAGE_GC_LOW_THRESHOLD_PERCENT, field::IMAGE_GC_HIGH_THRESHOLD_PERCENT];
    if effective.integer(low) >= effective.integer(high) {
        let message =
            format!("{low} ({}) must be below {high} ({}).", effective.integer(low), effective.integer(high));
        validator.incompatible(&names, message, "Set both, with the low one below the high one.");
    }
    let names @ [most, least] = [field::IMAGE_MAXIMUM_GC_AGE, field::IMAGE_MINIMUM_GC_AGE];
    if effective.is_set(most) && effective.duration(most) <= effective.duration(least) {
        let message = format!(
            "{most} ({}) must be above {least} ({}).",
            effective.duration(most),
            effective.duration(least)
        );
        validator.incompatible(&names, message, "Raise the maximum, or lower the minimum.");
    }
}

fn pulls(validator: &mut Validator<'_>) {
    let effective = validator.effective;
    let names @ [parallel, serial] = [field::MAX_PARALLEL_IMAGE_PULLS, field::SERIALIZE_IMAGE_PULLS];
    // The default of serializeImagePulls follows only the main config file.
    let is_in_main_file = || {
        effective.route != Route::DropIn && !effective.base.overlays.contains_key(parallel)
            || effective.in_config_file(parallel).as_i64() > Some(1)
    };
    if effective.integer(parallel) > 1 && effective.boolean(serial).unwrap_or_else(|| !is_in_main_file()) {
        validator.incompatible(
            &names,
            format!("{parallel} above 1 needs {serial} to be false."),
            "Set serializeImagePulls to false.",
        );
    }
    let names @ [allowed, policy] =
        [field::PRELOADED_IMAGES_VERIFICATION_ALLOWLIST, field::IMAGE_PULL_CREDENTIALS_VERIFICATION_POLICY];
    if effective.is_set(allowed) && effective.text(policy) != "NeverVerifyAllowlistedImages" {
        validator.incompatible(
            &names,
            format!("{allowed} needs another {policy}."),
            "Set the policy to NeverVerifyAllowlistedImages.",
        );
    }
}
