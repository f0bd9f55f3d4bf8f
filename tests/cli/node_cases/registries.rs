//! Mirrors, CAs, passwords and a proxy, in each runtime's files. tests/real has the runtimes pull through them.

use super::case::{Case, bare, joined};
use crate::node::{CERTIFICATE, FLAGS};
use crate::stock::{CONTAINERD, CONTAINERD_CONFIG};

const ON: &str = "configure_runtime: true";
const MIRROR: &str = "registry_mirrors: {registry.k8s.io: ['https://mirror.example']}";
const OF_HUB: &str = "registry_mirrors: {docker.io: ['https://mirror.example']}";
const LOGIN: &str = "registry_auth: {mirror.example: {username: me, password: hunter2}}";
const PROXY: &str = "runtime_proxy: {https: 'http://proxy.example:3128'}";

const HOSTS: &str = "/etc/containerd/certs.d/registry.k8s.io/hosts.toml";
const DEFAULT_HOSTS: &str = "/etc/containerd/certs.d/_default/hosts.toml";
const THEIR_HOSTS: &str = "/etc/containerd/certs.d/quay.io/hosts.toml";
const CA: &str = "/etc/containerd/certs.d/mirror.example/kubejoin-ca.crt";
const UNIT: &str = "/usr/lib/systemd/system/containerd.service";
const PROXY_DROP_IN: &str = "/etc/systemd/system/containerd.service.d/zz-kubejoin-proxy.conf";
const VARIABLES: &str = "/etc/systemd/system/containerd.service.d/zz-kubejoin-proxy.env";
const CRIO: &str = "/etc/crio/crio.conf";
const CRIO_MIRRORS: &str = "/etc/containers/registries.conf.d/50-kubejoin.conf";
const CRIO_AUTH: &str = "/etc/crio/kubejoin-auth.json";
const DAEMON_JSON: &str = "/etc/docker/daemon.json";
const FOREIGN: &str = "error foreign-file";
const UNSUPPORTED: &str = "error unsupported-runtime";

fn with(options: &[&str]) -> String {
    format!("{ON}, {}", options.join(", "))
}

fn ca() -> String {
    format!("registry_ca_certs: {{mirror.example: {CERTIFICATE:?}}}")
}

fn on_containerd(name: &str, version: &str, more: &str) -> Case {
    joined(name).containerd(version, &format!("{CONTAINERD_CONFIG}{more}"))
}

fn on_crio(name: &str) -> Case {
    joined(name)
        .file(FLAGS, "KUBELET_KUBEADM_ARGS=--container-runtime-endpoint=unix:///var/run/crio/crio.sock\n")
        .file(CRIO, "[crio.runtime]\ncgroup_manager = 'systemd'\n")
}

fn on_docker(name: &str, more_keys: &str) -> Case {
    joined(name)
        .file(FLAGS, "KUBELET_KUBEADM_ARGS=--container-runtime-endpoint=unix:///var/run/cri-dockerd.sock\n")
        .file(DAEMON_JSON, format!("{{\"exec-opts\": [\"native.cgroupdriver=systemd\"]{more_keys}}}\n"))
}

pub fn cases() -> Vec<Case> {
    [requests(), containerd(), proxy(), crio(), docker()].into_iter().flatten().collect()
}

