//! One gRPC call over a Unix socket, and the little of HTTP/2 and protobuf that it takes.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RESET: u8 = 3;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
const GO_AWAY: u8 = 7;
const WINDOW_UPDATE: u8 = 8;
const END_STREAM: u8 = 1;
const ACKNOWLEDGED: u8 = 1;
const END_HEADERS: u8 = 4;
const INITIAL_WINDOW_SIZE: [u8; 2] = [0, 4];
/// The server may send this much at once, which is more than a runtime's longest message.
const WINDOW: u32 = 64 << 20;
/// As long as the kubelet gives a runtime.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The server's message. A call that fails has none, so its compressed headers need not be read.
pub fn call(socket: &str, method: &str, message: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let mut stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(TIME_LIMIT))?;
    stream.set_write_timeout(Some(TIME_LIMIT))?;
    let window = WINDOW.to_be_bytes();
    let body = [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat();
    let request = [
        PREFACE,
        &frame(SETTINGS, 0, 0, &[&INITIAL_WINDOW_SIZE[..], &window].concat()),
        &frame(WINDOW_UPDATE, 0, 0, &window),
        &frame(HEADERS, END_HEADERS, 1, &headers(method)),
        &frame(DATA, END_STREAM, 1, &body),
    ];
    stream.write_all(&request.concat())?;
    let mut answer = Vec::new();
    loop {
        let mut head = [0; 9];
        stream.read_exact(&mut head)?;
        let [high, middle, low, kind, flags, ..] = head;
        let mut payload = vec![0; u32::from_be_bytes([0, high, middle, low]) as usize];
        stream.read_exact(&mut payload)?;
        match kind {
            DATA => answer.extend(payload),
            SETTINGS if flags & ACKNOWLEDGED == 0 => stream.write_all(&frame(kind, ACKNOWLEDGED, 0, &[]))?,
            PING if flags & ACKNOWLEDGED == 0 => stream.write_all(&frame(kind, ACKNOWLEDGED, 0, &payload))?,
            RESET | GO_AWAY => return Err(ErrorKind::ConnectionReset.into()),
            _ => {}
        }
        if matches!(kind, DATA | HEADERS) && flags & END_STREAM != 0 {
            // Five bytes give the message's length, and that it is not compressed.
            return Ok(answer.get(5..).map(<[u8]>::to_vec));
        }
    }
}

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

/// Each as a literal, whose length fits in one byte.
fn headers(method: &str) -> Vec<u8> {
    let mut block = Vec::new();
    for (name, value) in [
        (":method", "POST"),
        (":scheme", "http"),
        (":path", method),
        (":authority", "localhost"),
        ("content-type", "application/grpc"),
        ("te", "trailers"),
    ] {
        block.push(0);
        for text in [name, value] {
            block.push(text.len() as u8);
            block.extend(text.bytes());
        }
    }
    block
}

/// A message that has only this text, as its first field.
pub fn message_of(text: &str) -> Vec<u8> {
    let (mut message, mut length) = (vec![1 << 3 | 2], text.len());
    while length >= 0x80 {
        message.push(length as u8 | 0x80);
        length >>= 7;
    }
    message.push(length as u8);
    message.extend(text.bytes());
    message
}

/// The fields of a protobuf message, by their numbers.
#[derive(Default)]
pub struct Message<'a> {
    numbers: Vec<(u64, u64)>,
    parts: Vec<(u64, &'a [u8])>,
}

impl<'a> Message<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let mut message = Self::default();
        while !bytes.is_empty() {
            let key = take_number(&mut bytes)?;
            let length = match key & 7 {
                0 => {
                    message.numbers.push((key >> 3, take_number(&mut bytes)?));
                    continue;
                }
                1 => 8,
                2 => usize::try_from(take_number(&mut bytes)?).ok()?,
                5 => 4,
                _ => return None,
            };
            message.parts.push((key >> 3, bytes.split_off(..length)?));
        }
        Some(message)
    }

    pub fn number(&self, field: u64) -> u64 {
        self.numbers.iter().find(|(found, _)| *found == field).map_or(0, |(_, number)| *number)
    }

    pub fn text(&self, field: u64) -> String {
        let found = self.parts.iter().find(|(found, _)| *found == field);
        found.map(|(_, bytes)| String::from_utf8_lossy(bytes).into_owned()).unwrap_or_default()
    }

    pub fn messages(&self, field: u64) -> Option<Vec<Self>> {
        self.parts.iter().filter(|(found, _)| *found == field).map(|(_, bytes)| Self::parse(bytes)).collect()
    }
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_read_back_and_a_cut_one_is_refused() {
        let text = "x".repeat(300);
        let bytes = message_of(&text);
        assert_eq!(bytes[..3], [0x0a, 0xac, 0x02]);
        assert_eq!(Message::parse(&bytes).unwrap().text(1), text);
        assert!(Message::parse(&bytes[..200]).is_none());
    }
}
