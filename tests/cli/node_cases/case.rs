//! The form of a row, and how it is run.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::node::{HEADER, Node};
use crate::support::{Response, request, run, yaml};

const VERSION: &str = "1.34.3";

/// A machine and steps, which run in the order written:
///
/// ```text
/// joined("a flag beats the request").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--max-pods=9")
///     .apply("CONFIG: {maxPods: 57}").finds("error overridden", &["maxPods"])
/// ```
///
/// An expectation is about the command before it. A command must succeed, unless an error is expected of it.
pub struct Case {
    name: String,
    machine: fn(&'static str) -> Node,
    steps: Vec<Step>,
    /// The last finding that it expects, or empty.
    pub finding: &'static str,
}

type Step = Box<dyn Fn(&mut State) + Send + Sync>;

struct State {
    node: Node,
    /// The files as they were before the first command.
    original: BTreeMap<PathBuf, Option<Vec<u8>>>,
    response: Option<Response>,
    expects_error: bool,
}

/// The stock machine, before its join.
pub fn bare(name: &str) -> Case {
    Case { name: name.to_owned(), machine: Node::stock, steps: Vec::new(), finding: "" }
}

/// The stock machine, joined without kubejoin.
pub fn joined(name: &str) -> Case {
    Case { machine: Node::stock_joined, ..bare(name) }
}

/// A machine with no files at all.
pub fn empty(name: &str) -> Case {
    Case { machine: Node::bare, ..bare(name) }
}

/// Steps that change the machine.
impl Case {
    /// The version that later requests ask for.
    pub fn version(self, version: &'static str) -> Self {
        self.step(move |state| state.node.version = version)
    }

    /// The same, and dpkg lists it as installed.
    pub fn install(self, version: &'static str) -> Self {
        self.step(move |state| state.node.install(version))
    }

    /// `content` is text, or `b"..."` for bytes that are not UTF-8.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let (path, content) = (path.to_owned(), content.as_ref().to_vec());
        self.step(move |state| state.node.write_bytes(&path, &content))
    }

    /// A KubeletConfiguration, with `fields` from its third line on.
    pub fn config(self, path: &str, fields: &str) -> Self {
        self.file(path, format!("{HEADER}{fields}"))
    }

    pub fn edit(self, path: &'static str, from: &'static str, to: &'static str) -> Self {
        self.has(path, from)
            .step(move |state| state.node.write(path, &state.node.read(path).replace(from, to)))
    }

    pub fn program(self, path: &'static str) -> Self {
        self.file(path, "#!/bin/sh\n").step(move |state| {
            std::fs::set_permissions(state.node.path(path), PermissionsExt::from_mode(0o755)).unwrap()
        })
    }

    pub fn link(self, path: &'static str, target: &'static str) -> Self {
        self.file(path, "").delete(path).step(move |state| symlink(target, state.node.path(path)).unwrap())
    }

    /// Takes away what only a running machine has.
    pub fn image(self) -> Self {
        self.step(|state| {
            ["/proc", "/sys"].iter().for_each(|path| std::fs::remove_dir_all(state.node.path(path)).unwrap())
        })
    }

    pub fn delete(self, path: &'static str) -> Self {
        self.step(move |state| state.node.delete(path))
    }
}

/// Commands.
impl Case {
    /// `options` are as for [`crate::support::request`].
    pub fn apply(self, options: &str) -> Self {
        let options = options.to_owned();
        self.command(move |node| node.apply(&options))
    }

    /// `converge --root`, with `flags` after it.
    pub fn converge(self, flags: &'static [&'static str], options: &str) -> Self {
        let options = options.to_owned();
        self.command(move |node| {
            let arguments = [&["converge", "--root", node.root(), "-o", "json"], flags].concat();
            let before = node.tree();
            let response = run(&arguments, request(node.version, &options).to_string()).response();
            assert!(response["ok"] == true || node.tree() == before, "a refusal wrote");
            response
        })
    }

    /// `status --root`, over the last request.
    pub fn status(self) -> Self {
        self.command(|node| run(&["status", "--root", node.root(), "-o", "json"], "").response())
    }

    pub fn rollback(self) -> Self {
        self.command(Node::rollback)
    }

    /// The Ansible module's `facts`.
    pub fn facts(self) -> Self {
        self.command(|node| node.module("_kubejoin_command: facts"))
    }
}

