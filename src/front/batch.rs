//! `render --batch` and `check --batch`: each line of standard input is a node's own layer.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::time::{Duration, Instant};

use rustix::fs::FileType;

use super::json_lines::{self, Line};
use super::streams::unless_closed;
use crate::commands::{self, Check, Fleet, FleetResponse, Render, Response};
use crate::document::{Unreadable, Value};
use crate::finding::Report;
use crate::request::Layers;
use crate::types::Secrets;

/// The layers that all nodes share, and the findings about them, which every node repeats.
pub struct Shared {
    pub layers: Layers,
    pub report: Report,
}

impl Shared {
    fn under(&self, own: Result<Value, Unreadable>) -> (Option<Layers>, Report) {
        let (mut layers, mut report) = (self.layers.clone(), self.report.clone());
        let own = own.map_err(|unreadable| _ = report.add(unreadable.finding(None)));
        let is_read = own.map(|own| layers.add(own, &mut report)).is_ok();
        (is_read.then_some(layers), report)
    }
}

/// When the reader closes the output, a file is still judged to its end for the exit status, but a pipe
/// may have no end.
pub fn render(shared: Shared, asked: Render) -> io::Result<u8> {
    const BETWEEN_UPDATES: Duration = Duration::from_millis(100);
    let answer = move |lines: &[Line]| {
        let (mut text, mut refused) = (Vec::new(), 0);
        for line in lines {
            let (layers, report) = shared.under(line.parse());
            let response = commands::render(layers, asked, report);
            refused += usize::from(!response.ok);
            // Writing to memory cannot fail.
            let _ = serde_json::to_writer(&mut text, &response);
            text.push(b'\n');
        }
        (text, lines.len(), refused)
    };
    let (mut out, is_watched) = (io::stdout().lock(), io::stderr().is_terminal());
    let is_file =
        rustix::fs::fstat(io::stdin()).is_ok_and(|input| FileType::from_raw_mode(input.st_mode).is_file());
    let (mut count, mut refused, mut shown) = (0, 0, Instant::now());
    json_lines::answer(answer, |(text, more, more_refused)| {
        (count, refused) = (count + more, refused + more_refused);
        match out.write_all(&text) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && !is_file => return Ok(Break(())),
            written => unless_closed(written)?,
        }
        if is_watched && shown.elapsed() > BETWEEN_UPDATES && !out.is_terminal() {
            write!(io::stderr(), "\r{count} nodes, {refused} refused")?;
            shown = Instant::now();
        }
        Ok(Continue(()))
    })?;
    if is_watched {
        writeln!(io::stderr(), "\r{count} nodes, {refused} refused")?;
    }
    Ok(u8::from(refused > 0))
}

struct Checked {
    name: String,
    response: Response,
    /// The lines after it are pieces of the same thing, and their findings would only bury this one.
    is_other_format: bool,
}

pub fn check(shared: Shared, asked: Check) -> io::Result<FleetResponse> {
    let check = move |line: &Line| {
        let own = line.parse();
        let is_other_format = own.is_err() && line.other_format().is_some();
        let name = own.as_ref().ok().and_then(name).map(|name| Secrets::default().hide(name));
        let (layers, report) = shared.under(own);
        let name = name.unwrap_or_else(|| format!("line {}", line.number));
        Checked { name, response: commands::check(layers, asked, report), is_other_format }
    };
    let mut fleet = Fleet::default();
    let answer = move |lines: &[Line]| lines.iter().map(&check).collect::<Vec<_>>();
    json_lines::answer(answer, |nodes| {
        for node in nodes {
            let is_first = fleet.is_empty();
            fleet.add(&node.name, node.response);
            if is_first && node.is_other_format {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    })?;
    Ok(fleet.finish())
}

/// `x-name` is for an inventory whose names are not the Nodes' names.
fn name(own: &Value) -> Option<&str> {
    let hostname = own.get("host_facts").and_then(|facts| facts.get("hostname"));
    let names = [own.get("x-name"), own.get("node_name"), hostname];
    names.into_iter().flatten().filter_map(Value::word).find(|name| !name.is_empty())
}
