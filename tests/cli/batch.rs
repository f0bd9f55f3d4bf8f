//! `render --batch`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{PROGRAM, render, request, run};

#[test]
fn answers_each_line_in_order_and_goes_on_after_a_bad_one() {
    let line = |index: usize| match index {
        70 => "{broken\n".to_owned(),
        140 => format!("{}\n", "x".repeat(3 << 20)),
        _ => format!("{{\"kubernetes_version\": \"1.34\", \"node_name\": \"node-{index}\"}}\r\n\n"),
    };
    let answered =
        run(&["render", "--batch", "examples/json/swap.json"], (0..300).map(line).collect::<String>());
    assert_eq!((answered.status, answered.stderr.as_str(), answered.stdout.lines().count()), (1, "", 300));
    for (index, response) in answered.stdout.lines().enumerate() {
        let expected = match index {
            70 => "invalid-syntax".to_owned(),
            140 => "limit-exceeded".to_owned(),
            _ => format!("node-{index}\\\""),
        };
        assert!(response.contains(&expected), "{index}: {response}");
    }
}

#[test]
fn a_line_gets_the_same_response_as_alone() {
    let request = request("1.29", "node_name: Worker, CONFIG: {maxPods: 5}");
    let answered = run(&["render", "--batch"], request.to_string());
    assert_eq!(
        (answered.status, serde_json::from_str::<Value>(&answered.stdout).unwrap()),
        (0, render(&request).0)
    );
}

#[test]
fn answers_before_the_input_ends_and_stops_quietly_on_a_closed_pipe() {
    let mut command = Command::new(PROGRAM);
    let mut child = command
        .args(["render", "--batch"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, line) = (child.stdin.take().unwrap(), format!("{}\n", request("1.34", "")));
    input.write_all(line.as_bytes()).unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.starts_with("{\"ok\":true"));
    while input.write_all(line.as_bytes()).is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
