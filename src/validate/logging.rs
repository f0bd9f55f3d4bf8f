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
    let live = validator.live;
    if live.text(FORMAT) != "json" {
        return;
    }
    if live.integer(VERBOSITY) > MOST_VERBOSITY {
        let message = format!(
            "With the json format, a {VERBOSITY} above {MOST_VERBOSITY} overflows, and can silence the log."
        );
        validator.incompatible(
            &[VERBOSITY, FORMAT],
            message,
            "Give 10 or less, which logs nearly everything.",
        );
    }
    for name in Vocabulary::TextLogFlags.names(live.release).chain([field::LOGGING_VMODULE]) {
        let default = live.default(name);
        if live.get(name) != default && (live.is_set(name) || !default.is_null()) {
            let message = format!("{name} works only with the text format.");
            validator.incompatible(&[name, FORMAT], message, "Remove it, or set logging.format to text.");
        }
    }
}
