//! A request as Hiera data or as Ansible's variables. Both tools would interpolate its text, unless told not to.

use serde_json::{Value as Json, json};

use crate::document::write_yaml;

const CLASS: &str = "kubejoin::worker::";
const ROLE_VARIABLE: &str = "worker_config";

/// One key for each parameter of the class.
pub fn hiera(request: &Json) -> String {
    let keys = request.as_object().into_iter().flatten();
    let text: String =
        keys.map(|(name, value)| [CLASS, &write_yaml::block(&json!({ name: value }), 0)].concat()).collect();
    // Keys and text with this in them are always between double quotes.
    text.replace("%{", "%{literal('%')}{")
}

pub fn ansible(request: &Json) -> String {
    let text = write_yaml::block(&json!({ ROLE_VARIABLE: request }), 0);
    text.lines().map(|line| marked_unsafe(line) + "\n").collect()
}

/// Text is the last thing on its line, and any quote inside it follows a backslash.
fn marked_unsafe(line: &str) -> String {
    let start = line.strip_suffix('"').and_then(|open| open.rfind(" \""));
    match start.map(|start| line.split_at(start)) {
        Some((key, text)) if ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark)) => {
            format!("{key} !unsafe{text}")
        }
        _ => line.to_owned(),
    }
}
