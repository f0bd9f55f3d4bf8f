//! Mirrors, CAs, passwords and the proxy, from each tool that has them.

use serde_json::json;

use super::import;
use crate::node::CERTIFICATE;

const ON: &str = "configure_runtime: true";
const WITH_SECRETS: &[&str] = &["--with-token"];
const LOGIN: &str = "registry_auth: {a.example: {username: me, password: hunter2}}";

fn config_with(files: &[(&str, &str)]) -> String {
    let files: Vec<_> =
        files.iter().map(|(path, content)| json!({"path": path, "content": content})).collect();
    json!({"kind": "KubeadmConfig", "spec": {"files": files}}).to_string()
}

#[test]
fn kubesprays_mirrors_keep_their_order_and_their_paths() {
    let variables = "kube_version: 1.34.3
containerd_registries_mirrors:
  - prefix: docker.io
    mirrors:
      - {host: 'https://z.example/v2/hub', override_path: true, capabilities: [pull, resolve]}
      - {host: 'http://b.example:5000', skip_verify: true}
      - {host: 'https://c.example/api/docker'}
      - {host: 'https://registry-1.docker.io'}
";
    let urls = "'https://z.example/v2/hub', 'http://b.example:5000', 'https://c.example/api/docker/v2'";
    import(&[], &[variables])
        .gives(&format!("kubernetes_version: 1.34.3, {ON}, registry_mirrors: {{docker.io: [{urls}]}}"))
        .never_mentions("skip_verify");
    import(&[], &["containerd_registries: {docker.io: 'https://a.example'}"])
        .gives(&format!("{ON}, registry_mirrors: {{docker.io: ['https://a.example']}}"));
}

#[test]
fn what_a_request_cannot_say_of_a_mirror_is_named() {
    let variables = "containerd_registries_mirrors:
  - prefix: quay.io
    mirrors:
      - {host: 'https://a.example', skip_verify: true, ca: [/etc/a.crt], client: [[a, b]], header: {X-Key: hunter2}}
      - {host: 'https://b.example/own', override_path: true}
      - {host: '{{ mirror }}'}
";
    let run = import(&[], &[variables])
        .gives(&format!("{ON}, registry_mirrors: {{quay.io: ['https://a.example']}}"));
    let named =
        ["skip_verify for a.example", "ca for a.example", "client for", "X-Key", "without v2", "template"];
    named.iter().fold(run, |run, words| run.mentions(words)).never_mentions("hunter2");
}

#[test]
fn a_server_in_place_of_the_registry_ends_the_fallback() {
    let closed =
        "containerd_registries_mirrors:\n- {prefix: quay.io, server: 'https://a.example', mirrors: []}\n";
    let mirror = "quay.io: ['https://a.example']";
    import(&[], &[closed]).gives(&format!("{ON}, registry_fallback: false, registry_mirrors: {{{mirror}}}"));
    import(&[], &[&format!("{closed}- {{prefix: ghcr.io, mirrors: [{{host: 'https://b.example'}}]}}")])
        .gives(&format!("{ON}, registry_mirrors: {{{mirror}, ghcr.io: ['https://b.example']}}"))
        .mentions("asks quay.io itself");
}

#[test]
fn only_the_variables_of_kubesprays_runtime_count() {
    let variables = "docker_registry_mirrors: ['https://a.example']
crio_registries: [{prefix: quay.io, location: quay.io, mirrors: [{location: b.example/quay}]}]";
    import(&[], &[variables, "container_manager: crio"])
        .gives(&format!(
            "{ON}, container_runtime: crio, registry_mirrors: {{quay.io: ['https://b.example/v2/quay']}}"
        ))
        .mentions("container_manager is docker");
    import(&[], &[variables, "container_manager: docker"]).gives(&format!(
        "{ON}, container_runtime: docker, registry_mirrors: {{docker.io: ['https://a.example']}}"
    ));
}

