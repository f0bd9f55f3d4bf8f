//! Reading the named files, and writing to standard output.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::document::{Document, LARGEST_INPUT};
use crate::files::FileError;
use crate::finding::Report;
use crate::request::Layers;

/// A file's bytes, cut just past the limit so that the parser refuses it.
pub struct Input {
    /// `None` for standard input, so that every front end gives the same bytes.
    pub name: Option<Arc<str>>,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn document(&self) -> Document<'_> {
        Document { name: self.name.clone(), bytes: &self.bytes }
    }
}

/// Standard input if there are no `files`. `None` once a failure has been reported.
pub fn read(files: &[PathBuf], report: &mut Report) -> Option<Vec<Input>> {
    if files.is_empty() && io::stdin().is_terminal() {
        let _ =
            writeln!(io::stderr(), "No FILE is given, so kubejoin reads standard input. Ctrl-C stops it.");
    }
    let inputs = match files {
        [] => read_one(Path::new("-")).map(|input| vec![input]),
        _ => files.iter().map(|path| read_one(path)).collect(),
    };
    inputs.map_err(|error| _ = report.add(error.finding())).ok()
}

fn read_one(path: &Path) -> Result<Input, FileError> {
    let (name, limit) = (path.to_string_lossy(), LARGEST_INPUT as u64 + 1);
    let mut bytes = Vec::with_capacity(4096);
    if name == "-" {
        io::stdin().take(limit).read_to_end(&mut bytes).map_err(FileError::to("read", "standard input"))?;
        return Ok(Input { name: None, bytes });
    }
    File::open(path)
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .map_err(FileError::to("read", &name))?;
    Ok(Input { name: Some(name.into()), bytes })
}

pub fn layers(inputs: Option<&[Input]>, report: &mut Report) -> Option<Layers> {
    Layers::read(&inputs?.iter().map(Input::document).collect::<Vec<_>>(), report)
}

pub fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    unless_closed(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// A reader that has gone is no failure, and must not change the exit status.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}
