//! Brings kubeadm-flags.env in line with the request, and leaves the flags of others as they are.

use serde_json::Value as Json;

use super::claims::{self, Claim, Keys, Replaced};
use crate::catalog::{Behaviour, Flag, FlagSyntax, KUBEADM_FLAGS, Release, field, find};
use crate::finding::{Code, Place, Report};
use crate::host::{FLAGS_FILE, FLAGS_VARIABLE, IoFailure, KubeletFiles};
use crate::request::{Argument, environment_file};
use crate::resolve::{Settings, Worker, flag_shapes, flag_text, same_value, text_of};
use crate::types::{Socket, quoted};

const ENDPOINT: &str = "container-runtime-endpoint";
/// These say which node this is and which runtime it has, so they are never taken back.
const NEVER_CLAIMED: [&str; 2] = ["hostname-override", ENDPOINT];

pub struct FlagsFile {
    release: Release,
    text: Option<String>,
    arguments: Vec<Argument>,
    /// The flags as they would be without kubejoin.
    others: Json,
    held: Vec<Claim>,
}

impl FlagsFile {
    pub fn read(files: &KubeletFiles<'_>, claims: &[Claim], release: Release) -> Result<Self, IoFailure> {
        let arguments = files.arguments()?;
        let (mut others, held) = claims::undo(&Argument::shapes(&arguments, release), claims);
        // A value must not come back to a kubelet that has since lost the flag.
        for claim in held
            .iter()
            .filter(|claim| claim.path.first().is_some_and(|flag| Flag::find(flag, release).is_none()))
        {
            claims::set(&mut others, &claim.path, None);
        }
        Ok(Self {
            release,
            text: files.text(FLAGS_FILE)?,
            arguments,
            others,
            held: held.into_iter().cloned().collect(),
        })
    }

    pub fn without_kubejoin(&self) -> Option<String> {
        self.rewritten(&self.others)
    }

    /// The file's new text, and the claims on it. `socket` is a runtime that the node moves to.
    pub fn converge(
        &self,
        worker: &Worker,
        socket: Option<&Socket>,
        report: &mut Report,
    ) -> (Option<String>, Vec<Claim>) {
        let mut wanted = asked_as_flags(worker);
        self.add_fields_that_would_lose(worker, &mut wanted);
        let (mut flags, mut claims) = (self.others.clone(), Vec::new());
        for (path, value) in claims::leaves(&wanted) {
            let found = claims::get(&self.others, &path);
            let is_same = found.is_some_and(|found| same_value(found, value));
            let replaced = match self.held.iter().find(|claim| claim.path == path) {
                Some(claim) => claim.replaced.clone(),
                None if is_same && !is_kubeadms(&path, self.release) => Replaced::Nothing,
                None => {
                    if let Some(found) = found.filter(|_| !is_same && !is_kubeadms(&path, self.release)) {
                        taken_over(&path, found, worker, report);
                    }
                    Replaced::of(found)
                }
            };
            claims::set(&mut flags, &path, Some(value));
            claims.push(Claim::new(path, value, replaced));
        }
        let is_given_up = |claim: &&Claim| {
            claims::get(&wanted, &claim.path).is_none() && claims::get(&flags, &claim.path).is_some()
        };
        for claim in self.held.iter().filter(|claim| claim.replaced == Replaced::Unknown).filter(is_given_up)
        {
            let flag = claim.path.join(" ");
            let message = format!(
                "The flag {flag} is no longer asked for, but kubeadm's own value for it is not known, so it stays."
            );
            report
                .warn(
                    Code::ClusterValueUnknown,
                    &Place::default(),
                    message,
                    format!("Change or remove it in {FLAGS_FILE}."),
                )
                .about(&flag);
        }
        if let Some(socket) = socket {
            self.move_to(socket, &mut flags);
        }
        (self.rewritten(&flags), claims)
    }

    /// A flag beats any config file, so one that others left takes the requested value too.
    fn add_fields_that_would_lose(&self, worker: &Worker, wanted: &mut Json) {
        for (flag, found) in self.others.as_object().into_iter().flatten() {
            let name = Settings::name_of_flag(flag, self.release);
            let Some(setting) = worker.settings.get(&name).filter(|setting| !setting.as_flag) else {
                continue;
            };
            let texts = Settings::written(&name, &setting.value, &worker.target).1.unwrap_or_default();
            let asked = flag_shapes(texts.iter().map(|text| (flag.as_str(), text.as_str())), self.release);
            for (path, value) in claims::leaves(&asked) {
                let merges =
                    name == field::FEATURE_GATES && path.get(1).is_none_or(|gate| found.get(gate).is_none());
                if !merges && !claims::get(&self.others, &path).is_some_and(|found| same_value(found, value))
                {
                    claims::set(wanted, &path, Some(value));
                }
            }
        }
    }

