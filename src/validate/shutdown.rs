//! Graceful node shutdown.

use super::validator::Validator;
use crate::catalog::field;

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS], grace_periods)]);
}

fn grace_periods(validator: &mut Validator<'_>) {
    let names @ [critical, whole] =
        [field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS, field::SHUTDOWN_GRACE_PERIOD];
    let [part, all] = names.map(|name| validator.effective.duration(name));
    if part > all {
        let message = format!("{critical} ({part}) is a part of {whole} ({all}), so it cannot be longer.");
        validator.incompatible(&names, message, "Make shutdownGracePeriod at least as long.");
    }
}
