//! Turns the configuration of kubeadm, the kubelet and other tools into a request.

mod cluster_api;
mod command_line;
mod config_map;
mod draft;
mod dump;
mod epiphany;
mod flags;
mod groups;
mod hiera;
mod input_file;
mod kops;
mod kubeadm;
mod kubespray;
mod lost_indent;
mod other_tools;
pub mod output;
mod placeholders;
mod units;

use std::collections::BTreeSet;

use serde_json::Value as Json;

use self::draft::Draft;
use self::groups::Group;
use self::input_file::{Format, InputFile};
use crate::document::{Document, Map, Value};
use crate::finding::{Code, Place, Report, listed};
use crate::types::Version;

/// What the command line says besides the files.
#[derive(Default)]
pub struct Options<'a> {
    pub version: Option<Version>,
    pub with_token: bool,
    pub group: Option<&'a str>,
}

/// Later files win, and flags beat config fields, as they do on a node. Whatever is left out is reported.
pub fn request(documents: &[Document<'_>], options: &Options<'_>, report: &mut Report) -> Json {
    let mut draft = Draft::new(options, report);
    read(documents, options.group, &mut draft);
    draft.finish()
}

/// What one object cannot be read without, and may find in any of the files.
struct Context<'a> {
    objects: Vec<&'a Value>,
    group: Option<Group<'a>>,
    /// kops' Cluster documents that have not been read yet.
    kops_clusters: Vec<&'a Value>,
    kubespray_variables: Map,
}

