//! Runs a user's template. Fuel bounds its steps, but one step can take any time or memory, so the
//! program runs it in a process of its own with limits on both.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, Value};
use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::engine;
use crate::document::LARGEST_INPUT;
use crate::types::quoted;

const FUEL: u64 = 200_000;
const MEMORY: u64 = 128 << 20;
const CPU_TIME: Duration = Duration::from_millis(400);

/// The only argument of the process that runs a template.
pub const SANDBOX_ARGUMENT: &str = "--template-sandbox";

static IS_ISOLATED: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
pub enum Failure {
    /// With the template's line.
    Broken(String, Option<usize>),
    PastLimit,
}

/// Says that this program answers `SANDBOX_ARGUMENT`, which one that only links the library does not.
pub fn isolate_templates() {
    IS_ISOLATED.store(true, Ordering::Relaxed);
}

/// The outer error says why the sandbox could not start. The template has then not run.
pub fn run(source: &str, variables: &Json) -> io::Result<Result<String, Failure>> {
    if IS_ISOLATED.load(Ordering::Relaxed) {
        in_child(source, variables)
    } else {
        Ok(in_process(source, variables))
    }
}

fn in_child(source: &str, variables: &Json) -> io::Result<Result<String, Failure>> {
    let mut command = Command::new(std::env::current_exe()?);
    let mut child = command
        .arg(SANDBOX_ARGUMENT)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let job = serde_json::to_vec(&(source, variables))?;
    let sent = child.stdin.take().map(|mut input| input.write_all(&job));
    let output = child.wait_with_output()?;
    // Under an emulator the program may be unable to start itself.
    if output.stdout.is_empty() {
        return Err(io::Error::other(format!("its process ended without an answer ({})", output.status)));
    }
    sent.transpose()?;
    Ok(serde_json::from_str(&String::from_utf8_lossy(&output.stdout)).unwrap_or(Err(Failure::PastLimit)))
}

/// The child's side: a template and its variables in, the outcome out.
pub fn serve_template() -> io::Result<()> {
    let (source, variables): (String, Json) = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    // Tells the parent that this process has begun.
    io::stdout().write_all(b"\n")?;
    for (resource, limit) in [(Resource::Data, MEMORY), (Resource::Core, 0)] {
        // It fails only if the limit is lower already.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    std::thread::spawn(|| {
        while Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).is_ok_and(|used| used < CPU_TIME) {
            std::thread::sleep(CPU_TIME / 20);
        }
        std::process::exit(1);
    });
    io::stdout().write_all(&serde_json::to_vec(&in_process(&source, &variables))?)
}

/// Limits only fuel and output.
pub fn in_process(source: &str, variables: &Json) -> Result<String, Failure> {
    let mut output = vec![0; LARGEST_INPUT];
    let mut cursor = io::Cursor::new(output.as_mut_slice());
    let outcome = engine::configured(Environment::new()).and_then(|mut environment| {
        environment.set_fuel(Some(FUEL));
        environment
            .template_from_str(source)?
            .render_captured_to(Value::from(Serde(variables)), &mut cursor)
            .map(drop)
    });
    let length = usize::try_from(cursor.position()).unwrap_or(LARGEST_INPUT);
    match outcome {
        Ok(()) => Ok(String::from_utf8_lossy(&output[..length]).into_owned()),
        Err(error) if matches!(error.kind(), ErrorKind::OutOfFuel | ErrorKind::WriteFailure) => {
            Err(Failure::PastLimit)
        }
        Err(error) => {
            // At run time a detail can quote a value, which could be made from the token.
            let is_safe = matches!(
                error.kind(),
                ErrorKind::SyntaxError
                    | ErrorKind::UnknownFilter
                    | ErrorKind::UnknownTest
                    | ErrorKind::UnknownFunction
            );
            let culprit = error
                .line()
                .and_then(|line| source.lines().nth(line.checked_sub(1)?))
                .map(|line| quoted(line.trim()));
            let detail = error
                .detail()
                .filter(|_| is_safe)
                .map(str::to_owned)
                .or(culprit)
                .map(|detail| format!(": {detail}"));
            Err(Failure::Broken(format!("{}{}", error.kind(), detail.unwrap_or_default()), error.line()))
        }
    }
}
