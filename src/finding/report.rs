//! Gathers the findings of one run, and settles their severity.

use super::{Code, Finding, Lacks, Place, Severity, Stops, same_name};
use crate::types::{Invalid, Secrets};

/// Far more than anyone reads.
const MOST_FINDINGS: usize = 500;

#[derive(Clone, Default)]
pub struct Report {
    findings: Vec<Finding>,
    pub waivers: Waivers,
    pub secrets: Secrets,
}

/// The options `allow` and `strict`.
#[derive(Clone, Default)]
pub struct Waivers {
    pub allow: Vec<String>,
    pub strict: bool,
}

/// A method that adds a finding of one severity.
macro_rules! adder {
    ($name:ident, $severity:ident) => {
        pub fn $name(
            &mut self,
            code: Code,
            at: &Place,
            message: impl Into<String>,
            help: impl Into<String>,
        ) -> &mut Finding {
            self.add(Finding::new(Severity::$severity, code, at, message.into(), help.into()))
        }
    };
}

impl Report {
    adder!(error, Error);
    adder!(warn, Warning);
    adder!(note, Note);

    pub fn invalid_option(&mut self, at: &Place, invalid: Invalid) {
        self.error(Code::InvalidOption, at, invalid.problem, invalid.remedy);
    }

    /// An error for a kubelet setting whose value is wrong.
    pub fn invalid(&mut self, name: &str, at: &Place, invalid: Invalid) -> &mut Finding {
        self.error(Code::InvalidValue, at, format!("{name}: {}", invalid.problem), invalid.remedy).about(name)
    }

    pub fn add(&mut self, finding: Finding) -> &mut Finding {
        self.findings.truncate(MOST_FINDINGS);
        let at = self.findings.len();
        self.findings.push(finding);
        &mut self.findings[at]
    }

    pub fn add_once(&mut self, finding: Finding) {
        if !self.findings.iter().any(|other| other.code == finding.code && other.message == finding.message) {
            self.add(finding);
        }
    }

    pub fn find(&mut self, code: Code) -> Option<&mut Finding> {
        self.findings.iter_mut().find(|finding| finding.code == code)
    }

    pub fn find_at(&mut self, code: Code, path: &str) -> Option<&mut Finding> {
        self.findings.iter_mut().find(|finding| finding.code == code && finding.path == path)
    }

    /// No later task comes between the checks and a start that this run makes, so what would stop it is an error.
    pub fn before_start(&mut self, is_join: bool) {
        self.make_errors(|finding| finding.stops.is_some_and(|stops| is_join || stops == Stops::Kubelet));
    }

    /// A run may leave a joined node with an older fault, but may not bring one in.
    pub fn before_change(&mut self) {
        self.make_errors(|finding| finding.is_new);
        self.require_settings();
    }

    /// A node is not as requested while a requested value does nothing.
    pub fn require_settings(&mut self) {
        self.make_errors(|finding| finding.stops == Some(Stops::Setting));
    }

    pub fn refuse_all(&mut self, code: Code) {
        self.make_errors(|finding| finding.code == code);
    }

    pub fn remove(&mut self, code: Code) {
        self.findings.retain(|finding| finding.code != code);
    }

    fn make_errors(&mut self, is_fatal: impl Fn(&Finding) -> bool) {
        for finding in &mut self.findings {
            if is_fatal(finding) {
                finding.severity = Severity::Error;
            }
        }
    }

    /// Takes each fault that rests on a changed setting for one that this run brings in.
    pub fn blame_changes(&mut self, is_changed: impl Fn(&str) -> bool) {
        for finding in &mut self.findings {
            if finding.causes.iter().any(|name| is_changed(name)) {
                finding.brought_in();
            }
        }
    }

    /// The warnings that a joined node would fail at a restart, a reboot or a pod, or lacks a value.
    pub fn standing_faults(&self) -> Vec<Finding> {
        let mut faults = self.clone().finish();
        faults.retain(|finding| {
            finding.severity == Severity::Warning && finding.stops.is_some_and(|stops| stops != Stops::Join)
        });
        faults
    }

