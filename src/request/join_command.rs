//! Reads the line that `kubeadm token create --print-join-command` prints.

use crate::document::{Map, Value};
use crate::types::{Invalid, quoted};

const REMEDY: &str = "Give the line that `kubeadm token create --print-join-command` prints.";

/// The options that the command stands for. No error quotes a value, which could be the token.
pub fn options(command: &Value) -> Result<Map, Invalid> {
    let words =
        command.text().unwrap_or_default().split(|letter: char| letter.is_whitespace() || letter == '\\');
    let words: Vec<&str> =
        words.map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.is_empty()).collect();
    // What comes before may be sudo, a prompt, or kubeadm's warnings.
    let start = words.windows(2).rposition(|pair| pair[0].ends_with("kubeadm") && pair[1] == "join");
    let start = start.ok_or_else(|| Invalid::new("This is not a `kubeadm join` command.", REMEDY))?;

    let mut options = Map::new();
    let mut words = words[start + 2..].iter().copied();
    while let Some(word) = words.next() {
        let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        let (option, value) = match option_for(flag)? {
            Some("controller_address") => (Some("controller_address"), Some(word)),
            Some("skip_ca_verification") => (Some("skip_ca_verification"), attached.or(Some("true"))),
            option => (option, attached.or_else(|| words.next())),
        };
        let value = value.ok_or_else(|| Invalid::new(format!("{flag} has no value."), REMEDY))?;
        let Some(option) = option else { continue };
        let value = value.trim_matches(['"', '\'']);
        let is_list =
            ["discovery_token_hash", "ignore_preflight_errors", "skip_phases_join"].contains(&option);
        let value = match options.get(option).and_then(Value::text) {
            Some(earlier) if is_list => format!("{earlier},{value}"),
            Some(_) => {
                return Err(Invalid::new(
                    format!("The command has a stray word, or gives {option} twice."),
                    REMEDY,
                ));
            }
            None => value.to_owned(),
        };
        options.insert(option.to_owned(), command.with_text(&value));
    }
    Ok(options)
}

/// `None` for a flag that only changes what kubeadm prints.
fn option_for(word: &str) -> Result<Option<&'static str>, Invalid> {
    Ok(Some(match word {
        "--token" => "token",
        "--discovery-token" => "discovery_token",
        "--tls-bootstrap-token" => "tls_bootstrap_token",
        "--discovery-token-ca-cert-hash" => "discovery_token_hash",
        "--discovery-token-unsafe-skip-ca-verification" => "skip_ca_verification",
        "--discovery-file" => "discovery_file",
        "--node-name" => "node_name",
        "--cri-socket" => "cri_socket",
        "--ignore-preflight-errors" => "ignore_preflight_errors",
        "--skip-phases" => "skip_phases_join",
        "--patches" => "patches_directory",
        "--v" | "-v" => return Ok(None),
        "--control-plane" | "--experimental-control-plane" | "--certificate-key" => {
            let problem =
                "This command joins a control-plane node (--control-plane), and kubejoin joins workers.";
            return Err(Invalid::new(problem, REMEDY));
        }
        flag if flag.starts_with('-') => {
            return Err(Invalid::new(
                format!("The flag {} has no counterpart in a request.", quoted(flag)),
                REMEDY,
            ));
        }
        _ => "controller_address",
    }))
}
