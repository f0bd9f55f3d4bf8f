//! The command line's grammar.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::types::{Secrets, Version};

/// Renders and checks a Kubernetes worker's kubeadm join and its own kubelet settings.
#[derive(Parser)]
#[command(name = "kubejoin", version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit status: 0 done, 1 request refused, 2 wrong usage or an I/O failure.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// With no command: a request to render, or the arguments of an Ansible task
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the files and the join command. Reads nothing from this machine and writes nothing
    Render(Render),
    /// Print what is wrong with a request
    Check(Check),
    /// Make this node match a request
    Apply(Apply),
    /// Put back what the last changing apply replaced on a joined node
    Rollback(OnNode),
    /// Print host_facts for this node
    Facts {
        /// Read only below this folder
        #[arg(long, value_name = "DIR")]
        root: Option<PathBuf>,
    },
    /// Describe an option, config field, flag, feature gate or finding code
    Explain {
        /// Such as maxPods, max-pods or needs-drain
        #[arg(allow_hyphen_values = true)]
        name: String,
    },
    /// Turn existing configuration into a request
    Import(Import),
    /// Print the JSON Schema of a request
    Schema {
        /// The release whose fields, flags and gates it lists [default: the newest known]
        #[arg(long, value_name = "VERSION", value_parser = version)]
        kubernetes_version: Option<Version>,
        /// The same, without the flag
        #[arg(value_name = "VERSION", value_parser = version, conflicts_with = "kubernetes_version")]
        release: Option<Version>,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(Args)]
pub struct Files {
    /// JSON or YAML files, which merge as layers with later ones winning. Standard input if none, or -
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    pub input: Files,
    /// json is the response; text shows the files, with the token
    #[arg(long, short, default_value = "json")]
    pub output: Output,
    /// Read JSON Lines from standard input, each layered over the FILEs, and answer with one line each
    #[arg(long, conflicts_with = "output")]
    pub batch: bool,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub input: Files,
    /// Judge for this release, whatever the request says
    #[arg(long, value_name = "VERSION", value_parser = version)]
    pub kubernetes_version: Option<Version>,
    /// Also say what breaks at each minor release up to this one
    #[arg(long, value_name = "VERSION", value_parser = version)]
    pub upgrade_to: Option<Version>,
    #[arg(long, short, default_value = "text")]
    pub output: Output,
}

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    pub input: Files,
    #[command(flatten)]
    pub node: OnNode,
}

#[derive(Args)]
pub struct OnNode {
    /// Read and write only below this folder
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Say what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Show how each file changes, with tokens hidden
    #[arg(long)]
    pub diff: bool,
    #[arg(long, short, default_value = "text")]
    pub output: Output,
}

#[derive(Args)]
pub struct Import {
    /// kubeadm and kubelet configuration, flag files, Hiera data, or kops, Epiphany or Kubespray files
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Keep the bootstrap token
    #[arg(long)]
    pub with_token: bool,
    /// The release to put in the request
    #[arg(long, value_name = "VERSION", value_parser = version)]
    pub kubernetes_version: Option<Version>,
    /// text is YAML
    #[arg(long, short, default_value = "text")]
    pub output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Output {
    #[value(alias = "yaml")]
    Text,
    Json,
}

fn version(text: &str) -> Result<Version, String> {
    text.parse::<Version>().map_err(|invalid| format!("{} {}", invalid.problem, invalid.remedy))
}

/// Exits on wrong usage. clap quotes the argument that it refuses, which could be a token.
pub fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let message = error.to_string();
        let hidden = Secrets::default().hide(&message);
        if hidden == message {
            error.exit()
        }
        clap::Error::raw(error.kind(), hidden.trim_start_matches("error: ")).exit()
    })
}
