//! From a `Worker` to files. It reads nothing and writes nothing.

mod engine;
mod host;
mod joined_kubelet;
mod remainder;
mod sandbox;
mod template;
mod variables;

pub use remainder::Remainder;
pub use sandbox::{SANDBOX_ARGUMENT, isolate_templates, serve_template};

use serde::Serialize;
use serde_json::Value as Json;

use crate::catalog::flag;
use crate::document::write_yaml;
use crate::files::Mode;
use crate::finding::Report;
use crate::node::BANNER;
use crate::resolve::Worker;
use crate::settings::Settings;
use crate::types::{Quantity, has_secret_setting};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    JoinConfiguration,
    KubeletPatch,
    KubeletDropIn,
    Sysctls,
    KernelModules,
    KubeletUnitDropIn,
}

#[derive(Serialize)]
pub struct File {
    pub role: Role,
    pub path: String,
    pub mode: Mode,
    pub sensitive: bool,
    /// Emptied, and so left out, where a response may not show it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub content: String,
}

#[derive(Serialize)]
pub struct Directory {
    pub path: String,
    pub mode: Mode,
}

/// What the Node will report as its Allocatable.
#[derive(Serialize)]
pub struct Allocatable {
    pub cpu: String,
    pub memory: Quantity,
}

#[derive(Default, Serialize)]
pub struct Rendered {
    pub files: Vec<File>,
    pub directories: Vec<Directory>,
    pub command: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allocatable: Option<Allocatable>,
}

/// A user's template is judged here, since only its output can be.
pub fn files(worker: &Worker, report: &mut Report) -> Rendered {
    let mut rendered = Rendered::default();
    let paths = &worker.paths;
    if let Some(join) = &worker.join
        && !join.is_postponed
    {
        let variables = variables::of(worker, join);
        let mut content = engine::built_in(worker.target.api, &variables);
        if let Some(template) = &join.template {
            content = template::render(template, &variables, &content, worker.target.api, report);
        }
        rendered.files.push(File {
            role: Role::JoinConfiguration,
            path: paths.join_file.clone(),
            mode: Mode::SECRET,
            sensitive: true,
            content,
        });
        let command = ["kubeadm", "join", flag::CONFIG, &paths.join_file].map(str::to_owned);
        rendered.command = Some(command.into_iter().chain(join.arguments.clone()).collect());
    }
    rendered.files.extend(kubelet_file(Role::KubeletPatch, paths.patch_file(), worker.patched()));
    rendered.files.extend(kubelet_file(Role::KubeletDropIn, paths.drop_in_file(), worker.dropped_in()));
    rendered.files.extend(host::files(worker));
    for (is_used, path) in
        [(worker.uses_patches(), &paths.patches), (worker.uses_drop_ins(), &paths.drop_ins)]
    {
        rendered.directories.extend(is_used.then(|| Directory { path: path.clone(), mode: Mode::DIRECTORY }));
    }
    rendered
}

fn kubelet_file<'a>(
    role: Role,
    path: String,
    fields: impl Iterator<Item = (&'a str, &'a Json)>,
) -> Option<File> {
    let mut fields = fields.peekable();
    fields.peek()?;
    let header: String = Settings::HEADER.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    let content = [BANNER, &header, &write_yaml::block(&Settings::nested(fields), 0)].concat();
    let sensitive = has_secret_setting(&content);
    Some(File { role, path, mode: if sensitive { Mode::SECRET } else { Mode::FILE }, sensitive, content })
}
