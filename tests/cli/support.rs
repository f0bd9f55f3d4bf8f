//! Runs the program, and reads its answers.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_kubejoin");
pub const SECRET: &str = "0123456789abcdef";
pub const TOKEN: &str = "abcdef.0123456789abcdef";

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    let mut command = Command::new(PROGRAM);
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    // The program may stop reading, as it does past a limit.
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().expect("killed by a signal"), stdout, stderr }
}

impl Run {
    /// The response, once what holds for every response has been asserted.
    #[track_caller]
    pub fn response(&self) -> Response {
        let mut json: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr));
        let response = Response(json.clone());
        assert_eq!(response["ok"], self.status == 0, "{json}");
        assert_eq!(response["ok"], response.codes("error").is_empty(), "{json}");
        assert!(
            self.status == 0 || response["files"] == json!([]) && response["command"].is_null(),
            "{json}"
        );
        for text in response.findings().flat_map(|finding| [&finding["message"], &finding["help"]]) {
            let text = text.as_str().unwrap();
            // An empty list or name in a sentence leaves a space before its full stop.
            assert!(text.ends_with(['.', '?']) && !text.ends_with(" ."), "not a sentence: {text:?}");
        }
        assert!(!self.stdout.contains("did not observe"), "a rule needs a file that was not read: {json}");
        json["files"]
            .as_array_mut()
            .unwrap()
            .retain(|file| file["sensitive"] == false || file["content"].is_null());
        assert!(!format!("{json}{}", self.stderr).contains(SECRET), "the token is exposed: {json}");
        response
    }
}

pub struct Response(pub Value);

impl std::ops::Deref for Response {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Response {
    pub fn findings(&self) -> impl Iterator<Item = &Value> {
        self["findings"].as_array().unwrap().iter()
    }

    pub fn codes(&self, severity: &str) -> Vec<&str> {
        self.findings()
            .filter(|finding| finding["severity"] == severity)
            .map(|finding| finding["code"].as_str().unwrap())
            .collect()
    }

    #[track_caller]
    pub fn accepted(self) -> Self {
        assert_eq!(self["ok"], true, "{}", self["findings"]);
        self
    }

    /// Asserts a finding, written `severity code`, whose path, message or help has `words`.
    #[track_caller]
    pub fn assert_finding(&self, expected: &str, words: &str) {
        let (severity, code) = expected.split_once(' ').unwrap();
        let says = |finding: &Value| {
            ["path", "message", "help"].iter().any(|part| finding[part].as_str().unwrap().contains(words))
        };
        let found = self
            .findings()
            .any(|finding| finding["severity"] == severity && finding["code"] == code && says(finding));
        assert!(found, "no {expected} with {words:?} in {:#}", self["findings"]);
    }

    /// A file's content as data, or null if there is no such file.
    pub fn file(&self, role: &str) -> Value {
        let file = self["files"].as_array().unwrap().iter().find(|file| file["role"] == role);
        file.map_or(Value::Null, |file| yaml(file["content"].as_str().unwrap()))
    }

    /// The join file's flags as `name=value`.
    pub fn flags(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        match &self.file("join_configuration")["nodeRegistration"]["kubeletExtraArgs"] {
            Value::Object(flags) => {
                flags.iter().map(|(name, value)| format!("{name}={}", text(value))).collect()
            }
            Value::Array(flags) => {
                flags.iter().map(|flag| format!("{}={}", text(&flag["name"]), text(&flag["value"]))).collect()
            }
            _ => Vec::new(),
        }
    }
}

pub fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

/// A request that can join, with `options` laid over it: the inside of a YAML flow map.
pub fn request(version: &str, options: &str) -> Value {
    let mut request = json!({
        "kubernetes_version": version,
        "controller_address": "192.0.2.1",
        "token": TOKEN,
        "discovery_token_hash": "ab".repeat(32),
    });
    let options =
        options.replace("CONFIG", "kubelet_extra_config").replace("FLAGS", "kubelet_extra_arguments");
    request.as_object_mut().unwrap().extend(yaml(&format!("{{{options}}}")).as_object().unwrap().clone());
    request
}

#[track_caller]
pub fn render(request: &Value) -> Response {
    run(&["render"], request.to_string()).response()
}
