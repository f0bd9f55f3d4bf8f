//! Hands the command line to a command, prints the response, and gives the exit status.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use serde_json::json;

use super::batch::{self, Shared};
use super::cli::{Check, Cli, Command, Import, ImportOutput, Output, Render, RenderOutput};
use super::progress::Printer;
use super::streams::{self, print, print_json, unless_closed};
use super::{ansible, flags, fleet_text, on_node, terraform, text};
use crate::catalog::Release;
use crate::commands::{self, CallerUses, Response};
use crate::document::write_yaml;
use crate::finding::{Finding, Report, nearest};
use crate::import;
use crate::reference;
use crate::request::Layers;
use crate::types::Version;

pub fn run(cli: Cli) -> io::Result<u8> {
    match cli.command {
        None => bare(&cli.files),
        Some(Command::Render(arguments)) => render(&arguments),
        Some(Command::Check(arguments)) => check(&arguments),
        Some(Command::Apply(arguments)) => {
            let (layers, report) = read_layers(&arguments.input.files);
            on_node::run(&arguments.node, |options| {
                commands::apply(layers, options, &mut Printer::new(false, arguments.node.verbose), report)
            })
        }
        Some(Command::Rollback(arguments)) => on_node::run(&arguments, |options| {
            commands::rollback(options, &mut Printer::new(false, arguments.verbose))
        }),
        Some(Command::Converge(arguments)) => on_node::converge(&arguments),
        Some(Command::Status(arguments)) => on_node::status(&arguments),
        Some(Command::SyncNode(arguments)) => on_node::sync_node(&arguments),
        Some(Command::Leave(arguments)) => on_node::leave(&arguments),
        Some(Command::Facts { root }) => match commands::facts(root.as_deref()) {
            Response { host_facts: Some(facts), .. } => print_json(&facts).map(|()| 0),
            failed => print_findings(&failed.findings).map(|()| failed.exit_status()),
        },
        Some(Command::Explain { name }) => match reference::explain(&name) {
            Ok(explanation) => print(&explanation).map(|()| 0),
            Err(unknown) => {
                unless_closed(writeln!(io::stderr(), "{} {}", unknown.problem, unknown.remedy)).map(|()| 1)
            }
        },
        Some(Command::Import(arguments)) => import(&arguments),
        Some(Command::Schema { response: true, .. }) => {
            print_json(&reference::response_schema().map_err(io::Error::other)?).map(|()| 0)
        }
        Some(Command::Schema { kubernetes_version, release, .. }) => schema(kubernetes_version.or(release)),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kubejoin", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| 0)
        }
        Some(Command::Man { folder }) => {
            std::fs::create_dir_all(&folder)?;
            clap_mangen::generate_to(Cli::command(), folder).map(|()| 0)
        }
    }
}

pub(super) fn read_layers(files: &[PathBuf]) -> (Option<Layers>, Report) {
    let mut report = Report::default();
    let inputs = streams::read(files, &mut report);
    (streams::layers(inputs.as_deref(), &mut report), report)
}

/// Findings then give their line also where the request is on standard input.
fn read_with_lines(files: &[PathBuf]) -> (Option<Layers>, Report) {
    let mut report = Report::default();
    let mut inputs = streams::read(files, &mut report);
    inputs.iter_mut().flatten().for_each(|input| _ = input.name.get_or_insert_with(|| "<stdin>".into()));
    (streams::layers(inputs.as_deref(), &mut report), report)
}

fn bare(files: &[PathBuf]) -> io::Result<u8> {
    if files.is_empty() && io::stdin().is_terminal() {
        return Cli::command().print_help().map(|()| 2);
    }
    let mut report = Report::default();
    let inputs = streams::read(files, &mut report);
    if let Some([input]) = inputs.as_deref()
        && let Some(answer) = ansible::answer(&input.bytes, None)
    {
        return print(&(serde_json::to_string(&answer)? + "\n")).map(|()| answer.response.exit_status());
    }
    if inputs.is_none()
        && let Some(word) = files.first().and_then(|first| first.to_str())
        && !word.contains(['.', '/'])
        && !Path::new(word).exists()
        && let Some(meant) = nearest(word, Cli::command().get_subcommands().map(clap::Command::get_name))
    {
        return Err(io::Error::other(format!(
            "{word} is neither a command nor a file. Did you mean `kubejoin {meant}`?"
        )));
    }
    let layers = streams::layers(inputs.as_deref(), &mut report);
    let response = commands::render(layers, commands::Render::default(), report);
    print_json(&response).map(|()| response.exit_status())
}

