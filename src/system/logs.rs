//! Finds the cause of a failure among what a program printed.

use std::time::{Duration, SystemTime};

use super::Host;
use crate::files::Seen;

const LONGEST_CAUSE: usize = 1500;

/// In seconds since 1970, as journalctl takes it.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

pub fn fatal_line(host: &dyn Host, service: &str, invocation: Option<&str>, since: u64) -> Option<String> {
    cause_in(&of_start(host, service, invocation, since)?)
}

/// The log of one start of a service. Where systemd gives starts no ID, its log since `since`.
pub fn of_start(host: &dyn Host, service: &str, invocation: Option<&str>, since: u64) -> Option<String> {
    let chosen = match invocation.filter(|id| !id.is_empty()) {
        Some(id) => vec![format!("_SYSTEMD_INVOCATION_ID={id}")],
        None => vec![format!("--unit={service}"), format!("--since=@{since}")],
    };
    // A usage text or a stack trace can follow the cause.
    let command = ["journalctl", "--output=cat", "--no-pager", "--lines=20000"]
        .into_iter()
        .chain(chosen.iter().map(String::as_str));
    // The journal takes a moment to catch up with a program that has just died.
    host.sleep(Duration::from_millis(300));
    let Seen::Present(log) = host.ask(&command.collect::<Vec<_>>()) else { return None };
    Some(log)
}

/// klog begins a line with its severity and the date, and ends that header with `] `.
fn klog_severity(line: &str) -> Option<char> {
    let has_date = line.get(1..5)?.bytes().all(|byte| byte.is_ascii_digit());
    if has_date { line.chars().next() } else { None }
}

fn is_fatal(line: &str) -> bool {
    const STARTS: [&str; 6] = [
        "panic:",
        "fatal error:",
        "Error:",
        "containerd:",
        "failed to start daemon:",
        "unable to configure the Docker daemon",
    ];
    const WORDS: [&str; 5] = [
        "command failed",
        "Failed to run kubelet",
        "Failed to start ContainerManager",
        "Failed to listen and serve",
        "level=fatal",
    ];
    klog_severity(line) == Some('F')
        || STARTS.iter().any(|start| line.starts_with(start))
        || WORDS.iter().any(|words| line.contains(words))
        || line.contains("failed to load plugin") && line.contains(".cri")
}

/// The last comes first. containerd's line with its whole config can hold passwords.
fn telling_lines(log: &str) -> impl Iterator<Item = &str> {
    let is_noise = |line: &str| {
        line.is_empty()
            || line.starts_with([' ', '\t'])
            || line.starts_with("-- ")
            || line.contains(" cri plugin")
    };
    log.lines().rev().filter(move |line| !is_noise(line))
}

fn without_header(line: &str) -> String {
    let message = match klog_severity(line) {
        Some(_) => line.split_once("] ").map(|(_, message)| message),
        None if line.starts_with("time=") => line.split_once(" msg=").map(|(_, message)| message),
        None => None,
    };
    shortened(message.unwrap_or(line))
}

/// Only a line that is known to be fatal, for a service that still runs.
pub fn fatal_in(log: &str) -> Option<String> {
    telling_lines(log).find(|line| is_fatal(line)).map(without_header)
}

pub fn cause_in(log: &str) -> Option<String> {
    let last_error = || telling_lines(log).find(|line| klog_severity(line) == Some('E'));
    fatal_in(log).or_else(|| last_error().or_else(|| telling_lines(log).next()).map(without_header))
}

/// kubeadm's error with its details, or else its last line.
pub fn kubeadms_reason(printed: &str) -> String {
    let is_noise = |line: &&str| {
        line.is_empty()
            || ["To see the stack trace", "[preflight] If you know", "[WARNING"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let lines: Vec<&str> = printed.lines().map(str::trim).filter(|line| !is_noise(line)).collect();
    let is_error = |line: &&str| line.starts_with("error") || line.starts_with("[ERROR");
    let first = lines.iter().position(is_error).unwrap_or(lines.len().saturating_sub(1));
    if lines.is_empty() {
        "it printed nothing".to_owned()
    } else {
        shortened(lines[first..].join(" ").trim_start_matches("error: "))
    }
}

/// What kubeadm says has not worked, although it went on.
pub fn kubeadms_warnings(printed: &str) -> Vec<String> {
    const MOST: usize = 10;
    const OF_FAILURE: [&str; 4] = ["fail", "could not", "couldn't", "unable to"];
    let mut warnings = Vec::new();
    for line in printed.lines().map(str::trim) {
        let message = match line.split_once("] ") {
            _ if line.starts_with("[WARNING") => line,
            Some((_, message)) if klog_severity(line) == Some('W') => message,
            _ if line.starts_with("[reset] ") => line,
            _ => continue,
        };
        if line.starts_with("[WARNING")
            || OF_FAILURE.iter().any(|words| message.to_lowercase().contains(words))
        {
            warnings.push(shortened(message));
        }
    }
    warnings.truncate(MOST);
    warnings
}

/// It ends at a blank, since half a token would no longer be recognised and hidden.
fn shortened(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(LONGEST_CAUSE)];
    let whole_words =
        if start.len() < text.len() { start.rsplit_once(' ').map_or("", |(words, _)| words) } else { text };
    whole_words.trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fatal_line_wins_over_what_follows_it() {
        let cases = [
            (
                "I0101 1 a.go:1] up\nE0101 1 run.go:72] \"command failed\" err=\"x\"\nE0101 1 b.go:2] late\n",
                "\"command failed\" err=\"x\"",
            ),
            (
                "F0101 1 server.go:1] unknown flag: --a\ngoroutine 1 [running]:\n\t/a.go:1\n",
                "unknown flag: --a",
            ),
            ("Error: bad flag\nUsage:\n  kubelet [flags]\n", "Error: bad flag"),
            ("E0101 1 b.go:2] only this\nI0101 1 a.go:1] up\n", "only this"),
            (
                "failed to start daemon: no driver\nFailed to start docker.service.\n",
                "failed to start daemon: no driver",
            ),
            (
                "time=\"1\" level=warning msg=\"failed to load plugin io.containerd.grpc.v1.cri\" error=x\ntime=\"2\" msg=up\n",
                "\"failed to load plugin io.containerd.grpc.v1.cri\" error=x",
            ),
        ];
        for (log, cause) in cases {
            assert_eq!(cause_in(log).as_deref(), Some(cause));
        }
        assert_eq!(cause_in("-- No entries --\n"), None);
    }

    #[test]
    fn only_what_did_not_work_is_a_warning() {
        let printed = "W0101 1 removeetcdmember.go:1] [reset] No kubeadm config, using etcd pod spec\n\
            W0101 1 configset.go:1] Warning: No kubeproxy config is loaded: the node cannot get configmaps\n\
            W0101 1 cleanupnode.go:1] [reset] Failed to remove containers: refused\n\
            [reset] Deleting files\n\t[WARNING Swap]: it is on\n";
        assert_eq!(
            kubeadms_warnings(printed),
            ["[reset] Failed to remove containers: refused", "[WARNING Swap]: it is on"]
        );
    }

    #[test]
    fn kubeadms_reason_has_the_failed_checks() {
        let printed = "[preflight] Running\nerror execution phase preflight: fatal:\n\t[ERROR Swap]: on\nTo see the stack trace, do so\n";
        assert_eq!(kubeadms_reason(printed), "error execution phase preflight: fatal: [ERROR Swap]: on");
    }
}
