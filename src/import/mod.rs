//! Turns the configuration of kubeadm, the kubelet and other tools into a request.

mod cluster_api;
mod command_line;
mod config_flag;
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
mod kubeadms_own;
mod kubespray;
mod labels;
mod lost_indent;
mod other_tools;
pub mod output;
mod patches;
mod placeholders;
mod registries;
mod secrets;
mod tool_defaults;
mod units;
mod unused_files;
mod variable_files;

use serde_json::Value as Json;

use self::draft::Draft;
use self::groups::Group;
use self::input_file::{Format, InputFile};
use self::variable_files::VariableFiles;
use crate::document::{Document, Value};
use crate::finding::Report;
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
    /// Each tool's files of variables are read together, in the place of the last.
    kubespray_files: VariableFiles<'a>,
    hiera_files: VariableFiles<'a>,
}

fn read(documents: &[Document<'_>], group: Option<&str>, draft: &mut Draft<'_>) {
    let mut files = Vec::new();
    for document in documents {
        match InputFile::read(document) {
            Ok(file) => files.push(file),
            Err(unreadable) => _ = draft.report.add(unreadable.finding(document.name.as_ref())),
        }
    }
    let unused = read_files(&files, group, draft);
    if unused.len() == documents.len() {
        unused_files::refuse(&unused, draft.report);
    } else {
        unused_files::leave_out(&unused, draft.report);
    }
}

/// Gives the files that hold nothing to import.
fn read_files<'a>(files: &'a [InputFile], group: Option<&str>, draft: &mut Draft<'_>) -> Vec<&'a InputFile> {
    let objects: Vec<&Value> = files.iter().flat_map(InputFile::objects).collect();
    for object in &objects {
        draft.report.secrets.remember_headers(&object.to_json());
    }
    let group = groups::choose(&objects, group, draft.report);
    if draft.report.refuses() {
        return Vec::new();
    }
    let mut context = Context {
        kops_clusters: kops::clusters(&objects, group.as_ref(), draft.report),
        kubespray_files: VariableFiles::among(&objects, kubespray::is_variables),
        hiera_files: VariableFiles::among(&objects, hiera::is_data),
        objects,
        group,
    };
    // A unit and the environment files make one command line together.
    let is_unit = |file: &InputFile| matches!(file.format, Format::Unit(_));
    let last_unit = files.iter().rposition(is_unit);
    let mut unused = Vec::new();
    for (index, file) in files.iter().enumerate() {
        draft.is_own_file = file.is_own;
        match &file.format {
            Format::Objects(_) => {
                if !objects_of(file, &mut context, draft) {
                    unused.push(file);
                }
            }
            Format::Flags(arguments) => command_line::flags(arguments, draft),
            Format::Unit(_) => {
                if last_unit == Some(index) && !units::read(files, draft) {
                    unused.extend(files.iter().filter(|file| is_unit(file)));
                }
            }
            Format::Variables(_) if last_unit.is_some() => {}
            Format::Variables(variables) if command_line::has_flags(variables) => {
                command_line::variables(variables, draft)
            }
            Format::Variables(_) | Format::Unknown(_) => unused.push(file),
        }
    }
    unused
}

/// Whether any of the file's objects has a worker's settings.
fn objects_of(file: &InputFile, context: &mut Context<'_>, draft: &mut Draft<'_>) -> bool {
    let unknown: Vec<&Value> =
        file.objects().iter().filter(|input| !recognised(input, context, draft)).collect();
    if unknown.len() == file.objects().len() {
        return false;
    }
    for input in unknown {
        leave_out_object(input, draft);
    }
    if let [only] = file.objects()
        && (kind_of(only) == Some("KubeletConfiguration")
            || only.entries().is_some_and(draft::is_kubelet_patch))
    {
        draft.config_files.push(file.display_name().to_owned());
    }
    true
}

fn leave_out_object(input: &Value, draft: &mut Draft<'_>) {
    let kind = kind_of(input).unwrap_or("unknown");
    let reason = other_tools::of_object(input).map_or_else(
        || "it holds no worker settings that import knows".to_owned(),
        |seems| format!("it seems to be {seems}"),
    );
    draft.leave_out(&input.at(format!("A document of kind {kind}")), &reason);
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
        None if hiera::is_data(input) => {
            if let Some(data) = context.hiera_files.merged_at(input, draft) {
                hiera::read(&data, draft);
            }
        }
        None if kubespray::is_variables(input) => {
            if let Some(variables) = context.kubespray_files.merged_at(input, draft) {
                kubespray::read(&variables, draft);
            }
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