/// The FILEs of a batch. `None` where one could not be read.
fn read_shared(files: &[PathBuf]) -> io::Result<(Option<Layers>, Report)> {
    if files.iter().any(|file| file == Path::new("-")) {
        return Err(io::Error::other(
            "with --batch, standard input holds the lines and cannot be a FILE too",
        ));
    }
    Ok(if files.is_empty() { (Some(Layers::default()), Report::default()) } else { read_layers(files) })
}

fn render(arguments: &Render) -> io::Result<u8> {
    let files = &arguments.input.files;
    let caller_uses = if arguments.join_file_only {
        CallerUses::JoinFile
    } else if arguments.files_only {
        CallerUses::Files
    } else {
        CallerUses::Everything
    };
    let asked = commands::Render { version: arguments.kubernetes_version, caller_uses };
    let (layers, report) = match if arguments.batch { read_shared(files)? } else { read_layers(files) } {
        (Some(layers), report) if arguments.batch => return batch::render(Shared { layers, report }, asked),
        read => read,
    };
    let response = commands::render(layers, asked, report);
    match arguments.output {
        RenderOutput::Json => print_json(&response)?,
        RenderOutput::Text => {
            print_findings(&response.findings)?;
            print(&text::files(&response))?;
        }
        RenderOutput::Terraform => {
            print_findings(&response.findings)?;
            print_json(&terraform::flat(&response)?)?;
        }
    }
    Ok(response.exit_status())
}

fn check(arguments: &Check) -> io::Result<u8> {
    let files = &arguments.input.files;
    let asked = commands::Check {
        version: arguments.kubernetes_version,
        upgrade_to: arguments.upgrade_to,
        is_before_node: arguments.batch,
    };
    let (layers, report) = match if arguments.batch { read_shared(files)? } else { read_with_lines(files) } {
        (Some(layers), report) if arguments.batch => {
            let fleet = batch::check(Shared { layers, report }, asked)?;
            match arguments.output {
                Output::Json => print_json(&fleet)?,
                Output::Text => unless_closed(fleet_text::verdict(&mut anstream::stdout(), &fleet))?,
            }
            return Ok(u8::from(!fleet.ok));
        }
        read => read,
    };
    let response = match arguments.any_node {
        true => commands::check_any_node(layers, asked.version, report),
        false => commands::check(layers, asked, report),
    };
    match arguments.output {
        Output::Json => print_json(&response)?,
        Output::Text => unless_closed(text::verdict(&mut anstream::stdout(), &response))?,
    }
    Ok(response.exit_status())
}

fn schema(version: Option<Version>) -> io::Result<u8> {
    let mut schema = reference::schema(version.map_or(Release::NEWEST, |version| version.release));
    schema["x-flags"] = json!({"converge": flags::CONVERGE.schema(), "leave": flags::LEAVE.schema()});
    print_json(&schema).map(|()| 0)
}

fn import(arguments: &Import) -> io::Result<u8> {
    let mut report = Report::default();
    let inputs = streams::read(&arguments.files, &mut report).unwrap_or_default();
    let documents: Vec<_> = inputs.iter().map(streams::Input::document).collect();
    let options = import::Options {
        version: arguments.kubernetes_version,
        with_token: arguments.with_token,
        group: arguments.group.as_deref(),
    };
    let request = import::request(&documents, &options, &mut report);
    let response = Response::new(None, report);
    print_findings(&response.findings)?;
    match arguments.output {
        _ if !response.ok => {}
        ImportOutput::Json => print_json(&request)?,
        ImportOutput::Text => print(&write_yaml::block(&request, 0))?,
        ImportOutput::Hiera => print(&import::output::hiera(&request))?,
        ImportOutput::Ansible => print(&import::output::ansible(&request))?,
    }
    Ok(response.exit_status())
}

pub(super) fn print_findings(findings: &[Finding]) -> io::Result<()> {
    unless_closed(text::findings(&mut anstream::stderr(), findings))
}