    /// The node will judge for itself, so an error that only this lack causes becomes a note.
    pub fn leave_to_node(&mut self, what: Lacks) {
        for finding in self.findings.iter_mut().filter(|finding| finding.lacks == Some(what)) {
            (finding.severity, finding.code) = (Severity::Note, Code::NotChecked);
        }
    }

    /// Whether further findings are dropped, and the request refused for having too many.
    pub fn is_full(&self) -> bool {
        self.findings.len() > MOST_FINDINGS
    }

    /// Whether there are so many findings that searching for a like name in each would be slow.
    pub fn is_crowded(&self) -> bool {
        self.findings.len() > MOST_FINDINGS / 10
    }

    /// Whether something at or below `path` is wrong, so that its absence needs no second finding.
    pub fn has_error_at(&self, path: &str) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity == Severity::Error && is_within(&finding.path, path))
    }

    /// Whether an error that is not waived stands at `path`, or at a map that holds it.
    pub fn refuses_at(&self, path: &str) -> bool {
        self.refusals().any(|refused| !refused.is_empty() && is_within(path, refused))
    }

    /// Whether an error that is not waived stands at or below `path`.
    pub fn refuses_within(&self, path: &str) -> bool {
        self.refusals().any(|refused| is_within(refused, path))
    }

    /// The paths of the errors that are not waived.
    fn refusals(&self) -> impl Iterator<Item = &str> {
        let stands = |finding: &&Finding| {
            finding.severity == Severity::Error && self.waivers.severity(finding) == Severity::Error
        };
        self.findings.iter().filter(stands).map(|finding| finding.path.as_str())
    }

    pub fn refuses(&self) -> bool {
        self.is_full()
            || self.findings.iter().any(|finding| self.waivers.severity(finding) == Severity::Error)
    }

    /// The errors that are not waived.
    pub fn into_errors(self) -> Vec<Finding> {
        self.finish().into_iter().filter(|finding| finding.severity == Severity::Error).collect()
    }

    /// An empty report that waives the same errors, and takes no warning for one.
    pub fn for_second_look(&self) -> Self {
        let waivers = Waivers { allow: self.waivers.allow.clone(), strict: false };
        Self { findings: Vec::new(), waivers, secrets: self.secrets.clone() }
    }

    /// The findings as users see them: errors first, with waivers applied and tokens hidden.
    pub fn finish(mut self) -> Vec<Finding> {
        if self.is_full() {
            let message = format!("The request has more than {MOST_FINDINGS} findings.");
            self.error(
                Code::LimitExceeded,
                &Place::default(),
                message,
                "Fix these, and run again for the rest.",
            );
        }
        for finding in &mut self.findings {
            if finding.severity == Severity::Error && !finding.can_be_allowed && self.waivers.name(finding) {
                finding.help.push_str(" This cannot be allowed.");
            }
            finding.severity = self.waivers.severity(finding);
            for text in [&mut finding.path, &mut finding.message, &mut finding.help] {
                *text = self.secrets.hide(text);
            }
        }
        self.findings.sort_by_key(|finding| finding.severity);
        self.findings.dedup();
        self.findings
    }
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

impl Waivers {
    /// Each finding is compared with each entry.
    pub const MOST: usize = 1000;

    fn severity(&self, finding: &Finding) -> Severity {
        match finding.severity {
            Severity::Error if finding.can_be_allowed && self.name(finding) => Severity::Warning,
            Severity::Warning if self.strict && !self.name(finding) => Severity::Error,
            severity => severity,
        }
    }

    /// Whether an entry of `allow` refers to the finding.
    pub fn name(&self, finding: &Finding) -> bool {
        let is_about = |name: &str| {
            let name = name.trim().trim_start_matches('-');
            let ends_with_name = |whole: &str| {
                same_name(whole, name) || whole.strip_suffix(name).is_some_and(|start| start.ends_with('.'))
            };
            ends_with_name(&finding.path) || finding.names.iter().any(|known| ends_with_name(known))
        };
        self.allow.iter().any(|entry| match entry.split_once(':') {
            Some((code, name)) => code == finding.code.name() && is_about(name),
            None => entry == finding.code.name() || finding.code.is_about_existence() && is_about(entry),
        })
    }
}
