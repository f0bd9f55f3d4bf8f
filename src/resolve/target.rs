//! Which releases the node runs, and the API and route that follow from them.

use crate::catalog::{APIS, Api, Behaviour, Flag, GATES, KUBEADM_FLAGS, Release, current, flag};
use crate::finding::{Code, Given, Place, Report, listed};
use crate::request::Request;
use crate::types::{HostFacts, Route, Version};

#[derive(Clone, Copy)]
pub struct Target {
    pub version: Version,
    /// Picks the API, the phases and what the join does.
    pub kubeadm: Release,
    /// Picks the fields, flags and gates. It lags kubeadm in the middle of an upgrade.
    pub kubelet: Release,
    pub api: &'static Api,
    pub route: Route,
}

impl Target {
    pub(super) fn resolve(request: &Request, facts: &HostFacts, report: &mut Report) -> Option<Self> {
        let installed = facts.kubernetes_version.or(facts.kubelet_version);
        let from_facts =
            || Some(Given { value: installed?, at: Place::option("host_facts.kubernetes_version") });
        let Some(Given { value: version, at }) = request.kubernetes_version.clone().or_else(from_facts)
        else {
            if !report.has_error_at("kubernetes_version") {
                let message = "kubernetes_version is not given, and is not known from the node either.";
                let help = "Give the node's version, as `kubeadm version -o short` prints it.";
                report.error(Code::MissingOption, &Place::option("kubernetes_version"), message, help);
            }
            return None;
        };
        let kubeadm = facts.kubernetes_version.unwrap_or(version).release;
        let kubelet = facts.kubelet_version.unwrap_or(version).release;
        check_range([version.release, kubeadm, kubelet], &at, report)?;
        check_installed(version, facts, &at, report);

        let is_joined = facts.joined == Some(true);
        let api = match &request.api {
            Some(api) if !is_joined => checked_api(api, kubeadm, report),
            _ => Api::preferred_by(kubeadm),
        };
        let mut target = Self { version, kubeadm, kubelet, api, route: Route::Flags };
        target.route = target.choose_route(request.route.as_ref(), report);
        if !is_joined {
            target.check_skew(request, report);
            target.check_kubeadms_flags(report);
        }
        Some(target)
    }

    /// Whether the join can be given a patch for the kubelet's config.
    pub fn has_patches(&self) -> bool {
        self.kubeadm.has(Behaviour::KubeletPatches) && self.api.has("patches.directory")
    }

    fn choose_route(&self, asked: Option<&Given<Route>>, report: &mut Report) -> Route {
        let Some(Given { value: route, at }) = asked else {
            return match self.kubeadm.min(self.kubelet) {
                both if both.has(Behaviour::DropIns) => Route::DropIn,
                both if both.has(Behaviour::KubeletPatches) && self.has_patches() => Route::Patch,
                _ => Route::Flags,
            };
        };
        let since = |behaviour: Behaviour| behaviour.releases().first;
        let problem = match route {
            Route::DropIn if !self.kubelet.has(Behaviour::DropIns) => {
                format!(
                    "Drop-ins need kubelet {}, and this one is {}.",
                    since(Behaviour::DropIns),
                    self.kubelet
                )
            }
            Route::Patch if !self.kubeadm.has(Behaviour::KubeletPatches) => format!(
                "kubeadm patches the kubelet's config from {}; {} ignores the patch.",
                since(Behaviour::KubeletPatches),
                self.kubeadm
            ),
            Route::Patch if !self.has_patches() => {
                format!("The API {} has no field for patches.", self.api.name)
            }
            _ => return *route,
        };
        report.error(
            Code::UnsupportedRoute,
            at,
            problem,
            "Leave kubelet_config_route at auto, or use flags.",
        );
        *route
    }