#[rustfmt::skip]
fn requests() -> Vec<Case> {
    let refused = |options: &str, words: &'static str| bare(options).apply(&with(&[options])).finds("error invalid-option", &[words]).never_says("hunter2");
    vec![
        bare("it takes configure_runtime").apply(MIRROR).finds("error missing-option", &["registry_mirrors", "configure_runtime"]),
        refused("registry_mirrors: {a.example/b: [c.example]}", "a.example/b"),
        refused("registry_mirrors: {a.example: ['https://me:hunter2@c.example']}", "registry_auth"),
        refused("registry_ca_certs: {a.example: /etc/ca.crt}", "PEM"),
        refused("registry_auth: {a.example: {username: me, pasword: hunter2}}", "password is missing"),
        refused("registry_auth: {a.example: 'me:hunter2'}", "username and password"),
        refused("runtime_proxy: {https: 'ftp://me:hunter2@proxy.example'}", "proxy's URL"),
        refused("runtime_proxy: {https: proxy.example, no_proxy: '10.*'}", "match nothing"),
        bare("two spellings of Docker Hub").apply(&with(&["registry_mirrors: {docker.io: a.example, index.docker.io: b.example}"])).finds("error conflict", &["docker.io"]),
        bare("a password for another port").apply(&with(&["registry_mirrors: {docker.io: 'mirror.example:5000'}", LOGIN])).finds("warning no-effect", &["mirror.example:5000"]),
        bare("no fallback and no mirror").apply(&with(&["registry_fallback: false"])).finds("warning no-effect", &["registry_fallback"]),
    ]
}

#[rustfmt::skip]
fn containerd() -> Vec<Case> {
    let mirrored = &with(&[MIRROR]);
    let folder = "[OLD.registry]\nconfig_path = '/etc/containerd/certs.d'\n";
    vec![
        bare("a mirror").apply(mirrored).quiet().has(CONTAINERD, "config_path = \"/etc/containerd/certs.d\"")
            .has(HOSTS, "[host]\n\n[host.\"https://mirror.example\"]\ncapabilities = [\"pull\", \"resolve\"]\n").lacks(HOSTS, "server"),
        joined("only the first mirror restarts containerd").apply(mirrored).responds("restart_required: [containerd]"),
        on_containerd("a folder that it reads already", "1.7.24", folder).apply(mirrored).responds("restart_required: []").has_original_bytes(CONTAINERD),
        on_containerd("or a folder of someone's choice", "1.7.24", "[OLD.registry]\nconfig_path = '/srv/hosts'\n").apply(mirrored).has_no(HOSTS)
            .has("/srv/hosts/registry.k8s.io/hosts.toml", "mirror.example").apply(ON).has_no("/srv/hosts/registry.k8s.io"),
        joined("containerd 2 has another table").containerd("2.1.9", "version = 3\n").apply(&with(&[MIRROR, "allow: needs-drain"])).has(CONTAINERD, "io.containerd.cri.v1.images\".registry]"),
        on_containerd("and takes a list of folders for one name", "2.1.9", "[OLD.registry]\nconfig_path = '/etc/containerd/certs.d:/etc/docker/certs.d'\n")
            .apply(mirrored).lacks(CONTAINERD, "/etc/docker"),
        joined("without the fallback").apply(&with(&[MIRROR, "registry_fallback: false"])).has(HOSTS, "server = \"https://mirror.example\"\n"),
        joined("a project").apply(&with(&["registry_mirrors: {'*': harbor.example/cache}"])).has(DEFAULT_HOSTS, "\"https://harbor.example/v2/cache\"").has(DEFAULT_HOSTS, "override_path = true"),
        on_containerd("* is too new", "1.6.16", "").apply(&with(&["registry_mirrors: {'*': mirror.example}"])).finds(UNSUPPORTED, &["1.6.17"]),
        joined("a CA and a password").apply(&with(&[MIRROR, &ca(), LOGIN])).quiet().has(CA, "BEGIN CERTIFICATE").has(HOSTS, CA).has(CONTAINERD, "password = \"hunter2\""),

        joined("removed again").apply(&with(&[MIRROR, &ca(), LOGIN, PROXY])).apply(ON).has_original_bytes(CONTAINERD)
            .has_no("/etc/containerd/certs.d/registry.k8s.io").has_no(CA).has_no(PROXY_DROP_IN).has_no(VARIABLES),
        joined("also without configure_runtime").apply(mirrored).apply("").has_no(HOSTS).has_original_bytes(CONTAINERD),
        joined("also without the record").apply(mirrored).delete("/var/lib/kubejoin/record.json").apply(ON).has_no(HOSTS).has_original_bytes(CONTAINERD),
        joined("rolled back").apply(&with(&[MIRROR, LOGIN])).rollback().has_no(HOSTS).has_original_bytes(CONTAINERD),
        joined("a removal is rolled back").apply(&with(&[MIRROR, LOGIN])).apply(ON).rollback().has(HOSTS, "mirror.example").has(CONTAINERD, "hunter2"),
        joined("the folder stays for others").apply(mirrored).file(THEIR_HOSTS, "[host]\n").apply(ON).has_no(HOSTS).has(CONTAINERD, "config_path"),
        joined("an edit is drift").apply(mirrored).edit(HOSTS, "mirror.example", "other.example").status().finds("error drift", &[HOSTS]),

        bare("someone else's hosts.toml").file(HOSTS, "[host.\"https://theirs.example\"]\n").apply(mirrored).finds(FOREIGN, &[HOSTS]),
        on_containerd("someone's certificate, which a hosts.toml would hide", "1.7.24", folder).file("/etc/containerd/certs.d/registry.k8s.io/ca.crt", "")
            .apply(mirrored).finds(FOREIGN, &["ca.crt"]),
        on_containerd("someone else's password", "1.7.24", "[OLD.registry.configs.'mirror.example'.auth]\nusername = 'they'\npassword = 'hunter3'\n")
            .apply(&with(&[LOGIN])).finds(FOREIGN, &[CONTAINERD]).never_says("hunter"),
        joined("someone's hosts.toml that nothing reads yet").file(THEIR_HOSTS, "[host]\n").apply(mirrored).finds("error dormant-drop-in", &[THEIR_HOSTS])
            .apply(&with(&[MIRROR, "allow: dormant-drop-in"])).apply(mirrored).quiet().has_original_bytes(THEIR_HOSTS),
        on_containerd("an old mirrors table would stop the CRI plugin", "1.7.24", "[OLD.registry.mirrors.'docker.io']\nendpoint = ['https://old.example']\n")
            .apply(mirrored).finds("error unreadable-node-file", &[CONTAINERD, "Move mirrors into the request"]),
    ]
}

