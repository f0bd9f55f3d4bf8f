//! Kubespray's variables, and the one role variable that Epiphany has.

mod derived;
mod names;
mod registries;

use super::draft::Draft;
use super::kind_of;
use crate::catalog::Tool;
use crate::document::{Content, Map, Value};
use crate::finding::{Code, Place, listed};

pub fn is_variables(object: &Value) -> bool {
    kind_of(object).is_none()
        && !super::hiera::is_data(object)
        && object.entries().is_some_and(|entries| entries.keys().any(|name| names::is_known(name)))
}

pub fn read(variables: &Map, draft: &mut Draft<'_>) {
    let (mut known, others): (Map, Map) =
        variables.clone().into_iter().partition(|(name, _)| names::is_known(name));
    if known.keys().any(|name| name != names::OF_EPIPHANY) {
        draft.tools.insert(Tool::Kubespray);
    }
    let unset: Vec<String> =
        known.iter().filter(|(_, input)| means_unset(input)).map(|(name, _)| name.clone()).collect();
    known.retain(|_, input| !means_unset(input));

    derived::read(&known, draft);
    registries::read(&known, draft);
    read_table(names::PLAIN, &known, draft);
    if derived::is_cgroupfs(&known) {
        read_table(names::UNDER_CGROUPFS, &known, draft);
    } else {
        let variables: Vec<&str> = names::UNDER_CGROUPFS.iter().map(|(variable, _)| *variable).collect();
        derived::leave_out_unless(&variables, "the cgroup driver is cgroupfs", &known, draft);
    }
    read_table(names::FREE_FORM, &known, draft);
    derived::swap_behavior(&known, draft);

    if !unset.is_empty() {
        let message =
            format!("For Kubespray these are not set, so they are left out: {}.", listed(unset, "and"));
        draft.report.note(Code::NotImported, &Place::default(), message, "Nothing needs to change.");
    }
    draft.pass_over(others.keys().map(String::as_str));
}

/// Kubespray writes no field for these, where an empty field would switch something off.
fn means_unset(input: &Value) -> bool {
    match &input.content {
        Content::List(items) => items.is_empty(),
        Content::Map(entries) => entries.is_empty(),
        _ => matches!(input.word(), Some("" | "\"\"" | "''")),
    }
}

fn read_table(table: &[(&str, &str)], variables: &Map, draft: &mut Draft<'_>) {
    for (variable, setting) in table {
        let Some(input) = variables.get(*variable) else { continue };
        match setting.split_once(' ') {
            Some((map, key)) => draft.setting(map, &input.clone().under(key), variable),
            None => draft.setting(setting, input, variable),
        }
    }
}
