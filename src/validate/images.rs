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
    let live = validator.live;
    let names @ [low, high] = [field::IMAGE_GC_LOW_THRESHOLD_PERCENT, field::IMAGE_GC_HIGH_THRESHOLD_PERCENT];
    if live.integer(low) >= live.integer(high) {
        let message = format!("{low} ({}) must be below {high} ({}).", live.integer(low), live.integer(high));
        validator.incompatible(&names, message, "Set both, with the low one below the high one.");
    }
    let names @ [most, least] = [field::IMAGE_MAXIMUM_GC_AGE, field::IMAGE_MINIMUM_GC_AGE];
    if live.is_set(most) && live.duration(most) <= live.duration(least) {
        let message =
            format!("{most} ({}) must be above {least} ({}).", live.duration(most), live.duration(least));
        validator.incompatible(&names, message, "Raise the maximum, or lower the minimum.");
    }
}

fn pulls(validator: &mut Validator<'_>) {
    let live = validator.live;
    let names @ [parallel, serial] = [field::MAX_PARALLEL_IMAGE_PULLS, field::SERIALIZE_IMAGE_PULLS];
    // The default of serializeImagePulls follows only the main config file.
    let is_in_main_file = || {
        live.route != Route::DropIn && !live.base.overlays.contains_key(parallel)
            || live.in_config_file(parallel).as_i64() > Some(1)
    };
    if live.integer(parallel) > 1 && live.boolean(serial).unwrap_or_else(|| !is_in_main_file()) {
        validator.incompatible(
            &names,
            format!("{parallel} above 1 needs {serial} to be false."),
            "Set serializeImagePulls to false.",
        );
    }
    let names @ [allowed, policy] =
        [field::PRELOADED_IMAGES_VERIFICATION_ALLOWLIST, field::IMAGE_PULL_CREDENTIALS_VERIFICATION_POLICY];
    if live.is_set(allowed) && live.text(policy) != "NeverVerifyAllowlistedImages" {
        validator.incompatible(
            &names,
            format!("{allowed} needs another {policy}."),
            "Set the policy to NeverVerifyAllowlistedImages.",
        );
    }
}
