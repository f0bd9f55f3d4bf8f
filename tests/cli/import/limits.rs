//! A small unit that expands to gigabytes is refused, by import and on a node.

use std::process::Command;

use crate::node::Node;
use crate::support::{PROGRAM, Run};

const UNIT: &str = "/etc/systemd/system/kubelet.service.d/90-site.conf";
const ENVIRONMENT: &str = "/etc/default/site";
const MEMORY_IN_KIB: usize = 128 << 10;

fn run_in_little_memory(arguments: &[&str]) -> Run {
    let script = format!("ulimit -v {MEMORY_IN_KIB}; exec \"$@\"");
    let output = Command::new("sh").args(["-c", &script, "sh", PROGRAM]).args(arguments).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().expect("killed by a signal"), stdout, stderr }
}

#[test]
fn a_command_that_expands_too_far_is_refused_in_little_memory() {
    let variable = format!("A={}", "--v=2,".repeat(10_000));
    let inline = format!("Environment={variable}");
    let from_file = format!("EnvironmentFile={ENVIRONMENT}");
    let units = [
        (&inline, format!("/usr/bin/kubelet{}", " $A".repeat(50_000))),
        (&from_file, format!("/usr/bin/kubelet {}", "${A}".repeat(50_000))),
        (&from_file, format!("/bin/sh -c 'kubelet{}'", " $$A".repeat(50_000))),
    ];
    for (environment, command) in units {
        let node = Node::joined("1.34.3");
        node.write(UNIT, &format!("[Service]\n{environment}\nExecStart=\nExecStart={command}\n"));
        node.write(ENVIRONMENT, &variable);
        node.write("/request.yaml", "kubernetes_version: 1.34.3\nkubelet_extra_config: {maxPods: 70}");
        let [unit, file, request] =
            [UNIT, ENVIRONMENT, "/request.yaml"].map(|path| node.path(path).display().to_string());
        let before = node.tree();
        for arguments in [
            &["import", &unit, &file][..],
            &["apply", "--output", "text", "--root", node.root(), &request],
            &["status", "--output", "text", "--root", node.root()],
        ] {
            let run =
                run_in_little_memory(arguments).mentions("error[limit-exceeded]").mentions("90-site.conf:4");
            assert_ne!(run.status, 0);
        }
        assert!(node.tree() == before);
    }
}

#[test]
fn an_environment_file_that_is_named_over_and_over_is_refused() {
    let node = Node::joined("1.34.3");
    node.write(UNIT, &format!("[Service]\n{}", format!("EnvironmentFile={ENVIRONMENT}\n").repeat(10_000)));
    node.write(ENVIRONMENT, &"# padding\n".repeat(50_000));
    run_in_little_memory(&["status", "--output", "text", "--root", node.root()])
        .mentions("error[limit-exceeded]");
}
