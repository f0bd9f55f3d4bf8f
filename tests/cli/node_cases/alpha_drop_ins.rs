//! `--config-dir` on the kubelets that need a variable for it.

use super::SITE_UNIT;
use super::case::{Case, bare};
use crate::stock::DEFAULTS;

const VARIABLE: &str = "KUBELET_CONFIG_DROPIN_DIR_ALPHA";

fn with_unit(name: &str, line: &str) -> Case {
    bare(name)
        .version("1.29.4")
        .file("/etc/site.d/README", "")
        .file(SITE_UNIT, format!("[Service]\n{line}\n"))
}

fn with_flag(name: &str, line: &str) -> Case {
    with_unit(name, line).file(DEFAULTS, "KUBELET_EXTRA_ARGS=--config-dir /etc/site.d\n")
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        with_flag("the variable has no =", &format!("Environment=\"{VARIABLE}\"")).apply("").finds_at("warning kubelet-unit", VARIABLE, DEFAULTS, 1)
            .converge(&[], "").finds("error kubelet-unit", &[VARIABLE]),
        with_flag("an empty value will do", &format!("Environment={VARIABLE}=")).apply("").quiet(),
        with_flag("1.30 needs none", "").version("1.30.3").apply("").quiet(),
        with_flag("a script may write it to an environment file", "ExecStartPre=/opt/prepare").apply("").quiet().finds("note kubelet-unit", &[VARIABLE]),
        with_unit("the request's own flag, where the unit has the variable", &format!("Environment={VARIABLE}=on"))
            .apply("kubelet_extra_arguments: {config-dir: /etc/site.d}").never_says(VARIABLE),
    ]
}
