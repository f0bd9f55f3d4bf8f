//! Picks one worker group, since a request is for one kind of node.

use super::{cluster_api, epiphany, kops};
use crate::document::Value;
use crate::finding::{Code, Place, Report, listed};

/// What a group without a name is called.
pub const UNNAMED: &str = "default";

pub struct Group<'a> {
    /// Of the objects that hold its settings.
    pub name: &'a str,
    /// The name that `--group` gave, which can be that of a MachineDeployment.
    pub asked: Option<&'a str>,
}

/// The worker group whose settings an object holds.
pub fn name_of(object: &Value) -> Option<&str> {
    kops::group(object).or_else(|| cluster_api::group(object)).or_else(|| epiphany::group(object))
}

pub fn is_of_another(object: &Value, chosen: Option<&Group<'_>>) -> bool {
    name_of(object).is_some_and(|name| chosen.is_none_or(|chosen| chosen.name != name))
}

/// `None` if there is no group, or once the lack of a choice has been reported.
pub fn choose<'a>(objects: &[&'a Value], asked: Option<&'a str>, report: &mut Report) -> Option<Group<'a>> {
    let mut names: Vec<&str> = objects.iter().filter_map(|object| name_of(object)).collect();
    names.sort_unstable();
    names.dedup();
    let at = Place::option("--group");
    let Some(asked) = asked else {
        if names.len() > 1 {
            let message = format!(
                "The input has {} worker groups, and a request is for one: {}.",
                names.len(),
                listed(&names, "and")
            );
            report.error(Code::Conflict, &at, message, "Pick one with --group NAME.");
            return None;
        }
        return names.pop().map(|name| Group { name, asked: None });
    };
    let meant = [Some(asked), cluster_api::group_of_machines(objects, asked)];
    let name = meant.into_iter().flatten().find(|name| names.contains(name));
    // A file that could not be read may have held it.
    if name.is_none() && !report.refuses() {
        let help = if names.is_empty() {
            "Leave --group out: the input has no groups.".to_owned()
        } else {
            format!("Use {}.", listed(&names, "or"))
        };
        report.error(Code::InvalidOption, &at, format!("The input has no worker group named {asked}."), help);
    }
    Some(Group { name: name?, asked: Some(asked) })
}