    fn move_to(&self, socket: &Socket, flags: &mut Json) {
        let mut set = |flag: &str, value: Option<&str>| {
            claims::set(flags, &[flag.to_owned()], value.map(Json::from).as_ref())
        };
        let is_shim = socket.is_dockershim();
        set(ENDPOINT, Some(socket.address().as_str()).filter(|_| !is_shim));
        if self.release.has(Behaviour::Dockershim) {
            set("container-runtime", (!is_shim).then_some("remote"));
            set("network-plugin", is_shim.then_some("cni"));
        }
    }

    /// One line in kubeadm's form. A comment would break `kubeadm upgrade`, so none is kept.
    fn rewritten(&self, flags: &Json) -> Option<String> {
        let old = Argument::shapes(&self.arguments, self.release);
        if same_value(&old, flags) {
            return self.text.clone();
        }
        let mut pending = flags.as_object().cloned().unwrap_or_default();
        let mut words = Vec::new();
        for Argument { name, text, .. } in &self.arguments {
            let shape = pending.remove(name);
            if name.is_empty() || same_value(&old[name], &flags[name]) {
                words.push(text.clone());
            } else if let Some(shape) = shape {
                words.extend(self.words(name, &shape));
            }
        }
        words.extend(pending.iter().flat_map(|(name, shape)| self.words(name, shape)));
        let mut variables = environment_file(self.text.as_deref().unwrap_or_default());
        variables.remove(FLAGS_VARIABLE);
        let line = |(name, value): (String, String)| {
            format!("{name}=\"{}\"\n", value.replace('\\', "\\\\").replace('"', "\\\""))
        };
        Some([(FLAGS_VARIABLE.to_owned(), words.join(" "))].into_iter().chain(variables).map(line).collect())
    }

    fn words(&self, name: &str, shape: &Json) -> Vec<String> {
        let syntax = Flag::presence(name, self.release).row().map_or(FlagSyntax::String, |flag| flag.syntax);
        // Only a value of someone else's that is put back can need escapes.
        let escaped = |value: &str| {
            value
                .chars()
                .flat_map(|letter| " \t\"'\\".contains(letter).then_some('\\').into_iter().chain([letter]))
                .collect::<String>()
        };
        flag_text::format(shape, syntax)
            .unwrap_or_default()
            .iter()
            .map(|value| format!("--{name}={}", escaped(value)))
            .collect()
    }
}

pub fn asked_as_flags(worker: &Worker) -> Json {
    let mut flags = worker.flags();
    flags.retain(|(name, _)| !NEVER_CLAIMED.contains(name));
    let taints: Vec<String> =
        worker.registration.taints.iter().map(|taint| taint.value.to_string()).collect();
    flags.extend((!taints.is_empty()).then(|| ("register-with-taints", taints.join(","))));
    flag_shapes(flags.iter().map(|(name, value)| (*name, value.as_str())), worker.target.kubelet)
}

fn is_kubeadms(path: &[String], release: Release) -> bool {
    path.first().is_some_and(|flag| find(KUBEADM_FLAGS, flag, release).is_some())
}

/// The claims on flags that the join puts into the file.
pub fn claims_before_join(flags: &Json, release: Release) -> Vec<Claim> {
    let claim = |(path, value): (Keys, &Json)| {
        // The kubelet has a pause image of its own to fall back on.
        let is_vital = is_kubeadms(&path, release) && path != ["pod-infra-container-image"];
        Claim::new(path, value, if is_vital { Replaced::Unknown } else { Replaced::Nothing })
    };
    claims::leaves(flags).into_iter().map(claim).collect()
}

fn taken_over(path: &[String], found: &Json, worker: &Worker, report: &mut Report) {
    let Some(flag) = path.first() else { return };
    let name = Settings::name_of_flag(flag, worker.target.kubelet);
    let at = worker
        .settings
        .get(&name)
        .map_or_else(|| Place::option("node_extra_taints"), |setting| setting.at.clone());
    let message = format!(
        "{FLAGS_FILE} gives --{} the value {}, which the requested one replaces.",
        path.join(" "),
        quoted(&text_of(found))
    );
    report
        .warn(
            Code::FlagTakenOver,
            &at,
            message,
            "The old value comes back if the setting is removed from the request.",
        )
        .about(&name)
        .about(flag);
}
