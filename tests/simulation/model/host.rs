//! The model's programs and processes, as kubejoin reaches them.

use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime};

use kubejoin::simulation::{
    Answer, ApiError, Call, Child, DiskUsage, FileError, Host, Moment, MountUser, Output, RuntimeAnswer,
    Sandbox, Seen, Usage,
};

use super::containerd::TEST_SANDBOX;
use super::fault::CallKind;
use super::kubeadm::Kubeadm;
use super::systemd::Service;
use super::world::wall_clock;
use super::{Machine, World};

/// More than a clock tick, so that a process starts measurably later than the write before it.
const PROGRAM_START: Duration = Duration::from_millis(15);
const DISK_SIZE: f64 = 20.0 * 1024.0 * 1024.0 * 1024.0;
const RUNNING_KUBELET: &str = "/proc/812/exe";

/// A program that has done all that it will do.
struct Program<'a> {
    machine: &'a Machine,
    /// What it printed. `None` if it hangs.
    result: Option<Result<String, String>>,
}

impl Child for Program<'_> {
    fn poll(&mut self) -> io::Result<Option<bool>> {
        Ok(self.machine.infallible("wait for a program", |_| self.result.as_ref().map(Result::is_ok)))
    }

    fn output(&self) -> Output {
        match self.result.clone() {
            Some(Ok(stdout)) => Output { stdout, ..Output::default() },
            Some(Err(stderr)) => Output { stderr, ..Output::default() },
            None => Output::default(),
        }
    }
}

/// kubeadm takes one phase each time that it is polled, so a fault can strike between any two.
struct RunningKubeadm<'a> {
    machine: &'a Machine,
    kubeadm: Kubeadm,
}

impl Child for RunningKubeadm<'_> {
    fn poll(&mut self) -> io::Result<Option<bool>> {
        if let Some(phase) = self.kubeadm.next_phase() {
            let kind = if self.kubeadm.is_waiting { CallKind::Read } else { CallKind::Write };
            let taken = self.machine.call(kind, format_args!("kubeadm's phase {phase:?}"), |world| {
                self.kubeadm.take_phase(world)
            });
            if let Err(error) = taken {
                self.kubeadm.fail(&error.to_string());
            }
        }
        Ok(self.kubeadm.succeeded)
    }

    fn output(&self) -> Output {
        self.kubeadm.output.clone()
    }
}

fn moment(world: &World, time: Duration) -> Moment {
    let ticks = (time - world.booted).as_millis() as u64 * Moment::TICKS_PER_SECOND / 1000;
    Moment { boot_id: format!("boot-{}", world.boots), ticks }
}

fn is_question(command: &[&str]) -> bool {
    matches!(command, [_, "version" | "--version" | "show", ..] | ["journalctl", ..] | [.., "config", "dump"])
}

/// `None` if the program hangs.
fn run_program(world: &mut World, command: &[&str]) -> Option<Result<String, String>> {
    Some(match command {
        ["kubeadm" | "/usr/bin/kubelet", "version" | "--version", ..] if world.kubeadm.is_mute => {
            return None;
        }
        ["kubeadm", "version", ..] => Ok(format!("{}\n", world.installed)),
        ["kubelet" | "/usr/bin/kubelet", "--version"] => Ok(format!("Kubernetes {}\n", world.installed)),
        [RUNNING_KUBELET, "--version"] => match &world.kubelet.process {
            Some(process) => Ok(format!("Kubernetes {}\n", process.version)),
            None => Err("No such file or directory".into()),
        },
        ["containerd" | "/usr/bin/containerd", "--version"] => {
            Ok("containerd containerd.io 1.7.24 88bf\n".into())
        }
        ["containerd" | "/usr/bin/containerd", "config", "dump"] => world.dump_containerd_config(),
        ["systemctl", arguments @ ..] => world.systemctl(arguments),
        ["journalctl", arguments @ ..] => Ok(world.journalctl(arguments)),
        ["umount", path] => world.files.unmount(path),
        ["modprobe", module] => {
            world.load_module(module);
            Ok(String::new())
        }
        // kubeadm does its work as it is polled.
        ["kubeadm", ..] => return None,
        other => panic!("the model has no program for {other:?}"),
    })
}

impl Host for Machine {
    fn now(&self) -> Moment {
        self.infallible("read the clock", |world| moment(world, world.now()))
    }

    fn time(&self) -> SystemTime {
        self.infallible("read the clock", |world| wall_clock(world.now()))
    }

    fn log(&self, line: &str) {
        self.infallible("write to the journal", |world| world.trace.journal.push(line.to_owned()));
    }

    fn sleep(&self, time: Duration) {
        self.infallible("sleep", |world| world.pass(time));
    }

