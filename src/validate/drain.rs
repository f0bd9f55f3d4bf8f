//! Changes that a plain restart would not survive.

use serde_json::Value as Json;

use crate::catalog::{Flag, KubeadmDefault, field, flag};
use crate::files::{FileError, Files, Seen, paths};
use crate::finding::{Code, Finding, Place, Report, Severity, Stops};
use crate::node::ConfigFile;
use crate::settings::{Effective, Settings, is_empty, same_setting, text_of};
use crate::types::{CpuList, Socket, shell_line};

/// A part of the kubelet that keeps its policy in a state file, and does not start with another.
struct Manager {
    policy: &'static str,
    state_file: &'static str,
}

const CPU: Manager = Manager { policy: field::CPU_MANAGER_POLICY, state_file: paths::CPU_MANAGER_STATE };
const MEMORY: Manager =
    Manager { policy: field::MEMORY_MANAGER_POLICY, state_file: paths::MEMORY_MANAGER_STATE };
const RESTART_ALL: &str = "remove the remaining pods and restart the runtime and the kubelet, or reboot";

/// The kubelet's settings on each side of a restart.
pub struct Transition<'a> {
    pub before: Effective<'a>,
    pub after: Effective<'a>,
}

pub struct DrainReason {
    setting: &'static str,
    change: String,
    /// What someone who drains by hand has to do next.
    steps: String,
    /// The other names by which `allow` can refer to it.
    names: Vec<String>,
    /// To be removed while the kubelet is stopped.
    pub state_file: Option<String>,
}

/// What a run does about a restart that needs a drain.
#[derive(Clone, Copy)]
pub enum DrainOutlook {
    NotPermitted,
    Drains,
    /// The Node is gone, and its pods with it.
    NothingToDrain,
    /// `rollback` restarts nothing, and has no way to waive an error.
    LeftToCaller,
}

impl Transition<'_> {
    /// `doubtful` are state files that a kubelet with other settings may have written.
    pub fn reasons(
        &self,
        files: &dyn Files,
        doubtful: &[String],
        report: &mut Report,
    ) -> Result<Vec<DrainReason>, FileError> {
        let mut reasons = self.of_manager(&CPU, files, doubtful, report)?;
        reasons.extend(self.of_manager(&MEMORY, files, doubtful, report)?);
        for name in [field::CGROUP_DRIVER, flag::ROOT_DIR] {
            if let Some(old) = self.changed(name) {
                reasons.push(self.reason(name, self.describe(name, &old), RESTART_ALL));
            }
        }
        Ok(reasons)
    }

    fn of_manager(
        &self,
        manager: &Manager,
        files: &dyn Files,
        doubtful: &[String],
        report: &mut Report,
    ) -> Result<Vec<DrainReason>, FileError> {
        let path = self.state_file(manager);
        let wanted = self.after.text(manager.policy);
        // The state file tells what the kubelet runs, even after an upgrade has wiped the setting.
        let stored = manager_policy(files, &path, report)?;
        let running = stored.clone().unwrap_or_else(|| self.before.text(manager.policy));
        let mut changes = Vec::new();
        if wanted == running {
            for name in self.stored_with(&wanted) {
                changes.extend(self.changed(name).map(|old| (name, self.describe(name, &old))));
            }
        } else {
            changes.push((manager.policy, self.describe(manager.policy, &running.into())));
        }
        let rests_on_settings = stored.is_some() && !self.stored_with(&wanted).is_empty();
        if changes.is_empty() && rests_on_settings && doubtful.contains(&path) {
            changes.push((manager.policy, format!("{path} may have been written with other settings")));
        }
        let steps = format!("stop the kubelet, delete {path} and start it");
        let reason = |(name, change)| DrainReason {
            state_file: Some(path.clone()),
            ..self.reason(name, change, &steps)
        };
        Ok(changes.into_iter().map(reason).collect())
    }

    pub fn socket_moved(&self, old: &Socket, new: &Socket) -> DrainReason {
        let change = format!("The runtime's socket changes from {old} to {new}");
        self.reason(field::CONTAINER_RUNTIME_ENDPOINT, change, "stop the old runtime and restart the kubelet")
    }

    /// `None` if the kubelet's own driver changes too, which has the same remedy.
    pub fn runtime_driver_changed(&self, old: &str, new: &str) -> Option<DrainReason> {
        let change = format!("The container runtime's cgroup driver changes from {old} to {new}");
        self.changed(field::CGROUP_DRIVER)
            .is_none()
            .then(|| self.reason(field::CGROUP_DRIVER, change, RESTART_ALL))
    }

    /// The driver stays for now, but the cluster's unknown one will replace it.
    pub fn driver_given_up(&self) -> Option<DrainReason> {
        const FIELD: &str = field::CGROUP_DRIVER;
        let usual = KubeadmDefault::find(FIELD, self.after.release).and_then(KubeadmDefault::json);
        let change = format!("{FIELD} is removed, so the next refresh or upgrade can change it");
        (usual != Some(self.before.get(FIELD)))
            .then(|| self.reason(FIELD, change, "refresh the config and reboot"))
    }

    /// The static CPU policy does not start when its state is for other CPUs than the machine has now.
    pub fn resized(&self, files: &dyn Files, online: &CpuList, stale: &[String], report: &mut Report) {
        let path = self.state_file(&CPU);
        let Seen::Present(state) = ConfigFile::read(files, &path).fields else { return };
        let state = state.to_json();
        let mut known = CpuList::default();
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
        if differs && self.after.text(CPU.policy) == "static" && !stale.contains(&path) {
            let message = format!(
                "{path} is for the CPUs {known}, and those online are {online}. The kubelet does not start with it."
            );
            let help =
                format!("Drain the node, and run `{}` before the kubelet starts.", shell_line(["rm", &path]));
            report
                .warn(Code::InvalidNodeFile, &self.after.place(CPU.policy), message, help)
                .about(CPU.state_file)
                .stops(Stops::Kubelet);
        }
    }

    fn state_file(&self, manager: &Manager) -> String {
        paths::state_file(&self.after.text(flag::ROOT_DIR), manager.state_file)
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
        let old = self.before.get(name);
        let new = self.after.get(name);
        (!(same_setting(name, &old, &new) || is_empty(&old) && is_empty(&new))).then_some(old)
    }

    fn describe(&self, name: &str, old: &Json) -> String {
        let shown = |value: &Json| if is_empty(value) { "nothing".to_owned() } else { text_of(value) };
        format!("{name} changes from {} to {}", shown(old), shown(&self.after.get(name)))
    }

    fn reason(&self, setting: &'static str, change: String, steps: &str) -> DrainReason {
        let mut names = vec![setting.to_owned()];
        names.extend(Flag::for_field(setting, self.after.release).map(|flag| flag.name.to_owned()));
        for value in [self.before.get(setting), self.after.get(setting)] {
            names.extend(value.as_object().into_iter().flat_map(|entries| entries.keys().cloned()));
        }
        DrainReason { setting, change, steps: steps.to_owned(), names, state_file: None }
    }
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

