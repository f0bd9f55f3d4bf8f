//! Finds and runs the node's programs.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use crate::node::{FileError, Seen};

/// Searched after PATH, which is short under sudo and cron.
const USUAL_FOLDERS: [&str; 7] =
    ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/bin", "/opt/bin", "/snap/bin"];
/// A program that hangs must not hang the run.
const TIME_LIMIT: Duration = Duration::from_secs(20);

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// `program` is a name or an absolute path.
fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders
        .chain(USUAL_FOLDERS.map(PathBuf::from))
        .map(|folder| folder.join(program))
        .find(|path| is_program(path))
}

pub fn output(program: &str, arguments: &[&str]) -> Seen<String> {
    let Some(path) = find(program) else { return Seen::Absent };
    let run = || {
        let mut command = Command::new(&path);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut child, began) = (command.spawn()?, Instant::now());
        // A version is short, so the pipe holds it until the program has ended.
        while child.try_wait()?.is_none() {
            if began.elapsed() > TIME_LIMIT {
                child.kill().and_then(|()| child.wait())?;
                return Err(io::Error::other(format!("no answer in {} seconds", TIME_LIMIT.as_secs())));
            }
            thread::sleep(Duration::from_millis(2));
        }
        match child.wait_with_output()? {
            output if output.status.success() => {
                Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()))
            }
            output => Err(io::Error::other(output.status.to_string())),
        }
    };
    run().map_err(FileError::to("run", &path.to_string_lossy())).into()
}
