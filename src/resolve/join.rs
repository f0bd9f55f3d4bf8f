//! What `kubeadm join` is told: discovery, and the options that only some of its APIs carry.

use std::collections::BTreeMap;

use super::{Target, Worker};
use crate::catalog::{Api, Behaviour, PHASES, PREFLIGHT_CHECKS, Presence, Release, current, field, rows};
use crate::cluster::Trust;
use crate::finding::{Code, Finding, Given, Lacks, Place, Report, Severity, Stops};
use crate::request::Request;
use crate::settings::{Effective, absent, same_durations};
use crate::suggest;
use crate::types::quoted;

/// How long kubeadm looks for the cluster unless it is told otherwise.
const DISCOVERY_TIMEOUT: &str = "5m";

/// Holds only what the target's API has a field for.
pub struct Join {
    pub trust: Trust,
    /// The machine gets its credentials later, and with them its join file.
    pub is_postponed: bool,
    pub cluster_name: Option<String>,
    pub ca_cert_path: Option<String>,
    pub image_pull_policy: Option<&'static str>,
    pub timeouts: BTreeMap<&'static str, String>,
    pub ignore_preflight_errors: Vec<String>,
    pub skip_phases: Vec<String>,
    /// Flags of `kubeadm join`, for what an old API has no field for.
    pub arguments: Vec<String>,
    pub template: Option<Given<String>>,
}

impl Join {
    pub(super) fn resolve(request: &Request, trust: Trust, worker: &Worker, report: &mut Report) -> Self {
        let target = &worker.target;
        let mut carried = |field: &str, at: &Place, severity| {
            let has_field = target.api.has(field);
            if !has_field {
                let help = format!("Remove it. {}", which_api_has(field));
                let message =
                    format!("The API {} has no field for {at}, so kubeadm cannot be told.", target.api.name);
                report.add(Finding::new(severity, Code::NotInApi, at, message, help));
            }
            has_field
        };
        let cluster_name =
            request.cluster_name.as_ref().filter(|name| carried("clusterName", &name.at, Severity::Note));
        let pull_policy = request.image_pull_policy.as_ref().filter(|policy| {
            // A kubeadm without the field pulls only what is missing.
            let severity = if policy.value == "IfNotPresent" { Severity::Note } else { Severity::Error };
            carried("nodeRegistration.imagePullPolicy", &policy.at, severity)
        });
        let timeouts = (request.timeouts.iter()).filter(|(name, given)| {
            **name == "discovery" || carried(&format!("timeouts.{name}"), &given.at, Severity::Error)
        });
        let mut join = Self {
            trust,
            is_postponed: request.discovery.is_postponed,
            cluster_name: cluster_name.map(|given| given.value.clone()),
            ca_cert_path: request.ca_cert_path.as_ref().map(|path| path.value.to_string()),
            image_pull_policy: pull_policy.map(|given| given.value),
            timeouts: timeouts.map(|(name, given)| (*name, given.value.clone())).collect(),
            ignore_preflight_errors: Vec::new(),
            skip_phases: Vec::new(),
            arguments: Vec::new(),
            template: request.template.clone(),
        };
        check_discovery_timeout(request, worker, report);
        if let Some(hashes) = request.discovery.hashes.as_ref()
            && join.trust.hashes.len() > 1
            && target.kubeadm.has(Behaviour::OnlyFirstCaHashCounts)
        {
            let message =
                format!("kubeadm {} uses only the first CA hash, and ignores the others.", target.kubeadm);
            report.warn(
                Code::NoEffect,
                &hashes.at,
                message,
                "Give only the hash of the CA that the cluster has now.",
            );
        }
        let checks = ignored_checks(request, worker, target.kubelet, report);
        join.ignore_preflight_errors = join.in_file_or_command(
            checks,
            "nodeRegistration.ignorePreflightErrors",
            "--ignore-preflight-errors",
            target,
            report,
        );
        check_phases(&request.skip_phases, target, report);
        join.skip_phases = join.in_file_or_command(
            request.skip_phases.clone(),
            "skipPhases",
            "--skip-phases",
            target,
            report,
        );
        if let Some(directory) = request
            .patches_directory
            .as_ref()
            .filter(|_| worker.paths.patches_are_asked_for && !target.has_patches())
        {
            let message = format!(
                "kubeadm {} with the API {} applies no patches to a worker.",
                target.kubeadm, target.api.name
            );
            report.note(
                Code::NoEffect,
                &directory.at,
                message,
                "Nothing needs to change: kubejoin delivers the settings without patches.",
            );
        }
        join
    }

    /// Whether a failure of this preflight check stops the join.
    pub fn runs_check(&self, check: &str) -> bool {
        let on_command = self
            .arguments
            .iter()
            .filter_map(|flag| flag.split_once('='))
            .flat_map(|(_, names)| names.split(','));
        let mut names = self
            .ignore_preflight_errors
            .iter()
            .chain(&self.skip_phases)
            .map(String::as_str)
            .chain(on_command);
        !names
            .any(|name| ["all", "preflight", check].iter().any(|ignored| ignored.eq_ignore_ascii_case(name)))
    }

    /// Where the API has no field for the skipped phases, they are on the command line.
    pub fn skips(&self, phase: &str) -> bool {
        let on_command = self.arguments.iter().filter_map(|flag| flag.strip_prefix("--skip-phases="));
        let mut skipped =
            on_command.flat_map(|names| names.split(',')).chain(self.skip_phases.iter().map(String::as_str));
        skipped.any(|name| name == phase)
    }

