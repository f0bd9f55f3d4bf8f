//! Settings that do not work with the JSON log format.

use super::validator::Validator;
use crate::catalog::{Vocabulary, field};

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[field::LOGGING_FORMAT], json_format)]);
}

fn json_format(validator: &mut Validator<'_>) {
    const FORMAT: &str = field::LOGGING_FORMAT;
    const VERBOSITY: &str = field::LOGGING_VERBOSITY;
    /// The JSON logger keeps its level in one signed byte.
    const MOST_VERBOSITY: i64 = 128;
    let effective = validator.effective;
    if effective.text(FORMAT) != "json" {
        return;
    }
    if effective.integer(VERBOSITY) > MOST_VERBOSITY {
        let message = format!(
            "With the json format, a {VERBOSITY} above {MOST_VERBOSITY} overflows, and can silence the log."
        );
        validator.incompatible(
            &[VERBOSITY, FORMAT],
            message,
            "Give 10 or less, which logs nearly everything.",
        );
    }
    for name in Vocabulary::TextLogFlags.names(effective.release).chain([field::LOGGING_VMODULE]) {
        let default = effective.default(name);
        if effective.get(name) != default && (effective.is_set(name) || !default.is_null()) {
            let message = format!("{name} works only with the text format.");
            validator.incompatible(&[name, FORMAT], message, "Remove it, or set logging.format to text.");
        }
    }
}
