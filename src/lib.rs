//! Renders and checks a Kubernetes worker's kubeadm join and its own kubelet settings.
//!
//! The stable interface is JSON: a request in, a response out.
//!
//! ```
//! let response = kubejoin::render(br#"{"kubernetes_version": "1.34", "host_facts": {"joined": true}, "fail_swap_on": false}"#);
//! assert!(response.contains("failSwapOn: false"));
//! ```

mod catalog;
mod cluster;
mod commands;
mod document;
mod execute;
mod files;
mod finding;
mod front;
#[cfg(fuzzing)]
pub mod fuzzing;
mod import;
mod node;
mod observe;
mod plan;
mod procedure;
mod record;
mod reference;
mod render;
mod request;
mod resolve;
mod runtime;
mod settings;
#[doc(hidden)]
pub mod simulation;
mod suggest;
mod system;
mod systemd;
mod types;
mod validate;

/// Gives the response, as one line of JSON, for a request in JSON or YAML. It reads and writes nothing.
///
/// A `template` in the request runs in this process, limited by fuel alone. The program also limits
/// its time and memory.
pub fn render(request: &[u8]) -> String {
    let mut report = finding::Report::default();
    let layers = request::Layers::read(&[document::Document { name: None, bytes: request }], &mut report);
    serde_json::to_string(&commands::render(layers, commands::Render::default(), report)).unwrap_or_default()
}

/// Runs the command line. It is here for the program's `main`, and is no stable interface.
#[doc(hidden)]
pub fn run() -> std::process::ExitCode {
    front::run()
}