/// Expectations.
impl Case {
    /// A finding, written `severity code`, whose path, message and help have all of `words` between them.
    pub fn finds(self, finding: &'static str, words: &[&'static str]) -> Self {
        let words = words.to_vec();
        self.finds_where(finding, format!("with {words:?}"), move |found| {
            let text = ["path", "message", "help"].map(|part| found[part].as_str().unwrap()).join("\n");
            words.iter().all(|word| text.contains(word))
        })
    }

    /// A finding whose message has `word` and names the file, and whose `source` is that line.
    pub fn finds_at(self, finding: &'static str, word: &'static str, file: &'static str, line: u32) -> Self {
        self.finds_where(finding, format!("with {word:?} at {file}:{line}"), move |found| {
            let message = found["message"].as_str().unwrap();
            message.contains(word)
                && message.contains(file)
                && found["source"] == json!({"file": file, "line": line})
        })
    }

    /// No warning.
    pub fn quiet(self) -> Self {
        self.step(|state| {
            assert!(state.response().codes("warning").is_empty(), "{:#}", state.response()["findings"])
        })
    }

    /// No finding has `text`, in its code or anywhere else.
    pub fn never_says(self, text: &'static str) -> Self {
        self.step(move |state| {
            let findings = format!("{:#}", state.response()["findings"]);
            assert!(!findings.contains(text), "{text:?} in {findings}");
        })
    }

    /// Keys of the response, as the inside of a YAML flow map.
    pub fn responds(self, keys: &str) -> Self {
        let keys = yaml(&format!("{{{keys}}}"));
        self.step(move |state| {
            for (key, value) in keys.as_object().unwrap() {
                assert_eq!(state.response().get(key), Some(value), "{key}");
            }
        })
    }

    /// A key of the response has `text` somewhere in its JSON.
    pub fn shows(self, key: &'static str, text: &'static str) -> Self {
        self.step(move |state| {
            let shown = state.response()[key].to_string();
            assert!(shown.contains(text), "{key} lacks {text:?}: {shown}");
        })
    }

    pub fn has_no(self, path: &'static str) -> Self {
        self.step(move |state| assert!(!state.node.path(path).exists(), "{path} exists"))
    }

    pub fn has(self, path: &'static str, text: &'static str) -> Self {
        self.has_one_of(path, &[text])
    }

    pub fn has_one_of(self, path: &'static str, texts: &[&'static str]) -> Self {
        let texts = texts.to_vec();
        self.step(move |state| {
            let content = state.node.read(path);
            assert!(texts.iter().any(|text| content.contains(text)), "{path} lacks {texts:?}:\n{content}");
        })
    }

    /// The file exists, without `text`.
    pub fn lacks(self, path: &'static str, text: &'static str) -> Self {
        self.step(move |state| {
            let content = state.node.read(path);
            assert!(
                state.node.path(path).exists() && !content.contains(text),
                "{path} is missing or has {text:?}:\n{content}"
            );
        })
    }

    /// The file has the bytes that it had before the first command.
    pub fn has_original_bytes(self, path: &'static str) -> Self {
        self.step(move |state| {
            let original = state.original[&state.node.path(path)].as_ref().unwrap();
            assert_eq!(state.node.read(path), String::from_utf8_lossy(original), "{path}");
            assert_eq!(&std::fs::read(state.node.path(path)).unwrap(), original, "{path}");
        })
    }
}

impl Case {
    fn step(mut self, step: impl Fn(&mut State) + Send + Sync + 'static) -> Self {
        self.steps.push(Box::new(step));
        self
    }

    fn command(self, command: impl Fn(&Node) -> Response + Send + Sync + 'static) -> Self {
        self.step(move |state| {
            match state.response {
                Some(_) => state.assert_outcome(),
                None => state.original = state.node.tree(),
            }
            (state.response, state.expects_error) = (Some(command(&state.node)), false);
        })
    }

    fn finds_where(
        self,
        finding: &'static str,
        wanted: String,
        fits: impl Fn(&Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        let (severity, code) = finding.split_once(' ').unwrap();
        Self { finding, ..self }.step(move |state| {
            state.expects_error |= severity == "error";
            let is_it = |found: &Value| found["severity"] == severity && found["code"] == code && fits(found);
            let response = state.response();
            assert!(response.findings().any(is_it), "no {finding} {wanted} in {:#}", response["findings"]);
        })
    }

    fn run(&self) {
        let node = (self.machine)(VERSION);
        let mut state = State { node, original: BTreeMap::new(), response: None, expects_error: false };
        self.steps.iter().for_each(|step| step(&mut state));
        state.assert_outcome();
    }
}

impl State {
    fn response(&self) -> &Response {
        self.response.as_ref().expect("no command has run")
    }

    fn assert_outcome(&self) {
        assert_eq!(self.response()["ok"], !self.expects_error, "{:#}", self.response()["findings"]);
    }
}

/// Runs every row, also after one has failed.
pub fn run_all(cases: &[Case]) {
    let fails = |case: &&Case| {
        catch_unwind(AssertUnwindSafe(|| case.run()))
            .inspect_err(|_| eprintln!("in the case: {}", case.name))
            .is_err()
    };
    let failed: Vec<&str> = cases.iter().filter(fails).map(|case| case.name.as_str()).collect();
    assert!(failed.is_empty(), "{} of {} cases failed: {failed:#?}", failed.len(), cases.len());
}
