//! The labels and taints that a request wants on the Node.

use serde::Deserialize;

use crate::catalog::{Release, field, flag};
use crate::cluster::WantedNode;
use crate::finding::{Code, Place, Report, Severity};
use crate::record::Owned;
use crate::request::Request;
use crate::settings::{Settings, text_of};
use crate::types::{Taint, check_label_key, check_label_value};

impl WantedNode {
    /// Needs no release, so of the findings about settings only those about labels and taints count.
    pub fn of(request: &Request, report: &mut Report) -> Self {
        let mut about_settings = Report::default();
        let settings = Settings::of_request(request, Release::NEWEST, &mut about_settings);
        for finding in
            about_settings.finish().into_iter().filter(|finding| finding.severity == Severity::Error)
        {
            let path = finding.path.to_lowercase();
            if path.contains("labels") || path.contains("taints") {
                report.add(finding);
            }
        }
        for (key, value, at) in labels(&settings) {
            for fault in
                [check_label_key(key), check_label_value(&text_of(value))].into_iter().filter_map(Result::err)
            {
                report.error(Code::InvalidValue, at, fault.problem, fault.remedy).about(key);
            }
        }
        for taint in &request.taints {
            for fault in taint.value.faults() {
                report
                    .error(Code::InvalidValue, &taint.at, fault.problem, fault.remedy)
                    .about(&taint.value.key);
            }
        }
        Self::of_settings(request, &settings, report)
    }

    pub(super) fn of_settings(request: &Request, settings: &Settings, report: &mut Report) -> Self {
        let labels = labels(settings).map(|(key, value, _)| (key.to_owned(), text_of(value)));
        let mut wanted = Self { labels: labels.collect(), ..Self::default() };
        for label in &request.admin_labels {
            let (key, value) = label.value.clone();
            if wanted.labels.get(&key).is_some_and(|other| *other != value) {
                let message = format!("node_labels gives the label {key} another value.");
                report.error(Code::Conflict, &label.at, message, "Keep one of them.");
            }
            wanted.admin_labels.insert(key, value);
        }
        let as_setting = settings
            .get(field::REGISTER_WITH_TAINTS)
            .and_then(|setting| Vec::<Taint>::deserialize(&setting.value).ok());
        let taints =
            request.taints.iter().map(|taint| taint.value.clone()).chain(as_setting.into_iter().flatten());
        wanted.taints = taints
            .map(|taint| (taint.identity(), taint))
            .filter(|(key, _)| !request.startup_taints.contains(key))
            .collect();
        wanted
    }

    /// Takes what the record says that the node was last given as kubejoin's too.
    pub fn after(mut self, owned: Option<&Owned>) -> Self {
        let unheard = &mut Report::default();
        if let Some(last) = owned.and_then(|owned| owned.request.as_ref()) {
            self.earlier = Self::of(&Request::recorded(last, unheard), unheard).keys();
        }
        let claims = owned.iter().flat_map(|owned| &owned.flags);
        self.earlier.labels.extend(claims.filter_map(|claim| match claim.path.as_slice() {
            [name, key] if name == flag::bare(flag::NODE_LABELS) => Some(key.clone()),
            _ => None,
        }));
        self
    }
}

fn labels(settings: &Settings) -> impl Iterator<Item = (&str, &serde_json::Value, &Place)> {
    settings.get(flag::NODE_LABELS).into_iter().flat_map(|labels| labels.entries())
}
