//! Answers the lines of standard input on several threads. Chunks of lines go round the workers in turn and
//! are collected in the same turn, which keeps their order; bounded channels keep the memory constant.

use std::io::{self, BufRead, BufReader, Read};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use encoding_rs::{Encoding, UTF_8};

use crate::document::{Document, LARGEST_INPUT, Unreadable, Value, decode};

const LINES_IN_CHUNK: usize = 64;
const BYTES_IN_CHUNK: usize = 64 << 10;
const MOST_WORKERS: usize = 8;

/// A line of the input that is not blank.
pub struct Line {
    pub number: usize,
    bytes: Vec<u8>,
}

impl Line {
    pub fn parse(&self) -> Result<Value, Unreadable> {
        let parsed = Document { name: None, bytes: &self.bytes }.parse();
        parsed.map_err(|unreadable| self.other_format().unwrap_or(unreadable.on_line(self.number)))
    }

    /// What an unreadable line says of the input as a whole, if that is not JSON Lines.
    pub fn other_format(&self) -> Option<Unreadable> {
        let text = decode(&self.bytes);
        let text = text.as_bytes().trim_ascii();
        let (problem, remedy) = match text {
            [b'[', ..] => (
                "a JSON array begins, but a batch has one JSON object on each line",
                "Pass the input through `jq -c '.[]'`.",
            ),
            _ if text.contains(&b'\r') => (
                "the lines end in a carriage return (CR) alone, so they are read as one",
                "Pass the input through `tr '\\r' '\\n'`.",
            ),
            b"{" => (
                "a JSON object is spread over several lines, but a batch has a whole one on each line",
                "Pass the input through `jq -c .`.",
            ),
            _ => return None,
        };
        Some(Unreadable::new(self.number, problem, remedy))
    }
}

/// Gives `collect` the answer to each chunk of lines, in order, until the input ends or it breaks off.
pub fn answer<T: Send + 'static>(
    answer: impl Fn(&[Line]) -> T + Send + Sync + 'static,
    mut collect: impl FnMut(T) -> io::Result<ControlFlow<()>>,
) -> io::Result<()> {
    let answer = Arc::new(answer);
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    // The threads are not joined: when output fails, the reader may be waiting on input for ever.
    for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(MOST_WORKERS) {
        let (input, chunks) = sync_channel::<Vec<Line>>(2);
        let (answers, output) = sync_channel(2);
        let answer = Arc::clone(&answer);
        thread::Builder::new()
            .spawn(move || chunks.iter().try_for_each(|chunk| answers.send(answer(&chunk))).is_ok())?;
        inputs.push(input);
        outputs.push(output);
    }
    let reader = thread::Builder::new().spawn(move || deal(&inputs))?;
    for answers in outputs.iter().cycle().map_while(|worker| worker.recv().ok()) {
        if collect(answers)?.is_break() {
            return Ok(());
        }
    }
    reader.join().unwrap_or(Ok(()))
}

fn deal(workers: &[SyncSender<Vec<Line>>]) -> io::Result<()> {
    let mut input = BufReader::with_capacity(BYTES_IN_CHUNK, io::stdin().lock());
    if Encoding::for_bom(input.fill_buf()?).is_some_and(|(encoding, _)| encoding != UTF_8) {
        return Err(io::Error::other("the input is UTF-16, and JSON Lines must be UTF-8"));
    }
    let mut number = 0;
    for worker in workers.iter().cycle() {
        let mut chunk = Vec::new();
        let mut size = 0;
        // What has arrived is answered at once, so a caller can wait for each response.
        while chunk.is_empty()
            || chunk.len() < LINES_IN_CHUNK && size < BYTES_IN_CHUNK && input.buffer().contains(&b'\n')
        {
            let mut bytes = Vec::new();
            if input.by_ref().take(LARGEST_INPUT as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(());
            }
            if bytes.len() > LARGEST_INPUT && !bytes.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            number += 1;
            size += bytes.len();
            if !bytes.trim_ascii().is_empty() {
                chunk.push(Line { number, bytes });
            }
        }
        if worker.send(chunk).is_err() {
            break;
        }
    }
    Ok(())
}
