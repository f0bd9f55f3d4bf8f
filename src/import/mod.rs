//! Turns the configuration of kubeadm, the kubelet and other tools into a request.

mod draft;
mod epiphany;
mod flags;
mod hiera;
mod kops;
mod kubeadm;
mod kubespray;

use serde_json::Value as Json;

use self::draft::Draft;
use crate::finding::{Code, Place, Report, Source};
use crate::node::BANNER;
use crate::request::{Document, Value};
use crate::systemd::{Argument, environment_file};
use crate::types::Version;

/// The flags in this variable come last on the kubelet's command line.
const LAST_VARIABLE: &str = "KUBELET_EXTRA_ARGS";

/// Later files win, and flags beat config fields, as they do on a node. Whatever is left out is reported.
pub fn request(
    documents: &[Document<'_>],
    version: Option<Version>,
    with_token: bool,
    report: &mut Report,
) -> Json {
    let mut draft = Draft::new(with_token, report);
    for document in documents {
        file(document, &mut draft);
    }
    draft.finish(version)
}

fn file(document: &Document<'_>, draft: &mut Draft<'_>) {
    let source = |line| document.name.clone().map(|file| Source { file, line });
    let parsed = document.text().and_then(|text| {
        draft.keeps_zeros = text.contains(BANNER.trim_end());
        if flag_file(&text, source(1), draft) { Ok(None) } else { document.parse_all().map(Some) }
    });
    match parsed {
        Err(unreadable) => _ = draft.report.add(unreadable.finding(document.name.as_ref())),
        Ok(None) => {}
        Ok(Some(nodes)) => {
            // kubectl and kops print several objects as one list.
            let nodes = nodes.iter().flat_map(|input| input.get("items").unwrap_or(input).items());
            let unknown: Vec<&Value> = nodes.clone().filter(|input| !recognised(input, draft)).collect();
            if unknown.len() == nodes.count() {
                let help = "Give a JoinConfiguration, a KubeletConfiguration, a kubelet flag file, puppetlabs-kubernetes Hiera data, or a kops, Epiphany or Kubespray file.";
                draft.report.error(
                    Code::UnknownFormat,
                    &Place { path: String::new(), source: source(1) },
                    "The input is in no format that import knows.",
                    help,
                );
                return;
            }
            for input in unknown {
                let kind = input.get("kind").and_then(Value::word).unwrap_or("unknown");
                draft.leave_out(
                    &input.at(format!("A document of kind {kind}")),
                    "it holds no worker settings that import knows",
                );
            }
        }
    }
}

/// Whether the text is an environment file with the kubelet's flags.
fn flag_file(text: &str, source: Option<Source>, draft: &mut Draft<'_>) -> bool {
    // It may have been written for a shell, or on Windows.
    let assignments = environment_file(&text.replace("\r\n", "\n").replace('\r', "\n")).into_iter();
    let variables: std::collections::BTreeMap<String, String> =
        assignments.map(|found| (found.name.trim_start_matches("export ").to_owned(), found.value)).collect();
    let holds_flags = |(name, line): &(&String, &String)| {
        let is_kubelets =
            *name == "DAEMON_ARGS" || name.starts_with("KUBELET_") && !name.contains([' ', ':']);
        is_kubelets && (name.ends_with("_ARGS") || line.starts_with('-'))
    };
    let (mut lines, others): (Vec<_>, Vec<_>) = variables.iter().partition(holds_flags);
    if lines.is_empty() {
        return false;
    }
    let last: Vec<_> = lines.extract_if(.., |(name, _)| *name == LAST_VARIABLE).collect();
    for (name, line) in lines.into_iter().chain(last) {
        draft.arguments(Argument::split(line), &Place { path: name.clone(), source: source.clone() });
    }
    draft.pass_over(others.iter().map(|(name, _)| name.as_str()));
    true
}

fn recognised(input: &Value, draft: &mut Draft<'_>) -> bool {
    let Some(entries) = input.entries() else { return false };
    match input.get("kind").and_then(Value::word) {
        Some("JoinConfiguration") => kubeadm::join(input, draft),
        Some("KubeletConfiguration") => draft.config(input, "KubeletConfiguration"),
        Some("Cluster" | "InstanceGroup") if input.get("spec").is_some() => kops::read(input, draft),
        Some(kind) => return epiphany::document(kind, input, draft),
        None if input.get("kubejoin_version").is_some() => {
            let is_of_host = |file: &&Value| {
                matches!(
                    file.get("role").and_then(Value::word),
                    Some("sysctls" | "kernel_modules" | "kubelet_unit_drop_in")
                )
            };
            let (of_host, others): (Vec<_>, Vec<_>) =
                input.get("files").into_iter().flat_map(Value::items).partition(is_of_host);
            if !of_host.is_empty() {
                draft.option("configure_host", &Value::from(&Json::Bool(true)), "configure_host");
            }
            let contents = others.into_iter().filter_map(|file| file.get("content")?.text());
            contents.for_each(|content| file(&Document { name: None, bytes: content.as_bytes() }, draft));
            input
                .get("kubernetes_version")
                .inspect(|version| draft.option("kubernetes_version", version, "kubernetes_version"));
        }
        None if entries.keys().any(|key| key.starts_with(hiera::PREFIX)) => hiera::read(entries, draft),
        None if entries.keys().any(|key| kubespray::knows(key)) => kubespray::read(entries, draft),
        None if draft::is_kubelet_patch(entries) => draft.config(input, "KubeletConfiguration"),
        None => return false,
    }
    true
}
