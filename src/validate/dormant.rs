//! Other people's drop-ins and patches that nothing reads today, and that the request would switch on.

use crate::files::FileError;
use crate::finding::{Code, Report, Source, listed};
use crate::node::ConfigFile;
use crate::observe::Observed;
use crate::resolve::{OnNode, Worker};
use crate::settings::{Base, Effective, Settings, same_setting};

pub fn check(
    worker: &Worker,
    node: &OnNode,
    observed: &Observed,
    report: &mut Report,
) -> Result<(), FileError> {
    let release = worker.target.kubelet;
    // On a joined node kubeadm has merged the patches into the config already.
    let patches = if worker.is_joined() { &[] } else { node.patches.as_slice() };
    let in_use = observed.kubelet()?.drop_in_folder();
    if worker.uses_drop_ins() && in_use.as_ref() != Some(&worker.paths.drop_ins) {
        let waking = Waking {
            files: &node.drop_ins,
            other_overlays: Settings::of_files(patches, release),
            reader: "the kubelet --config-dir",
            remedy: "give kubelet_config_dir another folder",
        };
        waking.refuse(worker, report);
    }
    if !patches.is_empty() && !worker.paths.patches_are_asked_for {
        let waking = Waking {
            files: patches,
            other_overlays: Settings::of_files(&node.drop_ins, release),
            reader: "kubeadm that folder of patches",
            remedy: "give patches_directory another folder",
        };
        waking.refuse(worker, report);
    }
    Ok(())
}

/// The files of one folder that starts to be read.
struct Waking<'a> {
    files: &'a [ConfigFile],
    /// What lies over the kubelet's config without these files.
    other_overlays: Settings,
    /// Who is given what, so that the folder is read.
    reader: &'static str,
    remedy: &'static str,
}

impl Waking<'_> {
    /// A file that changes no effective value does no harm.
    fn refuse(self, worker: &Worker, report: &mut Report) {
        let Self { files, other_overlays, reader, remedy } = self;
        let base = Base { overlays: other_overlays, ..worker.base.clone() };
        let awake = worker.effective();
        let asleep = Effective { base: &base, ..awake };
        for file in files {
            let Some(mut settings) = Settings::of_file(file, awake.release) else { continue };
            settings.retain(|name, _| !same_setting(name, &asleep.get(name), &awake.get(name)));
            if settings.is_empty() {
                continue;
            }
            let message = format!(
                "Nothing reads {} today. Once kubejoin gives {reader}, it changes {}.",
                file.path,
                listed(settings.keys(), "and")
            );
            let help = format!(
                "If its settings are meant, put them in the request or add dormant-drop-in to allow. If not, remove the file, or {remedy}."
            );
            report.error(Code::DormantDropIn, &Source::new(&file.path, 1).into(), message, help);
        }
    }
}
