//! What the join and the kubelet have made on a machine, and what lies beside that.

use super::{Observed, join_ca};
use crate::catalog::field;
use crate::files::paths::{
    self, BOOTSTRAP_KUBECONFIG, CA_CERTIFICATE, CONFIG_FILE, FLAGS_FILE, INSTANCE_CONFIG, KUBECONFIG,
};
use crate::files::{FileError, FileKind, Files, Seen};
use crate::node::{Kubelet, KubeletFolders, Membership};
use crate::request::Request;
use crate::settings::Base;
use crate::system::{MountUser, PodRuntime, System};

/// With the kubelet's folders, these are what `kubeadm reset` would delete from.
const SHARED_FOLDERS: [&str; 2] = ["/etc/kubernetes", "/var/lib/etcd"];
/// The kubelet's package has it, to keep the folder of static pods.
const PLACEHOLDER: &str = ".kubelet-keep";

pub struct Footprint {
    pub folders: Vec<KubeletFolders>,
    /// The pods' folders and the kubelet's state, as they are now.
    pub state: Vec<String>,
    /// Each comes before the files that lead to it, so that a run which is cut short finds the rest.
    pub files: Vec<String>,
    pub has_pods: bool,
    pub mount_user: Option<MountUser>,
    pub runtime: PodRuntime,
    /// Why the runtime does not list its pods.
    pub runtime_error: Option<String>,
}

impl Footprint {
    /// `None` where there is nothing to reset, or no running machine.
    pub fn read(system: &System, observed: &Observed, request: &Request) -> Result<Option<Self>, FileError> {
        let (Some(host), Membership::Worker | Membership::Interrupted) =
            (&system.host, observed.join.membership)
        else {
            return Ok(None);
        };
        let (files, kubelet) = (&observed.files, observed.kubelet()?);
        let folders = KubeletFolders::all(kubelet);
        let (mut state, mut own, mut mounts, mut has_pods) = (Vec::new(), Vec::new(), Vec::new(), false);
        for folder in &folders {
            has_pods |= !folder.pods(files)?.is_empty();
            state.extend(folder.state(files)?);
            own.extend(folder.server_keys(files)?);
            own.extend(folder.client_keys(files)?);
        }
        for path in &state {
            mounts.extend(system.disk.mounts_below(path)?);
        }
        own.extend(ca_certificate(observed, kubelet, request)?);
        own.extend(
            [INSTANCE_CONFIG, CONFIG_FILE, FLAGS_FILE, BOOTSTRAP_KUBECONFIG, KUBECONFIG].map(str::to_owned),
        );
        let mut found = Vec::new();
        for path in own {
            if files.metadata(&path).known()?.is_some() && !found.contains(&path) {
                found.push(path);
            }
        }
        // A config that cannot be read is no reason to stay.
        let in_use = kubelet.runtime_endpoint(files).ok().flatten();
        let runtime = PodRuntime::at(in_use.or_else(|| Some(request.cri_socket.as_ref()?.value.to_string())));
        Ok(Some(Self {
            folders,
            state,
            files: found,
            has_pods,
            mount_user: host.mount_user(&mounts),
            runtime_error: runtime.pods(&**host).err().map(|error| error.to_string()),
            runtime,
        }))
    }

    /// Other people's files beside these and `also_removed`. A folder that loses nothing stands for its files.
    pub fn others(&self, files: &dyn Files, also_removed: &[String]) -> Vec<String> {
        let removed: Vec<&String> = self.state.iter().chain(&self.files).chain(also_removed).collect();
        let mut others = Vec::new();
        let own = self.folders.iter().flat_map(|folders| [folders.root.as_str(), &folders.certificates]);
        for folder in SHARED_FOLDERS.into_iter().chain(own) {
            add_others(files, folder, &removed, &mut others);
        }
        others.sort();
        others.dedup();
        others
    }
}

fn add_others(files: &dyn Files, path: &str, removed: &[&String], others: &mut Vec<String>) {
    let inside = format!("{path}/");
    if removed.iter().any(|gone| *gone == path) {
        return;
    }
    if removed.iter().any(|gone| gone.starts_with(&inside)) {
        for entry in files.list(path).unwrap_or_default() {
            add_others(files, &entry, removed, others);
        }
    } else if holds_something(files, path) {
        others.push(path.to_owned());
    }
}

/// What cannot be read may.
fn holds_something(files: &dyn Files, path: &str) -> bool {
    match files.metadata(path) {
        Seen::Absent => false,
        Seen::Present(file) if file.kind == FileKind::Folder && !file.is_link => {
            files.list(path).map_or(true, |entries| entries.iter().any(|entry| holds_something(files, entry)))
        }
        Seen::Present(file) => file.kind != FileKind::Socket && paths::file_name(path) != PLACEHOLDER,
        Seen::Unreadable(_) => true,
    }
}

/// `leave` needs no request. Without one, a CA that the join put elsewhere shows in the kubelet's settings.
fn ca_certificate(
    observed: &Observed,
    kubelet: &Kubelet,
    request: &Request,
) -> Result<Option<String>, FileError> {
    let mut path = join_ca::requested_path(request).to_owned();
    if path == CA_CERTIFICATE && !observed.files.exists(&path)? {
        let release = observed.release();
        path = Base::of_kubelet(kubelet, release)
            .effective(release)
            .text(field::AUTHENTICATION_X509_CLIENT_CA_FILE);
    }
    if !path.starts_with('/') || join_ca::is_operators(&observed.files, request, &path)? {
        return Ok(None);
    }
    Ok(Some(path))
}