impl DrainReason {
    /// `change` says what the container runtime would do differently.
    pub fn of_runtime(change: String) -> Self {
        const OPTION: &str = "configure_runtime";
        Self {
            setting: OPTION,
            change,
            steps: RESTART_ALL.to_owned(),
            names: vec![OPTION.to_owned()],
            state_file: None,
        }
    }

    pub fn finding(&self, requested: &Settings, outlook: DrainOutlook) -> Finding {
        let Self { setting, change, steps, .. } = self;
        let outlasts_restart = self.state_file.is_none();
        let (severity, help) = match outlook {
            DrainOutlook::NotPermitted => (
                Severity::Error,
                format!(
                    "Use `converge --drain`. Or run `kubectl drain`, add needs-drain:{setting} to allow and apply. Then {steps}, and uncordon the node."
                ),
            ),
            DrainOutlook::Drains if outlasts_restart => (
                Severity::Note,
                format!(
                    "This run drains the node first, but DaemonSets' pods stay. For their sake, {steps}."
                ),
            ),
            DrainOutlook::Drains => (Severity::Note, "This run drains the node first.".to_owned()),
            DrainOutlook::NothingToDrain => (
                Severity::Note,
                "The cluster has no Node for this machine and no pods on it, so there is nothing to drain."
                    .to_owned(),
            ),
            DrainOutlook::LeftToCaller => (
                Severity::Warning,
                format!(
                    "Use `converge --drain` with the earlier request. Or run `kubectl drain`, then {steps}."
                ),
            ),
        };
        let at = requested.get(*setting).map_or_else(|| Place::option(setting), |setting| setting.at.clone());
        let message = format!("{change}, which the kubelet or its pods do not survive with a plain restart.");
        let mut finding = Finding::new(severity, Code::NeedsDrain, &at, message, help);
        for name in &self.names {
            finding.about(name);
        }
        finding
    }
}
