//! Names what a tool sets without being asked, since its files do not show that.

use serde_json::Value as Json;

use crate::catalog::Tool;
use crate::finding::{Code, Place, Report};
use crate::request::RequestOption;

pub fn name_missing(tool: Tool, request: &Json, report: &mut Report) {
    let mut missing = Vec::new();
    for default in tool.defaults() {
        if let Some(setting) = default.setting
            && !is_in_request(setting, request)
        {
            missing.push(format!("{setting} ({})", default.value));
        }
    }
    if !missing.is_empty() {
        let message = format!(
            "{} has defaults of its own, which the request lacks: {}.",
            tool.name(),
            missing.join(", ")
        );
        report.note(Code::NotImported, &Place::default(), message, "Add those that your nodes rely on.");
    }
}

fn is_in_request(setting: &str, request: &Json) -> bool {
    if let Some(flag) = setting.strip_prefix("--") {
        return request["kubelet_extra_arguments"].get(flag).is_some();
    }
    let config = &request["kubelet_extra_config"];
    if let Some((map, key)) = setting.split_once('.') {
        return request[map].get(key).or(config[map].get(key)).is_some();
    }
    let field = RequestOption::find(setting).and_then(|option| option.setting).unwrap_or(setting);
    request.get(setting).or(config.get(field)).is_some()
}
