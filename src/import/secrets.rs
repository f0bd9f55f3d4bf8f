//! Keeps tokens, passwords and secret kubelet settings out of a request that is to be printed without them.

use serde_json::{Map, Value as Json};

use crate::finding::{Code, Place, Report};
use crate::types::{Token, is_secret_setting};

pub const HELP: &str = "Add --with-token to keep it.";

const SETTING_MAPS: [&str; 2] = ["kubelet_extra_config", "kubelet_extra_arguments"];

pub fn remove(options: &mut Map<String, Json>, report: &mut Report) {
    for option in SETTING_MAPS {
        let Some(Json::Object(settings)) = options.get_mut(option) else { continue };
        remove_entries(settings, report);
        if settings.is_empty() {
            options.remove(option);
        }
    }
    remove_entries(options, report);
}

fn remove_entries(entries: &mut Map<String, Json>, report: &mut Report) {
    entries.retain(|name, value| {
        let secret = if report.secrets.are_within(value)
            || Token::is_shape_within(value)
            || Token::is_shape_in(name)
        {
            "the token"
        } else if name == "registry_auth" || is_secret_setting(name, value) {
            "a secret"
        } else {
            return true;
        };
        let message = format!("{name} is left out, because it holds {secret}.");
        report.note(Code::NotImported, &Place::option(name), message, HELP);
        false
    });
}
