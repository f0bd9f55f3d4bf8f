//! The versions of installed programs: asked of them on a live node, and otherwise read from dpkg.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::Root;
use super::systemd::Service;
use crate::types::Version;

/// Searched after PATH, which is short under sudo and cron.
const USUAL_FOLDERS: [&str; 7] =
    ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/bin", "/opt/bin", "/snap/bin"];
/// A program that hangs must not hang the run.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn kubeadm_version(root: &Root) -> Option<Version> {
    let text = if root.is_live() {
        output(&find("kubeadm")?, &["version", "-o", "short"])
    } else {
        packaged(root, &["kubeadm"])
    };
    text?.trim().parse().ok()
}

pub fn kubelet_version(root: &Root) -> Option<Version> {
    let text = if root.is_live() { ask_service(root, "kubelet") } else { packaged(root, &["kubelet"]) };
    text?.trim().parse().ok()
}

/// Major, minor and patch.
pub fn containerd_version(root: &Root) -> Option<[u32; 3]> {
    let text = if root.is_live() {
        // containerd github.com/containerd/containerd v1.7.27 REVISION
        ask_service(root, "containerd")?.split_whitespace().nth(2)?.to_owned()
    } else {
        packaged(root, &["containerd.io", "containerd", "moby-containerd"])?
    };
    let after_epoch = text.rsplit(':').next()?.trim_start_matches('v');
    let mut numbers =
        after_epoch.split(|letter: char| !letter.is_ascii_digit()).map(|part| part.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

/// The `--version` of the program that a service runs, or else of the one with its name.
fn ask_service(root: &Root, name: &'static str) -> Option<String> {
    let service = Service::read(root, name).ok().flatten();
    let started = service.and_then(|service| service.arguments().into_iter().next()).map(PathBuf::from);
    // A unit may run a wrapper, which could take `--version` as an order to start.
    let program = started.filter(|path| path.is_absolute() && path.ends_with(name) && is_program(path));
    output(&program.or_else(|| find(name))?, &["--version"])
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn find(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders
        .chain(USUAL_FOLDERS.map(PathBuf::from))
        .map(|folder| folder.join(name))
        .find(|path| is_program(path))
}

/// What a program prints, if it succeeds.
fn output(program: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let began = Instant::now();
    // A version is short, so the pipe holds it until the program has ended.
    while child.try_wait().ok()?.is_none() {
        if began.elapsed() > PATIENCE {
            child.kill().ok()?;
        }
        thread::sleep(Duration::from_millis(2));
    }
    let output = child.wait_with_output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}

/// The version of whichever of these Debian packages is installed.
fn packaged(root: &Root, names: &[&str]) -> Option<String> {
    let status = root.read_bytes("/var/lib/dpkg/status").ok()??;
    String::from_utf8_lossy(&status).split("\n\n").find_map(|package| {
        let field = |name: &str| package.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let wanted = names.contains(&field("Package:")?) && field("Status:")?.ends_with(" installed");
        wanted.then(|| field("Version:"))?.map(str::to_owned)
    })
}
