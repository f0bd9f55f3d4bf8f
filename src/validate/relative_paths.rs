//! What a relative path in a setting means, which depends on how the setting reaches the kubelet.

use crate::catalog::field;
use crate::files::paths::{self, KUBELET_FOLDER, WORKING_FOLDER};
use crate::finding::{Code, Report};
use crate::settings::Effective;
use crate::types::Route;

/// The kubelet takes these from the folder of its main config file, but only if they stand in that file.
const PATH_FIELDS: [&str; 7] = [
    field::AUTHENTICATION_X509_CLIENT_CA_FILE,
    field::POD_LOGS_DIR,
    field::RESOLV_CONF,
    field::STATIC_POD_PATH,
    field::TLS_CERT_FILE,
    field::TLS_PRIVATE_KEY_FILE,
    field::VOLUME_PLUGIN_DIR,
];

/// The path that the kubelet opens. It stays relative if it is a field that others have set.
pub fn resolved(name: &str, effective: Effective<'_>) -> String {
    let path = effective.text(name);
    match effective.request.get(name) {
        _ if path.is_empty() || path.starts_with('/') => path,
        Some(asked) if effective.route == Route::Patch && !asked.as_flag => {
            paths::absolute(&path, KUBELET_FOLDER)
        }
        None if !name.starts_with("--") => path,
        _ => paths::absolute(&path, WORKING_FOLDER),
    }
}

pub fn check(effective: Effective<'_>, report: &mut Report) {
    for (name, setting) in
        PATH_FIELDS.into_iter().filter_map(|name| Some((name, effective.request.get(name)?)))
    {
        let path = resolved(name, effective);
        if path != effective.text(name) && !report.has_error_at(&setting.at.path) {
            let message = format!(
                "{name} is a relative path. The kubelet takes it for {path}, but may take it for another after an upgrade."
            );
            report.note(Code::Advice, &setting.at, message, "Write the absolute path.");
        }
    }
}
