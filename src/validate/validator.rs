//! Reports rules across settings, at the place in the request that broke them.

use std::collections::BTreeSet;

use crate::catalog::field;
use crate::finding::{Code, Finding, Lacks, Place, Report, listed};
use crate::settings::Effective;

/// The settings that can break a rule, and the rule.
type Rule = (&'static [&'static str], fn(&mut Validator<'_>));

pub struct Validator<'a> {
    pub effective: Effective<'a>,
    pub report: &'a mut Report,
    /// Settings that are wrong by themselves. A rule over them would only repeat that.
    faulty: BTreeSet<&'a str>,
}

impl<'a> Validator<'a> {
    pub fn new(effective: Effective<'a>, report: &'a mut Report) -> Self {
        let faulty = effective
            .request
            .iter()
            .filter(|(name, setting)| *name != field::FEATURE_GATES && report.has_error_at(&setting.at.path));
        Self { faulty: faulty.map(|(name, _)| name.as_str()).collect(), effective, report }
    }

    /// Where the request gives the first of these settings. If it gives none, the node's files or the
    /// cluster's config do.
    pub fn place(&self, names: &[&str]) -> Place {
        let asked = names.iter().find_map(|name| self.effective.request.get(*name));
        let source = names.iter().find_map(|name| self.effective.place(name).source);
        asked
            .map_or(Place { source, ..Place::option("cluster_kubelet_config") }, |setting| setting.at.clone())
    }

    /// Reports an error that rests on the settings `names`, and says which of them are only assumed.
    pub fn refuse(
        &mut self,
        code: Code,
        names: &[&str],
        message: String,
        help: &str,
    ) -> Option<&mut Finding> {
        if names.iter().any(|name| self.faulty.contains(name)) {
            return None;
        }
        let assumed: Vec<_> = names.iter().filter(|name| self.effective.is_assumed(name)).collect();
        let is_assumed = !assumed.is_empty();
        let help = match is_assumed {
            false => help.to_owned(),
            true => format!(
                "{help} This assumes kubeadm's default for {}; give cluster_kubelet_config if the cluster has its own.",
                listed(assumed, "and")
            ),
        };
        let finding = self.report.error(code, &self.place(names), message, help);
        // The request's gates are laid over the cluster's, so others may be on.
        if is_assumed || self.effective.base.config.is_none() && names.contains(&field::FEATURE_GATES) {
            finding.lacks(Lacks::ClusterConfig);
        }
        Some(names.iter().fold(finding, |finding, name| finding.about(name)))
    }

    /// Reports that the kubelet refuses the settings `names` together.
    pub fn incompatible(&mut self, names: &[&str], message: impl Into<String>, help: &str) {
        self.refuse(Code::IncompatibleSettings, names, message.into(), help);
    }

    /// Runs each rule if any of the settings that can break it is given.
    pub fn apply(&mut self, rules: &[Rule]) {
        for (settings, rule) in rules {
            if settings.iter().any(|name| self.effective.is_given(name)) {
                rule(self);
            }
        }
    }

    fn is_given_and_set(&self, setting: &str) -> bool {
        self.effective.is_given(setting) && self.effective.is_set(setting)
    }

    pub fn needs(&mut self, setting: &str, needed: &str) {
        if self.is_given_and_set(setting) && !self.effective.is_set(needed) {
            self.incompatible(
                &[setting, needed],
                format!("{setting} needs {needed}."),
                &format!("Set {needed} too."),
            );
        }
    }

    pub fn excludes(&mut self, setting: &str, others: [&str; 2]) {
        for other in others {
            if self.is_given_and_set(setting) && self.effective.is_set(other) {
                self.incompatible(
                    &[setting, other],
                    format!("{setting} and {other} cannot both be set."),
                    "Keep one of them.",
                );
            }
        }
    }
}
