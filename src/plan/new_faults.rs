//! Tells the faults that a run would bring in from those that the node already lives with.

use serde_json::Value as Json;

use super::{Certainty, Judged, RunningKubelet};
use crate::files::FileError;
use crate::finding::Report;
use crate::observe::Observed;
use crate::record::StartSettings;
use crate::settings::same_setting;
use crate::validate::other_settings;

pub(super) fn mark(judged: &Judged, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let Judged { worker, plan, .. } = judged;
    if !worker.is_joined() {
        return other_settings::check_unproven(&[], worker, report);
    }
    let transition = plan.comparison.transition();
    report
        .blame_changes(|name| !same_setting(name, &transition.before.get(name), &transition.after.get(name)));
    other_settings::check_unproven(&survived(&plan.comparison.running, observed)?, worker, report)
}

/// The settings that a kubelet has been seen to run with. A young process may be one of many that die.
fn survived(running: &RunningKubelet, observed: &Observed) -> Result<Vec<StartSettings>, FileError> {
    let recorded = observed.record()?.and_then(|record| record.last_start.as_ref());
    let mut survived = Vec::from_iter(recorded.map(|start| start.settings.clone()));
    if running.is_steady {
        let mut settings = running.settings.clone();
        if running.certainty != Certainty::Known {
            // Its config has been edited since it started, so only its flags are known.
            settings.config = Json::Null;
            settings.drop_ins.clear();
        }
        survived.push(settings);
    }
    Ok(survived)
}
