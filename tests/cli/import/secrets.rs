//! Tokens and secret kubelet settings, which are printed only with `--with-token`.

use super::import;
use crate::support::{SECRET, TOKEN, run, yaml};

const PASSWORD: &str = "hunter2hunter2";

#[test]
fn the_token_is_kept_only_when_asked_for() {
    let imported =
        run(&["import", "--with-token", "--output", "json", "examples/import/kubeadm/join.yaml"], "");
    assert_eq!(yaml(&imported.stdout)["token"], TOKEN);
}

#[test]
fn a_token_among_flags_is_not_printed() {
    let imported = import(&[], &[&format!("--token {TOKEN}")]).gives("").mentions("it holds the token");
    assert!(!imported.stderr.contains(SECRET));
}

#[test]
fn a_secret_setting_is_left_out_whichever_way_it_is_given() {
    let sources = [
        ("maxPods: 70\nstaticPodURLHeader: {Authorization: [Bearer X]}", "staticPodURLHeader"),
        ("maxPods: 70\nstaticPodURL: https://me:X@pods.example/a", "staticPodURL"),
        ("kubeletconfig: {maxPods: 70, staticPodURL: 'https://pods.example/?token=X'}", "staticPodURL"),
        ("--max-pods=70 --manifest-url-header=Authorization:X", "staticPodURLHeader"),
        ("kubelet_custom_flags: [--max-pods=70, '--manifest-url=https://me:X@pods.example']", "staticPodURL"),
        (
            "kubernetes::kubelet_extra_config: {maxPods: 70, staticPodURLHeader: {Key: [X]}}",
            "staticPodURLHeader",
        ),
        (
            "kubernetes::kubelet_extra_config: {maxPods: 70}\nkubernetes::join_discovery_file: https://me:X@a.example",
            "discovery_file",
        ),
    ];
    for (source, name) in sources {
        let source = source.replace('X', PASSWORD);
        import(&[], &[&source])
            .gives("CONFIG: {maxPods: 70}")
            .mentions(&format!("note[not-imported]: {name} is left out"))
            .mentions("--with-token")
            .never_mentions(PASSWORD);
        let kept = import(&["--with-token"], &[&source]).never_mentions(PASSWORD);
        assert!(kept.stdout.contains(PASSWORD), "{}", kept.stdout);
    }
}

#[test]
fn the_rest_of_a_header_that_was_not_quoted_is_not_shown() {
    import(&[], &[&format!("--manifest-url-header=Authorization: Bearer {PASSWORD} --max-pods=70")])
        .gives("CONFIG: {maxPods: 70}")
        .never_mentions(PASSWORD);
}

#[test]
fn a_url_without_credentials_is_no_secret() {
    import(&[], &["staticPodURL: https://pods.example/a"])
        .gives("CONFIG: {staticPodURL: 'https://pods.example/a'}");
}
