//! The files that a KubeadmConfig writes. Those that the kubelet or kubeadm reads hold settings.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::catalog::flag;
use crate::document::{Document, Unreadable, Value, decode};
use crate::files::paths;
use crate::finding::Place;
use crate::import::draft::Draft;
use crate::import::input_file::InputFile;
use crate::import::{patches, read_files, word_at};

const ENVIRONMENT_FILES: [&str; 2] = ["/etc/default/kubelet", "/etc/sysconfig/kubelet"];

/// In the order in which they take effect.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Patch,
    Config,
    DropIn,
}

pub struct File<'a> {
    pub path: &'a str,
    pub entry: &'a Value,
}

/// Gives the files that are nothing to the kubelet.
pub fn read<'a>(spec: &'a Value, draft: &mut Draft<'_>) -> Vec<File<'a>> {
    let entries = spec.get("files").into_iter().flat_map(Value::items);
    let mut files: Vec<File<'a>> = entries
        .map(|entry| File { path: word_at(entry, "path").unwrap_or("without a path"), entry })
        .collect();
    // systemd, kubeadm and the kubelet all take a folder's files in the order of their names.
    files.sort_by_key(|file| file.path);
    let patch_folder = word_at(spec, "joinConfiguration.patches.directory");

    // The command line can name the other files, so it is read before they are looked for.
    let mut command_line = Vec::new();
    for file in files.extract_if(.., |file| is_of_command_line(file.path)) {
        command_line.extend(file.parsed(InputFile::read, draft));
    }
    for file in read_files(&command_line, None, draft) {
        draft.leave_out(
            &Place { path: format!("The file {}", file.display_name()), ..file.place() },
            "it holds none of the kubelet's flags",
        );
    }

    let mut unused = Vec::new();
    let mut configs = Vec::new();
    for file in files {
        match role(file.path, patch_folder, draft) {
            Some(role) => configs.push((role, file)),
            None => unused.push(file),
        }
    }
    configs.sort_by_key(|(role, _)| *role);
    for (role, file) in configs {
        let Some(documents) = file.parsed(|document| document.parse_all(), draft) else { continue };
        documents.iter().for_each(|document| patches::read(document, file.path, draft));
        if role == Role::Config {
            draft.config_files.push(file.path.to_owned());
        }
    }
    unused
}

fn is_of_command_line(path: &str) -> bool {
    ENVIRONMENT_FILES.contains(&path)
        || paths::file_name(path) == "kubelet.service"
        || paths::parent(path).ends_with("/kubelet.service.d") && path.ends_with(".conf")
}

fn role(path: &str, patch_folder: Option<&str>, draft: &Draft<'_>) -> Option<Role> {
    let is_in = |folder: Option<&str>| {
        folder.is_some_and(|folder| folder.trim_end_matches('/') == paths::parent(path))
    };
    if draft.last_flag(flag::CONFIG) == Some(path) {
        Some(Role::Config)
    } else if is_in(patch_folder) && paths::file_name(path).starts_with(patches::TARGET) {
        Some(Role::Patch)
    } else if is_in(draft.last_flag(flag::CONFIG_DIR)) && path.ends_with(".conf") {
        Some(Role::DropIn)
    } else {
        None
    }
}

impl File<'_> {
    fn content(&self) -> Result<Vec<u8>, &'static str> {
        let text = self.entry.get("content").and_then(Value::text).ok_or("its content is kept elsewhere")?;
        match word_at(self.entry, "encoding") {
            None => Ok(text.into()),
            Some("base64") => {
                let packed: String = text.split_whitespace().collect();
                BASE64_STANDARD.decode(packed).map_err(|_| "its content is not base64")
            }
            Some(_) => Err("its content is compressed"),
        }
    }

    /// `None` once the file has been left out. It can be a template, which only cloud-init can read.
    pub fn parsed<T>(
        &self,
        parse: impl Fn(&Document<'_>) -> Result<T, Unreadable>,
        draft: &mut Draft<'_>,
    ) -> Option<T> {
        let parsed = self.content().map_err(str::to_owned).and_then(|bytes| {
            let document = Document { name: Some(self.path.into()), bytes: &bytes };
            parse(&document).map_err(|fault| format!("on its line {}, {}", fault.line(), fault.problem()))
        });
        parsed.map_err(|reason| self.leave_out(&reason, draft)).ok()
    }

    pub fn text(&self, draft: &mut Draft<'_>) -> Option<String> {
        self.parsed(|document| Ok(decode(document.bytes).into_owned()), draft)
    }

    pub fn leave_out(&self, reason: &str, draft: &mut Draft<'_>) {
        draft.leave_out(&self.entry.at(format!("The file {}", self.path)), reason);
    }
}