fn read(documents: &[Document<'_>], group: Option<&str>, draft: &mut Draft<'_>) {
    let files: Vec<InputFile> =
        documents.iter().filter_map(|document| InputFile::read(document, draft.report)).collect();
    let objects: Vec<&Value> = files.iter().flat_map(InputFile::objects).collect();
    let group = groups::choose(&objects, group, draft.report);
    if draft.report.refuses() {
        return;
    }
    let mut context = Context {
        kops_clusters: kops::clusters(&objects, group.as_ref(), draft.report),
        kubespray_variables: kubespray::variables(&objects),
        objects,
        group,
    };
    // A unit and the environment files make one command line together.
    let last_unit = files.iter().rposition(|file| matches!(file.format, Format::Unit(_)));
    for (index, file) in files.iter().enumerate() {
        draft.is_own_file = file.is_own;
        match &file.format {
            Format::Objects(_) => objects_of(file, &mut context, draft),
            Format::Flags(arguments) => draft.arguments(arguments, ""),
            Format::Unit(_) if last_unit == Some(index) => units::read(&files, draft),
            Format::Unit(_) => {}
            Format::Variables(_) if last_unit.is_some() => {}
            Format::Variables(variables) if command_line::has_flags(variables) => {
                command_line::variables(variables, draft)
            }
            Format::Variables(_) => unknown_format(&file.place(), None, "", draft.report),
        }
    }
}

fn objects_of(file: &InputFile, context: &mut Context<'_>, draft: &mut Draft<'_>) {
    let unknown: Vec<&Value> =
        file.objects().iter().filter(|input| !recognised(input, context, draft)).collect();
    if unknown.len() == file.objects().len() {
        let seems = unknown.iter().copied().find_map(other_tools::of_object).or(file.seems);
        return unknown_format(&file.place(), seems, &what_it_holds(&unknown), draft.report);
    }
    for input in unknown {
        leave_out_object(input, draft);
    }
}

fn leave_out_object(input: &Value, draft: &mut Draft<'_>) {
    let kind = kind_of(input).unwrap_or("unknown");
    let reason = other_tools::of_object(input).map_or_else(
        || "it holds no worker settings that import knows".to_owned(),
        |seems| format!("it seems to be {seems}"),
    );
    draft.leave_out(&input.at(format!("A document of kind {kind}")), &reason);
}

fn what_it_holds(objects: &[&Value]) -> String {
    let kinds: BTreeSet<&str> = objects.iter().filter_map(|object| kind_of(object)).collect();
    match objects {
        [] => "It is empty, or has only comments.".to_owned(),
        _ if kinds.is_empty() => String::new(),
        _ => format!("No worker's settings were found in its {}.", listed(kinds, "or")),
    }
}

/// `seems` says what the input is instead, if that is known. `detail` is a sentence, or empty.
fn unknown_format(at: &Place, seems: Option<&str>, detail: &str, report: &mut Report) {
    let (message, help) = match seems {
        Some(seems) => (
            format!("The input seems to be {seems}, which import does not read."),
            "kubejoin is for workers that join with kubeadm. To keep such a node's kubelet settings, import its /configz.",
        ),
        None => (
            format!("The input is in no format that import knows. {detail}").trim_end().to_owned(),
            "Give kubeadm's or the kubelet's config, the kubelet's unit or flags, its ConfigMap or /configz, puppetlabs-kubernetes Hiera data, or a Cluster API, kops, Epiphany or Kubespray file.",
        ),
    };
    report.error(Code::UnknownFormat, at, message, help);
}

fn recognised(input: &Value, context: &mut Context<'_>, draft: &mut Draft<'_>) -> bool {
    let Some(entries) = input.entries() else { return false };
    if groups::is_of_another(input, context.group.as_ref()) {
        return true;
    }
    match kind_of(input) {
        Some("JoinConfiguration") => kubeadm::join(input, "", draft),
        Some("ClusterConfiguration") => kubeadm::cluster(input, draft),
        Some("KubeletConfiguration") => draft.config(input, "KubeletConfiguration"),
        Some("ConfigMap") => return config_map::read(input, &context.objects, draft),
        Some(_) if kops::is_object(input) => {
            // A group beats its cluster, whichever comes first.
            context.kops_clusters.drain(..).for_each(|cluster| kops::read(cluster, draft));
            if kind_of(input) == Some(kops::GROUP) {
                kops::read(input, draft);
            }
        }
        Some(_) if cluster_api::is_object(input) => {
            return cluster_api::read(input, &context.objects, context.group.as_ref(), draft);
        }
        Some(kind) => return epiphany::document(kind, input, draft),
        None if input.get(dump::CONFIGZ).is_some() => draft.dump(&entries[dump::CONFIGZ], dump::CONFIGZ),
        None if input.get("kubejoin_version").is_some() => response(input, draft),
        None if entries.keys().any(|key| key.starts_with(hiera::PREFIX)) => hiera::read(entries, draft),
        None if kubespray::knows_any(entries) => {
            kubespray::read(entries, &context.kubespray_variables, draft)
        }
        None if draft::is_kubelet_patch(entries) => draft.config(input, "KubeletConfiguration"),
        None => return false,
    }
    true
}

/// What `kubejoin render` answered.
fn response(input: &Value, draft: &mut Draft<'_>) {
    let is_of_host = |file: &&Value| {
        matches!(word_at(file, "role"), Some("sysctls" | "kernel_modules" | "kubelet_unit_drop_in"))
    };
    let (of_host, others): (Vec<_>, Vec<_>) =
        input.get("files").into_iter().flat_map(Value::items).partition(is_of_host);
    if !of_host.is_empty() {
        draft.option("configure_host", &Value::from(&Json::Bool(true)), "configure_host");
    }
    let contents = others.into_iter().filter_map(|file| file.get("content")?.text());
    let documents: Vec<_> = contents.map(|text| Document { name: None, bytes: text.as_bytes() }).collect();
    read(&documents, None, draft);
    input
        .get("kubernetes_version")
        .inspect(|version| draft.option("kubernetes_version", version, "kubernetes_version"));
}

/// The value at a dotted path.
fn value_at<'a>(object: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(object, Value::get)
}

fn word_at<'a>(object: &'a Value, path: &str) -> Option<&'a str> {
    value_at(object, path)?.word()
}

fn kind_of(object: &Value) -> Option<&str> {
    word_at(object, "kind")
}

/// An object's `apiVersion` without the version.
fn api_group(object: &Value) -> Option<&str> {
    word_at(object, "apiVersion")?.split('/').next()
}