#[test]
fn a_password_is_kept_only_on_request() {
    let proxy = "runtime_proxy: {https: 'http://me:hunter2@p.example'}";
    let rows = [
        ("containerd_registry_auth: [{registry: a.example, username: me, password: hunter2}]", LOGIN),
        ("containerd_registry_auth: [{registry: a.example, auth: bWU6aHVudGVyMg==}]", LOGIN),
        (
            "kubernetes::containerd_plugins_registry: {a.example: {auth: {username: me, password: hunter2}}}",
            LOGIN,
        ),
        ("https_proxy: 'http://me:hunter2@p.example'", proxy),
    ];
    for (input, option) in rows {
        import(&[], &[input]).gives("").mentions("--with-token").never_mentions("hunter2");
        import(WITH_SECRETS, &[input]).gives(&format!("{ON}, {option}")).never_mentions("hunter2");
    }
}

#[test]
fn each_tools_proxy() {
    let drop_in = "[Service]\nEnvironment=\"HTTP_PROXY=http://p.example:3128\" https_proxy=http://p.example:3128\n\
        Environment=NO_PROXY=a.example,10.0.0.0/8\n";
    let hiera = "kubernetes::http_proxy: http://p.example:3128\nkubernetes::https_proxy: http://p.example:3128\n\
        kubernetes::no_proxy: a.example,10.0.0.0/8\n";
    let inputs = [
        hiera.replace("kubernetes::", "").replace("no_proxy", "additional_no_proxy"),
        format!("{hiera}kubernetes::container_runtime_use_proxy: true\n"),
        "{kind: Cluster, spec: {egressProxy: {httpProxy: {host: p.example, port: 3128}, excludes: 'a.example,10.0.0.0/8'}}}".into(),
        config_with(&[("/etc/systemd/system/containerd.service.d/http-proxy.conf", drop_in)]),
    ];
    let proxy =
        "http: 'http://p.example:3128', https: 'http://p.example:3128', no_proxy: 'a.example,10.0.0.0/8'";
    for input in inputs {
        import(&[], &[&input]).gives(&format!("{ON}, runtime_proxy: {{{proxy}}}"));
    }
    import(&[], &[hiera]).gives("").mentions("kubernetes::https_proxy");
}

#[test]
fn each_tools_plain_mirror() {
    let inputs = [
        "kubernetes::containerd_plugins_registry: {docker.io: {mirrors: {endpoint: 'https://a.example'}}}"
            .into(),
        "{kind: Cluster, spec: {containerd: {registryMirrors: {docker.io: ['https://a.example']}}}}".into(),
        "{kind: Cluster, spec: {docker: {registryMirrors: ['https://a.example']}}}".into(),
        config_with(&[("/etc/docker/daemon.json", r#"{"registry-mirrors": ["https://a.example/"]}"#)]),
        config_with(&[(
            "/etc/containerd/conf.d/a.toml",
            "[plugins.cri.registry.mirrors.'docker.io']\nendpoint = ['https://a.example']",
        )]),
    ];
    for input in inputs {
        import(&[], &[&input])
            .gives(&format!("{ON}, registry_mirrors: {{docker.io: ['https://a.example']}}"));
    }
}

#[test]
fn cluster_apis_hosts_files_bring_their_cas_and_passwords() {
    let hosts = "server = 'https://registry.k8s.io'\n[host.'https://z.example']\n\
        [host.'https://a.example']\nca = 'ca.crt'\nheader.authorization = 'Basic bWU6aHVudGVyMg=='\n";
    let config = config_with(&[
        ("/etc/containerd/certs.d/registry.k8s.io/hosts.toml", hosts),
        ("/etc/containerd/certs.d/registry.k8s.io/ca.crt", CERTIFICATE),
        ("/etc/containerd/certs.d/own.example/ca.crt", CERTIFICATE),
        ("/etc/containerd/certs.d/broken.example/hosts.toml", "[host"),
    ]);
    let mirrors = "registry_mirrors: {registry.k8s.io: ['https://z.example', 'https://a.example']}";
    let cas = format!("registry_ca_certs: {{a.example: {CERTIFICATE:?}, own.example: {CERTIFICATE:?}}}");
    let run = import(&["--with-token", "--kubernetes-version", "1.34"], &[&config])
        .gives(&format!("kubernetes_version: '1.34', {ON}, {mirrors}, {cas}, {LOGIN}"))
        .mentions("not valid TOML")
        .never_mentions("ca.crt");
    let check = crate::support::run(&["check", "--any-node", "-o", "json"], &run.stdout);
    check.response().accepted();
}
