//! Eviction thresholds.

use super::validator::Validator;
use crate::catalog::field;

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[field::EVICTION_SOFT], grace_periods)]);
}

fn grace_periods(validator: &mut Validator<'_>) {
    let names @ [soft, grace] = [field::EVICTION_SOFT, field::EVICTION_SOFT_GRACE_PERIOD];
    let [thresholds, periods] = names.map(|name| validator.effective.get(name));
    let is_on = |threshold: &serde_json::Value| *threshold != "0%" && *threshold != "100%";
    for (signal, _) in thresholds
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(signal, threshold)| is_on(threshold) && periods.get(signal).is_none())
    {
        validator.incompatible(
            &names,
            format!("{soft} has {signal}, and {grace} does not."),
            &format!("Give {signal} a grace period, such as 1m30s."),
        );
    }
}
