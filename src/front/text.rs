//! Responses as people read them.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::commands::Response;
use crate::finding::{Finding, Severity};
use crate::plan::Action;
use crate::render::Remainder;
use crate::types::shell_line;

pub fn findings(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let mut release = None;
    findings.iter().try_for_each(|one| finding(out, one, &mut release).and_then(|()| writeln!(out)))
}

/// `release` is that of the last heading, in an upgrade's findings.
pub fn finding<'a>(
    out: &mut dyn Write,
    finding: &'a Finding,
    release: &mut Option<&'a String>,
) -> io::Result<()> {
    let bold = Style::new().bold();
    if let Some(from) = finding.from_version.as_ref().filter(|from| release.replace(*from) != Some(*from)) {
        writeln!(out, "{bold}From {from}:{bold:#}\n")?;
    }
    let (label, colour) = match finding.severity {
        Severity::Error => ("error", AnsiColor::Red),
        Severity::Warning => ("warning", AnsiColor::Yellow),
        Severity::Note => ("note", AnsiColor::Cyan),
    };
    let style = colour.on_default().bold();
    writeln!(
        out,
        "{style}{label}[{}]{style:#}: {bold}{}{bold:#}",
        finding.code.name(),
        printable(&finding.message)
    )?;
    let source = finding.source.as_ref().map(|source| format!("{}:{}", source.file, source.line));
    let place: Vec<&str> = source
        .as_deref()
        .into_iter()
        .chain([finding.path.as_str()])
        .filter(|part| !part.is_empty())
        .collect();
    if !place.is_empty() {
        writeln!(out, "  --> {}", printable(&place.join(": ")))?;
    }
    writeln!(out, "  help: {}", printable(&finding.help))
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn errors_and_warnings<'a>(findings: impl Iterator<Item = &'a Finding> + Clone) -> String {
    let count = |severity| findings.clone().filter(|finding| finding.severity == severity).count();
    format!("{}, {}", counted(count(Severity::Error), "error"), counted(count(Severity::Warning), "warning"))
}

/// A user's key must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

pub fn verdict(out: &mut dyn Write, response: &Response) -> io::Result<()> {
    findings(out, &response.findings)?;
    // In an upgrade, the release that matters is the first one to refuse.
    let refused_from = response.findings.iter().find(|finding| finding.severity == Severity::Error);
    let release = refused_from.and_then(|finding| finding.from_version.clone());
    let release = release.or(response.kubernetes_version.map(|version| version.to_string()));
    let release = release.map(|release| format!(" for Kubernetes {release}")).unwrap_or_default();
    let verdict = if response.ok { "Accepted" } else { "Refused" };
    writeln!(out, "{verdict}{release}: {}.", errors_and_warnings(response.findings.iter()))
}

/// One YAML stream, which `import` can read back.
pub fn files(response: &Response) -> String {
    let rendered = &response.rendered;
    let files = rendered
        .files
        .iter()
        .map(|file| format!("# {} (mode {:04o})\n{}\n", file.path, file.mode.0, file.content.trim_end()));
    let mut text = files.collect::<Vec<_>>().join("---\n");
    if let Some(Remainder { kubelet_flags, runtime_settings }) = &response.remainder {
        if !kubelet_flags.is_empty() {
            text += &format!("# The kubelet needs the flags: {}\n", shell_line(kubelet_flags));
        }
        if let Some(driver) = &runtime_settings.cgroup_driver {
            text += &format!("# The container runtime needs the cgroup driver {driver}\n");
        }
        if let Some(image) = &runtime_settings.pause_image {
            text += &format!("# The container runtime needs the sandbox image {image}\n");
        }
    }
    if let Some(command) = &rendered.command {
        text += &format!("# Join with: {}\n", shell_line(command));
    }
    text
}

/// The last line of a command whose steps have been shown.
pub fn after_steps(response: &Response, is_dry_run: bool) -> String {
    match response.node.as_ref().filter(|_| response.ok) {
        None => "",
        Some(node) if !node.changed => "Nothing to change.\n",
        Some(_) if is_dry_run => "This was a dry run.\n",
        Some(_) => "Done.\n",
    }
    .to_owned()
}

pub fn outcome(response: &Response, is_dry_run: bool) -> String {
    let Some(node) = response.node.as_ref().filter(|_| response.ok) else { return String::new() };
    let mut lines: Vec<String> =
        node.diff.iter().flatten().map(|diff| diff.unified()).filter(|diff| !diff.is_empty()).collect();
    if let Some(run) = &node.run {
        lines.push(
            match (run.needs_token, run.in_sync, is_dry_run) {
                (true, ..) => "The request is accepted, and the join needs a token.",
                (_, true, _) if node.changed => "The node is as requested.",
                (_, true, _) => "Nothing to change. The kubelet is healthy.",
                (.., true) => "This was a dry run.",
                _ if run.steps.is_empty() => "Nothing to change.",
                _ => "The node does not run as requested yet.",
            }
            .to_owned(),
        );
        return lines.join("\n") + "\n";
    }
    lines.extend(node.changes.iter().map(|change| {
        let [would, did] = match change.action {
            Action::Create => ["Would create", "Created"],
            Action::Update => ["Would update", "Updated"],
            Action::Remove => ["Would remove", "Removed"],
        };
        format!("{} {}", if is_dry_run { would } else { did }, change.path)
    }));
    if node.changes.is_empty() {
        lines.push(
            if node.changed { "Only kubejoin's record changes." } else { "Nothing to change." }.to_owned(),
        );
    }
    lines.extend(
        node.refresh_command
            .iter()
            .map(|command| format!("To fetch the cluster's config again: {}", shell_line(command))),
    );
    lines.extend(node.daemon_reload.then(|| "Next: systemctl daemon-reload".to_owned()));
    lines.extend(node.reload_required.iter().map(|service| format!("Next: systemctl reload {service}")));
    for service in &node.restart_required {
        lines.push(match node.remove_while_stopped.as_slice() {
            files @ [_, ..] if Some(service) == node.restart_required.last() => {
                format!(
                    "Next: systemctl stop {service} && rm -f {} && systemctl start {service}",
                    shell_line(files)
                )
            }
            _ => format!("Next: systemctl restart {service}"),
        });
    }
    lines.extend(response.rendered.command.iter().map(|command| format!("Next: {}", shell_line(command))));
    lines.join("\n") + "\n"
}
