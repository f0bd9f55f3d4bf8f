//! Changes that a plain restart would not survive.

use serde_json::Value as Json;

use crate::catalog::{Flag, KubeadmDefault, field, flag};
use crate::files::{FileError, Files, Seen, paths};
use crate::finding::{Code, Finding, Place, Report, Severity, Stops};
use crate::node::ConfigFile;
use crate::settings::{Effective, Settings, is_empty, same_setting, text_of};
use crate::types::{CgroupDriver, CpuList, Socket, shell_line};

const CPU: (&str, &str) = (field::CPU_MANAGER_POLICY, paths::CPU_MANAGER_STATE);
const MEMORY: (&str, &str) = (field::MEMORY_MANAGER_POLICY, paths::MEMORY_MANAGER_STATE);
const RESTART_ALL: &str = "remove the remaining pods and restart the runtime and the kubelet, or reboot";

pub struct Drain<'a> {
    pub before: Effective<'a>,
    pub after: Effective<'a>,
    pub request: &'a Settings,
}

/// The state files that were written under another policy than the one that `live` has.
pub fn stale_state(
    files: &dyn Files,
    live: Effective<'_>,
    report: &mut Report,
) -> Result<Vec<String>, FileError> {
    let mut stale = Vec::new();
    for (policy, name) in [CPU, MEMORY] {
        let path = state_file(live, name);
        stale.extend(
            manager_policy(files, &path, report)?
                .is_some_and(|found| found != live.text(policy))
                .then_some(path),
        );
    }
    Ok(stale)
}

fn state_file(live: Effective<'_>, name: &str) -> String {
    paths::state_file(&live.text(flag::ROOT_DIR), name)
}

/// The policy in a CPU or memory manager's state file, which is the one that the kubelet last ran with.
fn manager_policy(files: &dyn Files, path: &str, report: &mut Report) -> Result<Option<String>, FileError> {
    match ConfigFile::read(files, path).fields {
        Seen::Unreadable(error @ FileError::Content { .. }) => {
            let help =
                "The kubelet does not start with a damaged state file. Drain the node, and delete the file.";
            report.warn(Code::UnreadableNodeFile, &error.place(), error.to_string(), help);
            Ok(None)
        }
        state => Ok(state.known()?.and_then(|state| Some(state.get("policyName")?.text()?.to_owned()))),
    }
}

