//! What the kubelet's unit may provide by itself stops nothing.

use super::case::{Case, bare, joined};
use super::{ENFORCED_SLICE, MAX_PODS, PROTECT, SITE_UNIT};
use crate::stock::{DEFAULTS, FORWARDING};

const SCRIPT: &str = "/usr/local/bin/prepare-node";
const KEY_PAIR: &str = "CONFIG: {tlsCertFile: /etc/a.crt, tlsPrivateKeyFile: /etc/a.key}";
const SWAPS: &str = "Filename Type\n/swap file\n";
const PROVIDERS: &str = "{kind: CredentialProviderConfig, apiVersion: kubelet.config.k8s.io/v1, providers: [{name: ecr, \
    apiVersion: credentialprovider.kubelet.k8s.io/v1, matchImages: [a.example], defaultCacheDuration: 1m}]}";

fn runs(command: &str, case: Case) -> Case {
    case.file(SITE_UNIT, format!("[Service]\nExecStartPre={command}\n"))
}

fn noted(note: &'static str, options: &str, case: Case) -> Case {
    case.converge(&[], options).quiet().finds(note, &["ExecStartPre", SITE_UNIT])
}

fn swapping(name: &str) -> Case {
    bare(name).file("/proc/swaps", SWAPS)
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        noted("note missing-cgroup", ENFORCED_SLICE, runs("-/bin/mkdir -p /sys/fs/cgroup/cpuset/daemons.slice", bare("a cgroup"))),
        noted("note missing-cgroup", ENFORCED_SLICE, runs("/bin/sh -c 'a; b'", joined("a shell may do anything"))),
        noted("note missing-cgroup", ENFORCED_SLICE, runs("/bin/sleep 1 ; /bin/a", bare("so may a second command"))),
        noted("note swap-enabled", "", runs("/sbin/swapoff -a", swapping("swap"))),
        noted("note swap-enabled", "", runs("swapoff -a", bare("swap at boot").file("/etc/fstab", "/swap none swap sw 0 0\n"))),
        noted("note sysctl", PROTECT, runs("/sbin/sysctl -p /etc/kubelet.sysctl", bare("the kubelet's sysctls"))),
        noted("note missing-file", KEY_PAIR, runs(SCRIPT, bare("a key pair"))),
        noted("note missing-file", "CONFIG: {resolvConf: /run/pods.conf}", runs("/bin/cp /etc/resolv.conf /run/pods.conf", bare("the resolver's file"))),
        noted("note missing-file", "", runs("/bin/mkdir -p %t/kubelet.d", bare("a folder of drop-ins").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--config-dir=/run/kubelet.d\n"))),
        noted("note invalid-node-file", "", runs(SCRIPT, bare("a credential provider").file("/etc/providers.yaml", PROVIDERS).file("/opt/providers/README", "")
            .file(DEFAULTS, "KUBELET_EXTRA_ARGS=--image-credential-provider-config=/etc/providers.yaml --image-credential-provider-bin-dir=/opt/providers\n"))),
        runs("swapoff -a", joined("a rollback to a kubelet that refuses swap")).apply("fail_swap_on: false").file("/proc/swaps", SWAPS)
            .rollback().finds("note swap-enabled", &["ExecStartPre"]),

        runs("/bin/mkdir -p /sys/fs/cgroup/other.slice", bare("another cgroup")).apply(ENFORCED_SLICE).finds("warning missing-cgroup", &[]),
        runs("/sbin/modprobe overlay", swapping("an unrelated program")).apply("").finds("error swap-enabled", &[]),
        runs("swapoff -a\nExecStartPre=", swapping("a command that is taken back")).apply("").finds("error swap-enabled", &[]),
        runs("swapoff -a", swapping("kubeadm 1.22 looks at swap first")).version("1.22.4").apply("").finds("error swap-enabled", &[])
            .apply("ignore_preflight_errors: Swap").finds("note swap-enabled", &[]),
        runs(SCRIPT, bare("and any kubeadm at forwarding")).file(FORWARDING, "0\n").apply("").finds("warning sysctl", &["ip_forward"]),
        runs("/bin/a\nEnvironmentFile=/run/a.env", joined("systemd reads an environment file first")).apply(MAX_PODS).finds("warning missing-file", &["/run/a.env"]),
        bare("kubejoin's own drop-in goes with its option").apply(&format!("configure_host: true, {ENFORCED_SLICE}"))
            .apply(ENFORCED_SLICE).finds("warning missing-cgroup", &[]),
    ]
}
