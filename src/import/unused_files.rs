//! Files with nothing to import. They are an error only if every file is one.

use std::collections::BTreeSet;

use super::input_file::{Format, InputFile};
use super::{kind_of, other_tools, units};
use crate::finding::{Code, Place, Report, listed};

pub fn refuse(files: &[&InputFile], report: &mut Report) {
    for file in files {
        let (message, help) = match (seems(file), description(file)) {
            (Some(seems), _) => (
                format!("The input seems to be {seems}, which import does not read."),
                "kubejoin is for workers that join with kubeadm. To keep such a node's kubelet settings, import its /configz.",
            ),
            (None, unit) if unit == units::NOT_THE_KUBELETS => {
                (unit, "Give what `systemctl cat kubelet` prints.")
            }
            (None, description) => (
                format!("The input is in no format that import knows. {description}").trim_end().to_owned(),
                "Give kubeadm's or the kubelet's config, the kubelet's unit or flags, its ConfigMap or /configz, puppetlabs-kubernetes Hiera data, or a Cluster API, kops, Epiphany or Kubespray file.",
            ),
        };
        report.error(Code::UnknownFormat, &file.place(), message, help);
    }
}

/// An inventory has dozens of files about other things, so those share one finding.
pub fn leave_out(files: &[&InputFile], report: &mut Report) {
    const HELP: &str = "Check that the node needs nothing from there.";
    let mut others = Vec::new();
    for file in files {
        let name = file.display_name();
        let message = match (seems(file), &file.format) {
            (Some(seems), _) => format!("{name} is left out, because it seems to be {seems}."),
            (None, Format::Unknown(_) | Format::Unit(_)) => {
                format!("{name} is left out. {}", description(file))
            }
            (None, _) => {
                others.push(name);
                continue;
            }
        };
        report.warn(Code::NotImported, &file.place(), message, HELP);
    }
    if !others.is_empty() {
        let message = format!(
            "These files hold no worker settings that import knows, and are left out: {}.",
            listed(others, "and")
        );
        report.warn(Code::NotImported, &Place::default(), message, HELP);
    }
}

fn seems(file: &InputFile) -> Option<&'static str> {
    file.objects().iter().find_map(other_tools::of_object).or(file.seems)
}

/// A sentence on what the file holds, or an empty one.
fn description(file: &InputFile) -> String {
    let kinds: BTreeSet<&str> = file.objects().iter().filter_map(kind_of).collect();
    match &file.format {
        Format::Unknown(description) => (*description).to_owned(),
        Format::Unit(_) => units::NOT_THE_KUBELETS.to_owned(),
        Format::Objects(objects) if objects.is_empty() => "It is empty, or has only comments.".to_owned(),
        _ if kinds.is_empty() => String::new(),
        _ => format!("No worker's settings were found in its {}.", listed(kinds, "or")),
    }
}