#[rustfmt::skip]
fn proxy() -> Vec<Case> {
    let proxied = &with(&[PROXY]);
    let theirs = "/etc/systemd/system/containerd.service.d/http-proxy.conf";
    let with_unit = |name| joined(name).file(UNIT, "[Service]\nExecStart=/usr/bin/containerd\n");
    vec![
        bare("it leaves the API server out").apply(proxied).has(PROXY_DROP_IN, VARIABLES).has(VARIABLES, "HTTPS_PROXY=http://proxy.example:3128\n")
            .has(VARIABLES, "NO_PROXY=192.0.2.1,.svc,.cluster.local\n").finds("note not-checked", &["subnets"]),
        joined("it takes a restart").apply(proxied).responds("restart_required: [containerd], daemon_reload: true").has_original_bytes(CONTAINERD),
        bare("the request's exceptions come first").apply(&with(&["runtime_proxy: {https: proxy.example, no_proxy: 'a.example, 10.0.0.0/8'}", "CONFIG: {clusterDomain: corp.test}"]))
            .has(VARIABLES, "NO_PROXY=a.example,10.0.0.0/8,192.0.2.1,.svc,.corp.test\n"),
        with_unit("another proxy is named").file(theirs, "[Service]\nEnvironment=HTTPS_PROXY=http://me:hunter2@old.example\n").apply(proxied)
            .finds("warning runtime-change", &["http-proxy.conf", "HTTPS_PROXY"]).never_says("hunter2").has_original_bytes(theirs),
        with_unit("one that would win is refused").file("/etc/systemd/system/containerd.service.d/zzz.conf", "[Service]\nEnvironmentFile=/etc/proxy\n")
            .file("/etc/proxy", "HTTPS_PROXY=http://old.example\n").apply(proxied).finds("error overridden", &["/etc/proxy"]),
    ]
}

