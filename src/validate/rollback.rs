//! Judges the state that a rollback would bring back. The node may have been upgraded since.

use super::pre_start::{Need, excuse_for};
use super::{other_settings, start_up};
use crate::catalog::Release;
use crate::files::FileError;
use crate::finding::{Code, Finding, Report, Severity};
use crate::node::Kubelet;
use crate::settings::{Base, Settings};
use crate::types::HostFacts;

/// A fault that the node has either way is no reason to refuse.
pub fn check(
    now: &Kubelet,
    restored: &Kubelet,
    release: Release,
    facts: &HostFacts,
    report: &mut Report,
) -> Result<(), FileError> {
    let faults = |kubelet: &Kubelet| {
        let mut report = Report::default();
        start_up(Base::of_kubelet(kubelet, release).effective(release), facts, &mut report);
        Ok::<_, FileError>(
            [other_settings::faults(kubelet, &Settings::new(), release)?, report.finish()].concat(),
        )
    };
    let known = faults(now)?;
    let found = faults(restored)?;
    let is_new = |new: &Finding| !known.iter().any(|old| (old.code, &old.path) == (new.code, &new.path));
    for mut finding in found.into_iter().filter(is_new) {
        finding.message = format!("After a rollback: {}", finding.message);
        if finding.severity == Severity::Error {
            finding.help = "Apply a request that suits the node as it is now instead.".to_owned();
        }
        if finding.code == Code::SwapEnabled {
            excuse_for(&mut finding, restored, Need::NoSwap);
        }
        report.add(finding);
    }
    Ok(())
}
