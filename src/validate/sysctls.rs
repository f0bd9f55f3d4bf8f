//! The default sysctls of pods.

use super::validator::Validator;
use crate::catalog::field;

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[field::DEFAULT_POD_SYSCTLS], duplicates)]);
}

fn duplicates(validator: &mut Validator<'_>) {
    const FIELD: &str = field::DEFAULT_POD_SYSCTLS;
    let sysctls = validator.live.get(FIELD);
    let names = sysctls.as_object().into_iter().flat_map(|sysctls| sysctls.keys());
    for name in names.filter(|name| name.contains('/') && sysctls.get(name.replace('/', ".")).is_some()) {
        validator.incompatible(
            &[FIELD],
            format!("{FIELD} has {name} twice, with slashes and with dots."),
            "Keep one.",
        );
    }
}