#[rustfmt::skip]
fn crio() -> Vec<Case> {
    let mirrored = &with(&[MIRROR]);
    vec![
        on_crio("a mirror takes a reload").apply(mirrored).responds("restart_required: [], reload_required: [crio]")
            .has(CRIO_MIRRORS, "prefix = \"registry.k8s.io\"\nlocation = \"registry.k8s.io\"\n\n[[registry.mirror]]\nlocation = \"mirror.example\"\n")
            .apply(ON).has_no(CRIO_MIRRORS),
        on_crio("plain HTTP, a project and no fallback").apply(&with(&["registry_mirrors: {docker.io: 'http://a.example/hub'}, registry_fallback: false"]))
            .has(CRIO_MIRRORS, "prefix = \"docker.io\"\nlocation = \"a.example/hub\"\ninsecure = true\n").lacks(CRIO_MIRRORS, "registry.mirror"),
        on_crio("a CA takes nothing").apply(&with(&[&ca()])).responds("restart_required: []").has("/etc/containers/certs.d/mirror.example/kubejoin-ca.crt", "BEGIN"),
        on_crio("a password takes a restart").apply(&with(&[LOGIN])).responds("restart_required: [crio]").has(CRIO_AUTH, "bWU6aHVudGVyMg==")
            .has("/etc/crio/crio.conf.d/90-kubejoin-auth.conf", CRIO_AUTH).rollback().has_no(CRIO_AUTH),
        on_crio("its proxy").apply(&with(&[PROXY])).has("/etc/systemd/system/crio.service.d/zz-kubejoin-proxy.env", "HTTPS_PROXY"),
        on_crio("it has no *").apply(&with(&["registry_mirrors: {'*': mirror.example}"])).finds(UNSUPPORTED, &["*"]),
        on_crio("someone else's entry").file("/etc/containers/registries.conf", "[[registry]]\nprefix = 'registry.k8s.io'\nlocation = 'theirs.example'\n")
            .apply(mirrored).finds(FOREIGN, &["registries.conf"]),
        on_crio("someone else's passwords").file("/etc/crio/crio.conf.d/10-site.conf", "[crio.image]\nglobal_auth_file = '/etc/auth.json'\n")
            .apply(&with(&[LOGIN])).finds(FOREIGN, &["10-site.conf"]),
    ]
}

#[rustfmt::skip]
fn docker() -> Vec<Case> {
    vec![
        on_docker("a mirror of Docker Hub takes a reload", "").apply(&with(&[OF_HUB])).responds("restart_required: [], reload_required: [docker]")
            .has(DAEMON_JSON, "https://mirror.example").apply(ON).lacks(DAEMON_JSON, "mirror"),
        on_docker("its CA", "").apply(&with(&[&ca()])).has("/etc/docker/certs.d/mirror.example/kubejoin-ca.crt", "BEGIN"),
        on_docker("no other registry", "").apply(&with(&[MIRROR])).finds(UNSUPPORTED, &["registry.k8s.io"]),
        on_docker("no password", "").apply(&with(&[LOGIN])).finds(UNSUPPORTED, &["registry_auth"]),
        on_docker("always the fallback", "").apply(&with(&[OF_HUB, "registry_fallback: false"])).finds(UNSUPPORTED, &["registry_fallback"]),
        on_docker("someone else's mirrors", r#", "registry-mirrors": ["https://theirs.example"]"#).apply(ON).has_original_bytes(DAEMON_JSON)
            .apply(&with(&[OF_HUB])).finds(FOREIGN, &[DAEMON_JSON]),
        on_docker("its restart stops the pods", "").apply(&with(&[PROXY])).finds("error needs-drain", &["Docker"]),
        on_docker("but not with live-restore", r#", "live-restore": true"#).apply(&with(&[PROXY])).has("/etc/systemd/system/docker.service.d/zz-kubejoin-proxy.env", "HTTPS_PROXY"),
        on_docker("its own proxy would win", r#", "proxies": {"https-proxy": "http://old.example"}"#).apply(&with(&[PROXY])).finds("error overridden", &[DAEMON_JSON]),
    ]
}
