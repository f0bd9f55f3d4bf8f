//! A machine with systemd, a kubelet and kubeadm, all in memory and on a clock of their own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

use super::fake_cluster::{FakeCluster, kubeconfig};
use crate::system::{Answer, ApiError, Call, Child, Host};
use crate::files::paths::{BOOTSTRAP_KUBECONFIG, CA_CERTIFICATE, CONFIG_FILE, FLAGS_FILE, KUBECONFIG};
use crate::node::{Moment};
use crate::files::{Seen};
use crate::types::{Quantity};

/// A kubelet with this text in its files dies two seconds after it starts.
pub const FATAL: &str = "666";
pub const DROP_IN: &str = "/etc/kubernetes/kubelet.conf.d/50-kubejoin.conf";
const CERTIFICATE: &str = "/var/lib/kubelet/pki/client.pem";
const LIFE: u64 = 2 * Moment::TICKS_PER_SECOND;
/// That life, and the ten seconds until systemd starts it again.
const ROUND: u64 = 12 * Moment::TICKS_PER_SECOND;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kubeadm {
    #[default]
    Joins,
    RefusesToken,
    Hangs,
    Missing,
    Slow,
}

#[derive(Default)]
pub struct State {
    pub ticks: u64,
    /// When the kubelet was last started, and whether it dies.
    pub kubelet: Option<(u64, bool)>,
    /// Every kubelet dies, whatever its files say.
    pub is_broken: bool,
    /// The running kubelet does not answer.
    pub is_hung: bool,
    pub is_masked: bool,
    pub is_outdated: bool,
    pub has_broken_runtime: bool,
    pub kubeadm: Kubeadm,
    pub cluster: FakeCluster,
    /// In place of 1.34.3.
    pub installed: Option<&'static str>,
    /// What the running kubelet was started with.
    arguments: Vec<String>,
    /// The commands that changed something.
    pub commands: Vec<String>,
    /// kubejoin is killed just before, or after, the command with this number.
    pub killed_at: Option<(usize, bool)>,
}

#[derive(Clone)]
pub struct FakeHost {
    root: PathBuf,
    state: Arc<Mutex<State>>,
}

struct Program(Option<bool>, String);

impl Child for Program {
    fn poll(&mut self) -> io::Result<Option<bool>> {
        Ok(self.0)
    }

    fn output(&self) -> [String; 2] {
        [self.1.clone(), String::new()]
    }
}

impl FakeHost {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), state: Arc::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(&path[1..])
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn start_kubelet(&self) {
        let is_fatal = [DROP_IN, FLAGS_FILE].iter().any(|path| self.read(path).contains(FATAL));
        let kubelet = crate::node::Kubelet::read(&crate::system::Root::new(Some(&self.root)).unwrap());
        let mut state = self.state();
        state.arguments =
            kubelet.iter().flat_map(|kubelet| &kubelet.arguments).map(|flag| flag.text.clone()).collect();
        state.cluster.register();
        state.ticks += 1;
        state.kubelet = Some((state.ticks, is_fatal || state.is_broken));
        (state.is_hung, state.is_outdated) = (false, false);
    }

    /// When the current process started, and whether it still runs.
    fn process(&self) -> Option<(u64, bool)> {
        let state = self.state();
        let (first, dies) = state.kubelet?;
        let age = if dies { (state.ticks - first) % ROUND } else { 0 };
        Some(if dies { (state.ticks - age, age < LIFE) } else { (first, true) })
    }

    fn show(&self) -> String {
        let (invocation, state) = match self.process() {
            Some((started, is_running)) => (started, if is_running { "active" } else { "activating" }),
            None => (0, "inactive"),
        };
        let load = if self.state().is_masked { "masked" } else { "loaded" };
        let is_enabled = self.path("/enabled").exists();
        format!(
            "LoadState={load}\nActiveState={state}\nInvocationID={invocation}\nUnitFileState={}\n",
            if is_enabled { "enabled" } else { "disabled" }
        )
    }

    fn join(&self) -> Program {
        let kubeadm = self.state().kubeadm;
        if [KUBECONFIG, BOOTSTRAP_KUBECONFIG, CA_CERTIFICATE].iter().any(|path| self.path(path).exists()) {
            return Program(Some(false), "error execution phase preflight: files already exist".into());
        }
        self.write(CA_CERTIFICATE, "ca");
        match kubeadm {
            Kubeadm::RefusesToken => {
                return Program(
                    Some(false),
                    "[preflight] ok\nerror: token abcdef.0123456789abcdef is invalid\n".into(),
                );
            }
            Kubeadm::Hangs => return Program(None, "[preflight] Running pre-flight checks\n".into()),
            _ => {}
        }
        self.write(
            KUBECONFIG,
            &kubeconfig(&format!("client-certificate: {CERTIFICATE}, client-key: {CERTIFICATE}")),
        );
        self.write(CERTIFICATE, "certificate");
        self.write(CONFIG_FILE, "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n");
        let flag =
            if self.path(DROP_IN).exists() { "--config-dir=/etc/kubernetes/kubelet.conf.d" } else { "" };
        self.write(FLAGS_FILE, &format!("KUBELET_KUBEADM_ARGS=\"{flag}\"\n"));
        self.start_kubelet();
        Program(Some(true), "[kubelet-start] Starting the kubelet\n".into())
    }

    fn change(&self, command: &[&str]) -> Program {
        match command {
            ["kubeadm", "join", ..] => return self.join(),
            ["kubeadm", "upgrade", "node", ..] => {
                self.write(CONFIG_FILE, "kind: KubeletConfiguration\npodPidsLimit: 999\n")
            }
            ["kubeadm", "reset", "--force", ..] => {
                self.state().kubelet = None;
                [KUBECONFIG, CA_CERTIFICATE, CONFIG_FILE, FLAGS_FILE]
                    .iter()
                    .for_each(|path| _ = fs::remove_file(self.path(path)));
            }
            ["systemctl", "restart", "containerd"]
                if self.state().has_broken_runtime
                    && self.read("/etc/containerd/config.toml").contains(FATAL) =>
            {
                return Program(Some(false), "Job for containerd.service failed.".into());
            }
            ["systemctl", "start", "kubelet"] if self.process().is_some() => {}
            ["systemctl", "start" | "restart", "kubelet"] => self.start_kubelet(),
            ["systemctl", "stop", "kubelet"] => self.state().kubelet = None,
            ["systemctl", "enable", "kubelet"] => self.write("/enabled", ""),
            ["systemctl", "restart", "containerd"] | ["systemctl", "daemon-reload"] => {}
            ["modprobe", "br_netfilter"] => self.write("/proc/sys/net/bridge/bridge-nf-call-iptables", "0"),
            other => unreachable!("{other:?}"),
        }
        Program(Some(true), String::new())
    }
}

