//! JSON Lines in and out. Chunks of lines go round the workers in turn and are collected in the same
//! turn, which keeps their order; bounded channels keep the memory constant.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::num::NonZero;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::FileType;

use super::streams::unless_closed;
use crate::commands;
use crate::finding::Report;
use crate::request::{Document, LARGEST_INPUT, Layers};

const LINES_IN_CHUNK: usize = 32;
const BYTES_IN_CHUNK: usize = 64 << 10;
const MOST_WORKERS: usize = 8;

type Chunk = Vec<Vec<u8>>;

#[derive(Default)]
struct Answers {
    text: Vec<u8>,
    count: usize,
    refused: usize,
}

/// `report` holds the findings about `base`, which every response repeats.
pub fn run(base: &Layers, report: &Report) -> io::Result<u8> {
    let shared = Arc::new((base.clone(), report.clone()));
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    // The threads are not joined: when output fails, the reader may be waiting on input for ever.
    for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(MOST_WORKERS) {
        let ((input, chunks), (answers, output)) = (sync_channel::<Chunk>(2), sync_channel(2));
        let shared = Arc::clone(&shared);
        thread::Builder::new().spawn(move || {
            chunks.iter().try_for_each(|chunk| answers.send(answer(&chunk, &shared.0, &shared.1)))
        })?;
        inputs.push(input);
        outputs.push(output);
    }
    let reader = thread::Builder::new().spawn(move || deal(&inputs))?;
    let (refused, is_complete) = collect(&outputs)?;
    if is_complete {
        reader.join().unwrap_or(Ok(()))?;
    }
    Ok(u8::from(refused > 0))
}

fn deal(workers: &[SyncSender<Chunk>]) -> io::Result<()> {
    let mut input = BufReader::with_capacity(BYTES_IN_CHUNK, io::stdin().lock());
    if matches!(input.fill_buf()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Err(io::Error::other("the input is UTF-16, and JSON Lines must be UTF-8"));
    }
    for worker in workers.iter().cycle() {
        let (mut chunk, mut bytes) = (Chunk::new(), 0);
        // What has arrived is answered at once, so a caller can wait for each response.
        while chunk.is_empty()
            || chunk.len() < LINES_IN_CHUNK && bytes < BYTES_IN_CHUNK && input.buffer().contains(&b'\n')
        {
            let mut line = Vec::new();
            if input.by_ref().take(LARGEST_INPUT as u64 + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            if line.len() > LARGEST_INPUT && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            bytes += line.len();
            chunk.extend((!line.trim_ascii().is_empty()).then_some(line));
        }
        if worker.send(chunk).is_err() {
            break;
        }
    }
    Ok(())
}

fn answer(chunk: &Chunk, base: &Layers, report: &Report) -> Answers {
    let mut answers = Answers { count: chunk.len(), ..Answers::default() };
    for line in chunk {
        let (mut layers, mut report) = (base.clone(), report.clone());
        let is_read = layers.add_document(&Document { name: None, bytes: line }, &mut report);
        let response = commands::render(is_read.map(|()| layers), report);
        answers.refused += usize::from(!response.ok);
        // Writing to memory cannot fail.
        let _ = serde_json::to_writer(&mut answers.text, &response);
        answers.text.push(b'\n');
    }
    answers
}

/// Gives the number of refusals, and whether every line was answered. When the reader closes the output,
/// a file is still judged to its end for the exit status, but a pipe may have no end.
fn collect(workers: &[Receiver<Answers>]) -> io::Result<(usize, bool)> {
    const BETWEEN_UPDATES: Duration = Duration::from_millis(100);
    let (mut out, is_watched) = (io::stdout().lock(), io::stderr().is_terminal());
    let is_file =
        rustix::fs::fstat(io::stdin()).is_ok_and(|input| FileType::from_raw_mode(input.st_mode).is_file());
    let (mut count, mut refused, mut shown) = (0, 0, Instant::now());
    for answers in workers.iter().cycle().map_while(|worker| worker.recv().ok()) {
        (count, refused) = (count + answers.count, refused + answers.refused);
        match out.write_all(&answers.text) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && !is_file => {
                return Ok((refused, false));
            }
            written => unless_closed(written)?,
        }
        if is_watched && shown.elapsed() > BETWEEN_UPDATES && !out.is_terminal() {
            write!(io::stderr(), "\r{count} nodes, {refused} refused")?;
            shown = Instant::now();
        }
    }
    if is_watched {
        writeln!(io::stderr(), "\r{count} nodes, {refused} refused")?;
    }
    Ok((refused, true))
}