    /// The names for the file. Where the API lacks the field, they go on the command line instead.
    fn in_file_or_command(
        &mut self,
        names: Vec<Given<String>>,
        field: &str,
        flag: &str,
        target: &Target,
        report: &mut Report,
    ) -> Vec<String> {
        let Some(at) = names.first().map(|first| first.at.clone()) else { return Vec::new() };
        let mut seen = std::collections::BTreeSet::new();
        let names: Vec<String> = names
            .into_iter()
            .map(|name| name.value)
            .filter(|name| seen.insert(name.to_lowercase()))
            .collect();
        if target.api.has(field) {
            return names;
        }
        let argument = format!("{flag}={}", names.join(","));
        let message = format!(
            "The API {} has no field {field} for {at}, so the join's command has {argument}.",
            target.api.name
        );
        report.warn(
            Code::NotInApi,
            &at,
            message,
            format!("Run the response's command as given. {}", which_api_has(field)),
        );
        self.arguments.push(argument);
        Vec::new()
    }
}

/// `converge` delivers it on every release, since it waits for the cluster itself before it runs kubeadm.
fn check_discovery_timeout(request: &Request, worker: &Worker, report: &mut Report) {
    let Some(timeout) = request.timeouts.get("discovery") else { return };
    let kubeadm = worker.target.kubeadm;
    let is_default = same_durations(&timeout.value.as_str().into(), &DISCOVERY_TIMEOUT.into());
    if !kubeadm.has(Behaviour::DiscoveryTimeoutIgnored) || worker.asks_cluster || is_default {
        return;
    }
    let message = format!(
        "kubeadm {kubeadm} ignores the discovery timeout in its file, and waits {DISCOVERY_TIMEOUT}."
    );
    let help = "Remove it, or join with `kubejoin converge`, which does the waiting itself.";
    report.error(Code::NoEffect, &timeout.at, message, help).lacks(Lacks::HostFact);
}

fn which_api_has(field: &str) -> String {
    Api::first_with(field)
        .map_or_else(String::new, |api| format!("The API {} ({}) has the field.", api.name, api.releases))
}

/// The checks that the request names, and those that its settings would otherwise fail.
/// `kubelet` is the release that preflight takes the kubelet for.
pub fn ignored_checks(
    request: &Request,
    worker: &Worker,
    kubelet: Release,
    report: &mut Report,
) -> Vec<Given<String>> {
    let mut names = request.ignore_preflight_errors.clone();
    let kubeadm = worker.target.kubeadm;
    if let Some(all) = names.iter().find(|name| name.value.eq_ignore_ascii_case("all")) {
        let is_in_file = worker.target.api.has("nodeRegistration.ignorePreflightErrors");
        if names.iter().any(|name| !name.value.eq_ignore_ascii_case("all")) {
            let message = "kubeadm refuses `all` beside other preflight checks.";
            report
                .error(Code::JoinWouldFail, &all.at, message, "Give only all, or only the names.")
                .about("all");
        } else if is_in_file && !kubeadm.has(Behaviour::IgnoreAllInFile) {
            let since = Behaviour::IgnoreAllInFile.releases().first;
            let message =
                format!("kubeadm {kubeadm} refuses `all` in a config file; it takes it from {since}.");
            report.error(Code::JoinWouldFail, &all.at, message, "Name the checks to ignore.").about("all");
        }
        return names;
    }
    let known = current(PREFLIGHT_CHECKS, kubeadm).map(|check| check.name);
    for name in &names {
        let lower = name.value.to_lowercase();
        let is_it = |check: &str| {
            check.eq_ignore_ascii_case(&lower)
                || check.ends_with('-') && lower.starts_with(&check.to_lowercase())
        };
        if !report.is_full() && !known.clone().any(is_it) {
            let message = format!(
                "kubeadm has no preflight check {}, so ignoring it does nothing.",
                quoted(&name.value)
            );
            report
                .warn(
                    Code::UnknownPreflightCheck,
                    &name.at,
                    message,
                    suggest::among(&name.value, known.clone()),
                )
                .about(&name.value);
        }
    }
    let live = Effective { release: kubelet, ..worker.effective() };
    let implied = [
        (
            "Swap",
            field::FAIL_SWAP_ON,
            (kubeadm, Behaviour::SwapFailsPreflight),
            worker.facts.swap.filter(|swap| *swap),
        ),
        (
            "SystemVerification",
            field::FAIL_CGROUP_V1,
            (kubeadm.min(kubelet), Behaviour::CgroupV1FailsPreflight),
            worker.facts.cgroup_version.map(|version| version == 1),
        ),
    ];
    for (check, field, (release, behaviour), node_has_it) in implied {
        let asked = worker.settings.get(field);
        if release.has(behaviour)
            && node_has_it.unwrap_or(asked.is_some())
            && live.boolean(field) == Some(false)
        {
            let at = asked.map_or_else(|| Place::option("cluster_kubelet_config"), |asked| asked.at.clone());
            names.push(Given { value: check.to_owned(), at });
        }
    }
    names
}

fn check_phases(phases: &[Given<String>], target: &Target, report: &mut Report) {
    for Given { value: name, at } in phases {
        let presence = Presence::among(rows(PHASES, name), target.kubeadm);
        let known = current(PHASES, target.kubeadm).map(|phase| phase.name);
        if report.is_full() {
            return;
        } else if !matches!(presence, Presence::Present(_)) {
            let help = if known.clone().next().is_some() {
                suggest::among(name, known)
            } else {
                "Remove it.".to_owned()
            };
            absent(
                ("join phase", name),
                &presence,
                target.kubeadm,
                [Code::UnknownPhase; 2],
                at,
                help,
                report,
            );
        } else if name == "kubelet-start" {
            let message =
                "Without the phase kubelet-start, kubeadm writes none of the kubelet's config and flags.";
            report
                .warn(Code::JoinWouldFail, at, message, "Run that phase later, with the same config file.")
                .about(name)
                .stops(Stops::Join);
        }
    }
}
