//! Decides how each setting travels: as a flag, in kubeadm's patch, or in a drop-in.

use serde_json::Value as Json;

use super::{Target, Worker};
use crate::catalog::{
    Behaviour, Field, Flag, FlagSyntax, GATE_DEFAULTS, KubeletDefault, Presence, current, field, flag,
};
use crate::files::paths;
use crate::finding::{Code, Given, Place, Report};
use crate::request::{Request, RequestOption};
use crate::settings::{Setting, Settings, flag_text, is_zero, require_same, text_of};
use crate::types::{AbsolutePath, Invalid, Route, is_secret_setting};

pub struct Paths {
    pub join_file: String,
    pub patches: String,
    pub drop_ins: String,
    /// Whether the request names the patches directory, for patches of its own.
    pub patches_are_asked_for: bool,
}

impl Paths {
    pub fn patch_file(&self) -> String {
        paths::patch_in(&self.patches)
    }

    pub fn drop_in_file(&self) -> String {
        paths::drop_in_in(&self.drop_ins)
    }
}

pub fn route(request: &Request, target: &Target, settings: &mut Settings, report: &mut Report) -> Paths {
    // Anyone can read a process's flags, so a secret travels as a field wherever it can.
    for (name, setting) in settings.iter_mut().filter(|(name, _)| !name.starts_with("--")) {
        if setting.as_flag && is_secret_setting(name, &setting.value) {
            (setting.as_flag, setting.as_field) = (false, true);
        }
    }
    let merges_thresholds =
        settings.get(field::MERGE_DEFAULT_EVICTION_SETTINGS).is_some_and(|setting| setting.value == true);
    for (name, setting) in settings.iter_mut().filter(|(_, setting)| setting.as_field) {
        let flag = || Flag::for_field(name, target.kubelet);
        let obstacle = match Field::presence(name, target.kubelet) {
            Presence::NotYet(since, _) => Some(format!("arrives in {since}")),
            _ if Field::is_lost(name, target.kubelet, target.route == Route::DropIn) => {
                Some("is lost as this kubelet loads its config".to_owned())
            }
            _ if zero_needs_flag(name, setting, target) => {
                Some("has a value that a config file takes for unset".to_owned())
            }
            _ if !merges_thresholds && patch_drops_thresholds(name, setting, target) => {
                Some("would switch the other default thresholds off in a patch".to_owned())
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle
            && let Some(flag) = flag()
        {
            let message = format!("The field {name} {obstacle}, so the flag {} carries it.", flag.name);
            report.note(Code::SentAsFlag, &setting.at, message, "Nothing needs to change.").about(name);
        } else if target.route != Route::Flags {
            continue;
        } else if flag().is_none() {
            refuse_without_flag(name, &setting.at, target, report);
            continue;
        }
        (setting.as_flag, setting.as_field) = (true, false);
    }
    let mut paths = Paths {
        join_file: request.join_file().to_owned(),
        patches: request.patches_folder().to_owned(),
        drop_ins: request.drop_in_folder().to_owned(),
        patches_are_asked_for: request
            .patches_directory
            .as_ref()
            .is_some_and(|given| *given.value != *RequestOption::default_path("patches_directory")),
    };
    if let Some(flag) = settings.get_mut(flag::CONFIG_DIR) {
        adopt_config_dir(flag, request.kubelet_config_dir.as_ref(), &mut paths, report);
    } else if target.route == Route::DropIn && settings.values().any(|setting| setting.as_field) {
        let at = request
            .kubelet_config_dir
            .as_ref()
            .map_or_else(|| Place::option("kubelet_config_dir"), |given| given.at.clone());
        settings.insert(flag::CONFIG_DIR.to_owned(), Setting::flag(paths.drop_ins.as_str().into(), at));
    }
    paths
}

fn zero_needs_flag(name: &str, setting: &Setting, target: &Target) -> bool {
    let keeps_zeros = match target.route {
        Route::Flags => true,
        Route::Patch => false,
        Route::DropIn => target.kubelet.has(Behaviour::DropInKeepsZeros),
    };
    !keeps_zeros && is_zero(name, &setting.value) && KubeletDefault::has_usable_zero(name, target.kubelet)
}

/// The kubelet has its default thresholds only while its config has none. A flag can carry them along,
/// and unlike a patch leaves no doubt later about which were the cluster's.
fn patch_drops_thresholds(name: &str, setting: &Setting, target: &Target) -> bool {
    if name != field::EVICTION_HARD || target.route != Route::Patch || setting.entries().next().is_none() {
        return false;
    }
    let defaults =
        KubeletDefault::find(name, target.kubelet).and_then(KubeletDefault::json).unwrap_or_default();
    defaults.as_object().is_some_and(|all| all.keys().any(|signal| setting.value.get(signal).is_none()))
}

fn refuse_without_flag(name: &str, at: &Place, target: &Target, report: &mut Report) {
    // A field that the release lacks has its own error, unless that is waived.
    if report.refuses_at(&at.path) {
        return;
    }
    let since = Behaviour::KubeletPatches.releases().first;
    let help = match target.kubeadm.min(target.kubelet) < since {
        true => format!(
            "From {since} kubeadm can patch it in. Until then, set it in the cluster's kubelet config."
        ),
        false => format!(
            "Leave kubelet_config_route and api_version out: from {since} a patch or drop-in carries it."
        ),
    };
    let message = format!(
        "The field {name} has no flag in {}, and flags are the only way in use to deliver this node's settings.",
        target.kubelet
    );
    report.error(Code::NoFlag, at, message, help).about(name);
}

fn adopt_config_dir(
    flag: &mut Setting,
    option: Option<&Given<AbsolutePath>>,
    paths: &mut Paths,
    report: &mut Report,
) {
    match text_of(&flag.value).parse::<AbsolutePath>() {
        Ok(directory) => {
            paths.drop_ins = directory.to_string();
            flag.value = paths.drop_ins.as_str().into();
            if let Some(option) = option {
                let asked = option.value.to_string().into();
                require_same("The drop-in directory", (&asked, &option.at), (&flag.value, &flag.at), report);
            }
        }
        Err(invalid) => report.invalid_option(&flag.at, invalid),
    }
}

impl Settings {
    /// A setting's flag name, and its value for each time that the flag is given.
    pub fn written<'a>(
        name: &'a str,
        value: &Json,
        target: &Target,
    ) -> (&'a str, Result<Vec<String>, Invalid>) {
        match Self::flag_of(name, target.kubelet) {
            Some(flag) => (flag.name, flag_text::format(value, flag.syntax)),
            None => (name.trim_start_matches('-'), flag_text::format(value, FlagSyntax::String)),
        }
    }
}

impl Worker {
    /// The flags as name and value, sorted. Any that cannot be written is left to `check` to report.
    pub fn flags(&self) -> Vec<(&str, String)> {
        let mut flags = Vec::new();
        for (name, setting) in self.settings.iter().filter(|(_, setting)| setting.as_flag) {
            let (flag, values) = Settings::written(name, &setting.flag_value(), &self.target);
            flags.extend(values.into_iter().flatten().map(|value| (flag, value)));
        }
        flags.sort();
        flags
    }

    /// The fields of kubeadm's patch. It also takes the health endpoint, where the join waits on that.
    pub fn patched(&self) -> impl Iterator<Item = (&str, &Json)> {
        let join_waits = self.target.kubeadm.has(Behaviour::JoinWaitsOnPatchedHealthPort);
        self.fields(move |name, setting| {
            setting.as_field && self.target.route == Route::Patch
                || join_waits && matches!(name, field::HEALTHZ_PORT | field::HEALTHZ_BIND_ADDRESS)
        })
    }

    /// The fields of the drop-in.
    pub fn dropped_in(&self) -> impl Iterator<Item = (&str, &Json)> {
        let is_dropped_in = |setting: &Setting| setting.as_field && self.target.route == Route::DropIn;
        let (live, gates) = (self.effective(), self.settings.get(field::FEATURE_GATES));
        let cleared = current(GATE_DEFAULTS, live.release).filter(move |default| {
            // The cluster's config may turn the gate on even where that is not known here.
            let may_be_on = |gates: &Setting| {
                gates.value[default.gate] == false || live.without_request().gate(default.gate)
            };
            gates.is_some_and(|gates| is_dropped_in(gates) && may_be_on(gates))
                && !live.gate(default.gate)
                && !self.settings.contains_key(default.field)
        });
        // The kubelet fills these in before it reads drop-ins, and refuses them once their gate is off.
        let cleared = cleared.map(|default| (default.field, &Json::Null));
        self.fields(move |_, setting| is_dropped_in(setting)).chain(cleared)
    }

    fn fields(&self, belongs: impl Fn(&str, &Setting) -> bool) -> impl Iterator<Item = (&str, &Json)> {
        let settings = self.settings.iter().filter(move |(name, setting)| belongs(name, setting));
        settings.map(|(name, setting)| (name.as_str(), &setting.value))
    }

    pub fn uses_patches(&self) -> bool {
        self.patched().next().is_some() || self.paths.patches_are_asked_for && self.target.has_patches()
    }

    pub fn uses_drop_ins(&self) -> bool {
        self.settings.contains_key(flag::CONFIG_DIR) || self.dropped_in().next().is_some()
    }
}
