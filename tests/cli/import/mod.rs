//! Each source in examples/import gives the request beside it, and that request renders.

mod cluster_api;
mod command_lines;
mod dumps;
mod groups;
mod hiera;
mod kops;
mod kubespray;
mod limits;
mod meaning;
mod other_tools;
mod output;
mod registries;
mod secrets;
mod several_files;
mod stock_nodes;

use std::fs;
use std::path::Path;

use crate::support::{Run, SECRET, request, run, yaml};

/// Imports the texts as files named 1, 2 and so on.
fn import(arguments: &[&str], texts: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let write = |(text, number): (&&str, usize)| {
        let path = folder.path().join(number.to_string());
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let paths: Vec<String> = texts.iter().zip(1..).map(write).collect();
    run(&[&["import"], arguments, &paths.iter().map(String::as_str).collect::<Vec<_>>()].concat(), "")
}

impl Run {
    /// Asserts the whole request, given as the inside of a YAML flow map.
    #[track_caller]
    fn gives(self, options: &str) -> Self {
        let options =
            options.replace("CONFIG", "kubelet_extra_config").replace("FLAGS", "kubelet_extra_arguments");
        assert_eq!(self.status, 0, "{}", self.stderr);
        assert_eq!(yaml(&self.stdout), yaml(&format!("{{{options}}}")), "{}", self.stderr);
        self
    }

    #[track_caller]
    fn refused(self) -> Self {
        assert_eq!((self.status, self.stdout.as_str()), (1, ""), "{}", self.stderr);
        self
    }

    #[track_caller]
    fn never_mentions(self, words: &str) -> Self {
        assert!(!self.stderr.contains(words), "{words:?} is in {}", self.stderr);
        self
    }

    /// Asserts that `check` takes the request, without a warning.
    #[track_caller]
    fn passes_check(self) -> Self {
        let response = run(&["check", "--output", "json"], &self.stdout).response().accepted();
        assert_eq!(response.codes("warning"), [""; 0], "{}", response["findings"]);
        self
    }

    #[track_caller]
    fn mentions(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no {words:?} in {}", self.stderr);
        self
    }
}

#[test]
fn each_example_imports_and_renders() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/import");
    let sources: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let files =
            fs::read_dir(&source).unwrap().map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
        let (expected, mut inputs): (Vec<_>, Vec<_>) =
            files.partition(|path| path.ends_with("/request.yaml"));
        inputs.sort();
        let imported = run(&[vec!["import"], inputs.iter().map(String::as_str).collect()].concat(), "");
        assert_eq!(imported.stdout, fs::read_to_string(&expected[0]).unwrap(), "{}", imported.stderr);
        assert!(!(imported.stdout + &imported.stderr).contains(SECRET));
        run(&["render", "-", &expected[0]], request("1.29", "").to_string()).response().accepted();
    }
}

#[test]
fn the_files_of_configure_host_become_that_option() {
    let asked = request("1.29", "configure_host: true, CONFIG: {cgroupRoot: /pods}");
    let imported = run(&["import"], run(&["render"], asked.to_string()).stdout);
    assert_eq!(imported.status, 0, "{}", imported.stderr);
    for option in ["configure_host", "kubelet_extra_config"] {
        assert_eq!(yaml(&imported.stdout)[option], asked[option]);
    }
}

#[test]
fn a_refusal_says_what_the_file_holds_instead() {
    import(&[], &["# later\n"]).refused().mentions("It is empty");
    import(&[], &["kind: Pod\n---\nkind: CONFIGMAP"]).refused().mentions("in its CONFIGMAP or Pod");
}

#[test]
fn whatever_is_left_out_is_listed() {
    let cases = [
        ("kind: JoinConfiguration\ncontrolPlane: {}", "controlPlane"),
        ("KUBELET_EXTRA_ARGS=\"--v=2 stray --kubeconfig=/a\"", "stray"),
        ("KUBELET_OPTS=--v=2\rHTTP_PROXY=a", "HTTP_PROXY"),
        (
            "kubernetes::node_name: \"%{facts.hostname}\"\nkubernetes::cni_provider: a",
            "kubernetes::node_name",
        ),
        ("kind: Cluster\nspec: {kubelet: {mystery: 1}}", "spec.kubelet.mystery"),
        ("kubelet_max_pods: 5\nkubelet_mystery: 1", "kubelet_mystery"),
    ];
    for (input, words) in cases {
        let imported = run(&["import"], input);
        assert!(imported.status == 0 && imported.stderr.contains(words), "{}", imported.stderr);
    }
}

#[test]
fn a_flag_stays_a_flag_where_its_field_would_mean_something_else() {
    let imported = run(
        &["import"],
        "KUBELET_EXTRA_ARGS=--streaming-connection-idle-timeout=0 --eviction-hard= --read-only-port=0",
    );
    let expected = "{kubelet_extra_arguments: {streaming-connection-idle-timeout: '0', eviction-hard: ''}, kubelet_extra_config: {readOnlyPort: 0}}";
    assert_eq!(yaml(&imported.stdout), yaml(expected));
}