    fn check_skew(&self, request: &Request, report: &mut Report) {
        let most = if self.kubeadm.has(Behaviour::KubeletMayLagThreeMinors) { 3 } else { 1 };
        let is_ignored = |name: &Given<String>| {
            ["KubeletVersion", "all"].iter().any(|check| check.eq_ignore_ascii_case(&name.value))
        };
        if self.kubeadm.ahead_of(self.kubelet) > most
            && !request.ignore_preflight_errors.iter().any(is_ignored)
        {
            let message =
                format!("kubeadm {} will not join with a kubelet as old as {}.", self.kubeadm, self.kubelet);
            let help = "Install kubeadm and the kubelet from the same release.";
            report.error(Code::VersionMismatch, &Place::option("host_facts.kubelet_version"), message, help);
        }
    }

    /// kubeadm does not check for a kubelet that is newer than itself.
    fn check_kubeadms_flags(&self, report: &mut Report) {
        let (kubeadm, kubelet) = (self.kubeadm, self.kubelet);
        // Only dockershim gets a network plugin, and that has its own finding.
        let written =
            current(KUBEADM_FLAGS, kubeadm).filter(|row| row.name != flag::bare(flag::NETWORK_PLUGIN));
        for gone in written.filter(|row| kubelet > kubeadm && Flag::find(row.name, kubelet).is_none()) {
            let message = format!(
                "kubeadm {kubeadm} gives the kubelet the flag --{}, which kubelet {kubelet} no longer has.",
                gone.name
            );
            let help = "Install kubeadm and the kubelet from the same release.";
            report.error(Code::VersionMismatch, &Place::option("host_facts.kubelet_version"), message, help);
        }
    }
}

fn check_range(releases: [Release; 3], at: &Place, report: &mut Report) -> Option<()> {
    let (oldest, newest) = (Release::OLDEST, Release::NEWEST);
    if let Some(release) = releases.iter().find(|release| **release < oldest) {
        let message =
            format!("Kubernetes {release} is too old: kubeadm has a JoinConfiguration from {oldest}.");
        report.error(
            Code::UnsupportedVersion,
            at,
            message,
            format!("Use {oldest} or later, and quote the version."),
        );
        return None;
    }
    if let Some(release) = releases.iter().find(|release| release.is_provisional()) {
        let message = match GATES.iter().any(|gate| gate.releases.first == *release) {
            true => format!(
                "What this kubejoin knows of Kubernetes {release} is provisional: it comes from pre-releases."
            ),
            false => format!(
                "Kubernetes {release} is newer than this kubejoin, which knows releases up to {newest}."
            ),
        };
        let help = format!(
            "It is judged like {newest}. Unknown names and expected changes only warn. Upgrade kubejoin for full checks."
        );
        report.warn(Code::NewerVersion, at, message, help);
    }
    Some(())
}

fn check_installed(asked: Version, facts: &HostFacts, at: &Place, report: &mut Report) {
    let Some(kubeadm) = facts.kubernetes_version else { return };
    if ![Some(kubeadm), facts.kubelet_version]
        .iter()
        .flatten()
        .any(|installed| installed.release == asked.release)
    {
        let kubelet =
            facts.kubelet_version.map(|kubelet| format!(" and kubelet {kubelet}")).unwrap_or_default();
        let message = format!("The request is for {asked}, but the node has kubeadm {kubeadm}{kubelet}.");
        let help = "Install the release that was meant, or leave kubernetes_version out to follow the node.";
        report.error(Code::VersionMismatch, at, message, help);
    }
}

fn checked_api(api: &Given<&'static Api>, kubeadm: Release, report: &mut Report) -> &'static Api {
    let (name, preferred) = (api.value.name, Api::preferred_by(kubeadm).name);
    let help = format!("Leave api_version out, which gives {preferred}.");
    if !api.value.releases.contains(kubeadm) {
        let accepted = listed(current(APIS, kubeadm).map(|api| api.name), "and");
        let message =
            format!("kubeadm {kubeadm} joins with {accepted}; {name} is for {}.", api.value.releases);
        report.error(Code::UnsupportedApi, &api.at, message, help).about(name);
    } else if api.value.deprecated.contains(kubeadm) {
        report
            .warn(Code::DeprecatedApi, &api.at, format!("kubeadm {kubeadm} deprecates {name}."), help)
            .about(name);
    }
    api.value
}