    fn spawn(&self, command: &[&str]) -> io::Result<Box<dyn Child + '_>> {
        if command[0] == "kubeadm" && self.world().kubeadm.is_missing {
            return Err(ErrorKind::NotFound.into());
        }
        let kind = if is_question(command) { CallKind::Read } else { CallKind::Write };
        let result = self.call(kind, format_args!("{}", command.join(" ")), |world| {
            world.pass(PROGRAM_START);
            if kind == CallKind::Write {
                let words: Vec<&str> =
                    command.iter().copied().take_while(|word| !word.starts_with('-')).collect();
                world.trace.commands.push(words.join(" "));
                world.trace.changes.push(words.join(" "));
            }
            run_program(world, command)
        });
        Ok(match result {
            Ok(_) if command[0] == "kubeadm" && kind == CallKind::Write => {
                Box::new(RunningKubeadm { machine: self, kubeadm: Kubeadm::start(command, &self.world()) })
            }
            Ok(result) => Box::new(Program { machine: self, result }),
            Err(error) => Box::new(Program { machine: self, result: Some(Err(error.to_string())) }),
        })
    }

    fn started(&self, service: &str) -> Seen<Moment> {
        let started = self.call(CallKind::Read, format_args!("find the process of {service}"), |world| {
            let process = world.unit(Service::named(service)?).process.as_ref()?;
            Some(moment(world, process.started))
        });
        started.map_err(FileError::to("list", "/proc")).into()
    }

    fn replaced_program(&self, service: &str, _: &str) -> Option<String> {
        self.infallible("look at a running program", |world| {
            (service == "kubelet" && world.is_kubelet_outdated()).then(|| RUNNING_KUBELET.to_owned())
        })
    }

    fn disk_usage(&self, folder: &str) -> Seen<DiskUsage> {
        let half_full = Usage { capacity: DISK_SIZE, available: DISK_SIZE / 2.0 };
        let usage = DiskUsage { bytes: half_full, inodes: half_full };
        let usage = self.call(CallKind::Read, format_args!("measure {folder}"), |_| Some(usage));
        usage.map_err(FileError::to("measure", folder)).into()
    }

    fn mount_user(&self, mounts: &[String]) -> Option<MountUser> {
        self.infallible("look for open files", |world| {
            let mut asked = world.files.mounts.iter().filter(|mount| mounts.contains(&mount.path));
            asked.find_map(|mount| Some(MountUser { mount: mount.path.clone(), process: mount.user?.into() }))
        })
    }

    fn ask_runtime(&self, _: &str) -> io::Result<RuntimeAnswer> {
        self.call(CallKind::Read, format_args!("ask the runtime"), |world| world.runtime_answer())?
    }

    fn run_test_sandbox(&self, _: &str, cgroup_parent: &str) -> io::Result<()> {
        self.call(CallKind::Write, format_args!("run a sandbox"), |world| world.run_sandbox(cgroup_parent))?
    }

    fn pull_image(&self, _: &str, image: &str) -> io::Result<()> {
        self.call(CallKind::Write, format_args!("pull {image}"), |world| world.pull(image))?
    }

    /// One stands for all.
    fn sandboxes(&self, _: &str) -> io::Result<Vec<Sandbox>> {
        self.call(CallKind::Read, format_args!("list the sandboxes"), |world| {
            world.containerd.process.as_ref().ok_or(ErrorKind::ConnectionRefused)?;
            let sandbox =
                |_| Sandbox { id: "1".into(), name: "default/web".into(), is_running: true, created: 0 };
            Ok(world.pod_settings.iter().map(sandbox).collect())
        })?
    }

    fn remove_sandbox(&self, _: &str, id: &str) -> io::Result<()> {
        self.call(CallKind::Write, format_args!("remove the sandbox {id}"), |world| {
            if id == TEST_SANDBOX {
                world.images.has_test_sandbox = false;
                return;
            }
            world.pod_settings = None;
            world.trace.changes.push("remove containers".into());
        })
    }

    fn answers(&self, url: &str) -> bool {
        self.call(CallKind::Read, format_args!("GET {url}"), |world| world.kubelet_answers(url))
            .unwrap_or(false)
    }

    fn api(&self, call: &Call<'_>) -> Result<Answer, ApiError> {
        let kind = if call.method == "GET" { CallKind::Read } else { CallKind::Write };
        self.call(kind, format_args!("{} {}", call.method, call.path), |world| world.serve(call))
            .unwrap_or_else(|_| Err(ApiError::Unreachable("Connection reset by peer".into())))
    }

    fn arguments(&self, service: &str) -> Option<Vec<String>> {
        self.infallible("read a command line", |world| {
            Some(world.unit(Service::named(service)?).process.as_ref()?.arguments.clone())
        })
    }
}