impl Host for FakeHost {
    fn now(&self) -> Moment {
        Moment { boot_id: "boot".into(), ticks: self.state().ticks }
    }

    fn sleep(&self, time: Duration) {
        self.state().ticks += (time.as_secs_f64() * Moment::TICKS_PER_SECOND as f64).ceil() as u64;
    }

    fn spawn(&self, command: &[&str]) -> io::Result<Box<dyn Child + '_>> {
        let (printed, kubeadm) = (|text: &str| Program(Some(true), text.to_owned()), self.state().kubeadm);
        Ok(Box::new(match command {
            ["kubeadm", ..] if kubeadm == Kubeadm::Missing => return Err(io::ErrorKind::NotFound.into()),
            ["kubeadm" | "kubelet", "version" | "--version", ..] if kubeadm == Kubeadm::Slow => {
                Program(None, String::new())
            }
            ["kubeadm" | "kubelet", "version" | "--version", ..] => {
                printed(self.state().installed.unwrap_or("v1.34.3"))
            }
            ["running", "--version"] => printed("Kubernetes v1.33.4"),
            ["containerd", "--version"] => printed("containerd x 1.7.24 y"),
            ["systemctl", "show", ..] => printed(&self.show()),
            ["journalctl", .., chosen] => {
                printed(&format!("F0101 1 a.go:1] died in {chosen}\ngoroutine 1:\n"))
            }
            _ => {
                self.state().commands.push(
                    command[..command.len().min(if command[0] == "kubeadm" { 2 } else { 3 })].join(" "),
                );
                let kill = |is_after| {
                    let state = self.state();
                    if state.killed_at == Some((state.commands.len(), is_after)) {
                        drop(state);
                        std::panic::resume_unwind(Box::new("killed"));
                    }
                };
                kill(false);
                let program = self.change(command);
                kill(true);
                program
            }
        }))
    }

    fn started(&self, service: &str) -> Seen<Moment> {
        let running = self.process().filter(|(_, is_running)| *is_running && service == "kubelet");
        Ok(running.map(|(ticks, _)| Moment { ticks, ..self.now() })).into()
    }

    fn replaced_program(&self, _: &str, _: &str) -> Option<String> {
        self.state().is_outdated.then(|| "running".to_owned())
    }

    fn disk_size(&self, _: &str) -> Seen<Quantity> {
        Seen::Present(Quantity(1024.0 * 1024.0 * 1024.0 * 20.0))
    }

    fn api(&self, call: &Call<'_>) -> Result<Answer, ApiError> {
        let mut state = self.state();
        let seconds = state.ticks / Moment::TICKS_PER_SECOND;
        state.cluster.answer(call, seconds)
    }

    fn arguments(&self, _: &str) -> Option<Vec<String>> {
        self.process().map(|_| self.state().arguments.clone())
    }

    fn answers(&self, _: &str) -> bool {
        self.process().is_some_and(|(_, is_running)| is_running) && !self.state().is_hung
    }
}