impl Drain<'_> {
    /// Reports each such change, and gives the state files to remove while the kubelet is stopped.
    pub fn check(&self, files: &dyn Files, report: &mut Report) -> Result<Vec<String>, FileError> {
        let mut state_files = Vec::new();
        for (policy, name) in [CPU, MEMORY] {
            let path = state_file(self.after, name);
            // The state file tells what the kubelet runs, even after an upgrade has wiped the setting.
            let running = manager_policy(files, &path, report)?.unwrap_or_else(|| self.before.text(policy));
            let changed = match self.after.text(policy) {
                wanted if wanted != running => vec![(policy, running.into())],
                wanted => self
                    .stored_with(&wanted)
                    .into_iter()
                    .filter_map(|name| Some((name, self.changed(name)?)))
                    .collect(),
            };
            let steps = format!("stop the kubelet, delete {path} and start it");
            changed
                .iter()
                .for_each(|(name, old)| self.refuse(name, &self.describe(name, old), &steps, report));
            state_files.extend((!changed.is_empty()).then_some(path));
        }
        for name in [field::CGROUP_DRIVER, flag::ROOT_DIR] {
            if let Some(old) = self.changed(name) {
                self.refuse(name, &self.describe(name, &old), RESTART_ALL, report);
            }
        }
        Ok(state_files)
    }

    /// The static CPU policy does not start when its state is for other CPUs than the machine has now.
    pub fn resized(&self, files: &dyn Files, online: &CpuList, stale: &[String], report: &mut Report) {
        let path = state_file(self.after, CPU.1);
        let Seen::Present(state) = ConfigFile::read(files, &path).fields else { return };
        let (state, mut known) = (state.to_json(), CpuList::default());
        let pods = state["entries"].as_object().into_iter().flat_map(|pods| pods.values());
        let assigned = pods.filter_map(Json::as_object).flat_map(|containers| containers.values());
        let is_strict = self.stored_with("static").contains(&field::RESERVED_SYSTEM_CPUS);
        let reserved = is_strict.then(|| self.after.get(field::RESERVED_SYSTEM_CPUS));
        known.0.extend(
            assigned
                .chain([&state["defaultCpuSet"]])
                .chain(&reserved)
                .flat_map(|list| text_of(list).parse::<CpuList>())
                .flat_map(|list| list.0),
        );
        let differs =
            if is_strict { !known.0.is_subset(&online.0) } else { !known.0.is_empty() && known != *online };
        if differs && self.after.text(CPU.0) == "static" && !stale.contains(&path) {
            let message = format!(
                "{path} is for the CPUs {known}, and those online are {online}. The kubelet does not start with it."
            );
            let help =
                format!("Drain the node, and run `{}` before the kubelet starts.", shell_line(["rm", &path]));
            report
                .warn(Code::InvalidNodeFile, &self.after.place(CPU.0), message, help)
                .about(CPU.1)
                .stops(Stops::Kubelet);
        }
    }

    pub fn socket_moved(&self, old: &Socket, new: &Socket, report: &mut Report) {
        let change = format!("The runtime's socket changes from {old} to {new}");
        self.refuse(
            field::CONTAINER_RUNTIME_ENDPOINT,
            &change,
            "stop the old runtime and restart the kubelet",
            report,
        );
    }

    pub fn runtime_driver_changed(&self, [old, new]: [CgroupDriver; 2], report: &mut Report) {
        // The kubelet's own change has the same remedy.
        if self.changed(field::CGROUP_DRIVER).is_none() {
            let change = format!("The container runtime's cgroup driver changes from {old} to {new}");
            self.refuse(field::CGROUP_DRIVER, &change, RESTART_ALL, report);
        }
    }

    /// The driver stays for now, but the cluster's unknown one will replace it.
    pub fn driver_given_up(&self, report: &mut Report) {
        const FIELD: &str = field::CGROUP_DRIVER;
        let usual = KubeadmDefault::find(FIELD, self.after.release).and_then(KubeadmDefault::json);
        if usual != Some(self.before.get(FIELD)) {
            let change = format!("{FIELD} is removed, so the next refresh or upgrade can change it");
            // That restart is a later run's, so this run's drain is no answer to it.
            let drains = std::mem::take(&mut report.waivers.drains);
            self.refuse(FIELD, &change, "refresh the config and reboot", report);
            report.waivers.drains = drains;
        }
    }

    /// The settings that a manager's state rests on under `policy`.
    fn stored_with(&self, policy: &str) -> Vec<&'static str> {
        let is_strict =
            text_of(&self.after.get(field::CPU_MANAGER_POLICY_OPTIONS)["strict-cpu-reservation"]) == "true";
        match policy {
            "static" if is_strict => vec![field::CPU_MANAGER_POLICY_OPTIONS, field::RESERVED_SYSTEM_CPUS],
            "static" => vec![field::CPU_MANAGER_POLICY_OPTIONS],
            "Static" => vec![field::RESERVED_MEMORY],
            _ => Vec::new(),
        }
    }

    /// The old value, if the new one differs.
    fn changed(&self, name: &str) -> Option<Json> {
        let (old, new) = (self.before.get(name), self.after.get(name));
        (!(same_setting(name, &old, &new) || is_empty(&old) && is_empty(&new))).then_some(old)
    }

    fn describe(&self, name: &str, old: &Json) -> String {
        let shown = |value: &Json| if is_empty(value) { "nothing".to_owned() } else { text_of(value) };
        format!("{name} changes from {} to {}", shown(old), shown(&self.after.get(name)))
    }

    fn refuse(&self, name: &str, change: &str, steps: &str, report: &mut Report) {
        let at = self.request.get(name).map_or_else(|| Place::option(name), |setting| setting.at.clone());
        let message = format!("{change}, which the kubelet or its pods do not survive with a plain restart.");
        let outlasts_restart =
            [field::CGROUP_DRIVER, flag::ROOT_DIR, field::CONTAINER_RUNTIME_ENDPOINT].contains(&name);
        let (severity, help) = match report.waivers.drains {
            true if outlasts_restart => (
                Severity::Note,
                format!(
                    "This run drains the node first, but DaemonSets' pods stay. For their sake, {steps}."
                ),
            ),
            true => (Severity::Note, "This run drains the node first.".to_owned()),
            false => (
                Severity::Error,
                format!(
                    "Use `converge --drain`. Or run `kubectl drain`, add needs-drain:{name} to allow and apply. Then {steps}, and uncordon the node."
                ),
            ),
        };
        let finding = report.add(Finding::new(severity, Code::NeedsDrain, &at, message, help)).about(name);
        Flag::for_field(name, self.after.release).map(|flag| finding.about(flag.name));
        for value in [self.before.get(name), self.after.get(name)] {
            value.as_object().into_iter().flatten().for_each(|(key, _)| _ = finding.about(key));
        }
    }
}
