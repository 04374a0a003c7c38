//! Reads the payload: one JSON value, within a size and a time.

use std::io::{self, BufReader, Read};
use std::time::Instant;

use serde::de::IgnoredAny;

use crate::agents::Event;
use crate::agents::wire::{self, Hints, PAYLOAD_LIMIT};

use crate::util::clock;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Standard input, with a copy of all that has come.
struct Input {
    until: Option<Instant>,
    bytes: Vec<u8>,
    /// How much of `bytes` the parser has had.
    given: usize,
}

impl Input {
    /// Whether more came.
    fn fill(&mut self) -> io::Result<bool> {
        if self.bytes.len() > PAYLOAD_LIMIT {
            return Err(io::Error::other("is larger than 16 MiB"));
        }

        self.bytes.try_reserve(4096)?;
        match crate::os::stdin::read(&mut self.bytes, self.until) {
            Ok(count) => Ok(count > 0),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                Err(io::Error::other("did not end before the deadline"))
            }
            Err(error) => Err(io::Error::other(format!("cannot be read: {error}"))),
        }
    }

    /// The length of the first complete value, or of everything if there is none.
    fn first_value(&mut self) -> io::Result<usize> {
        loop {
            let rest = &self.bytes[self.given..];
            if rest.starts_with(BOM) {
                self.given += BOM.len();
            } else if !(BOM.starts_with(rest) && self.fill()?) {
                break;
            }
        }
        let start = self.given;
        let mut values =
            serde_json::Deserializer::from_reader(BufReader::with_capacity(1024, &mut *self)).into_iter::<IgnoredAny>();
        match (values.next(), start + values.byte_offset()) {
            (Some(Ok(_)), end) if end > PAYLOAD_LIMIT => Err(io::Error::other("is larger than 16 MiB")),
            (Some(Ok(_)), end) => Ok(end),
            (Some(Err(error)), _) if error.is_io() => Err(error.into()),
            _ => Ok(self.bytes.len()),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.given == self.bytes.len() {
            self.fill()?;
        }
        let count = (&self.bytes[self.given..]).read(buffer)?;
        self.given += count;
        Ok(count)
    }
}

/// Stops at the end of the value, so an agent that keeps the stream open holds nothing up.
fn read_payload(until: Option<Instant>) -> (Vec<u8>, Option<String>) {
    let mut input = Input {
        until,
        bytes: Vec::new(),
        given: 0,
    };
    let read = input.first_value();
    // The start of a refused payload is enough to tell its agent and event.
    input.bytes.truncate(*read.as_ref().unwrap_or(&(64 << 10)));
    (input.bytes, read.err().map(|error| format!("the payload {error}")))
}

pub fn read_event(hints: &Hints, until: Option<Instant>) -> Event {
    let time = clock::now();
    let (bytes, fault) = read_payload(until);
    wire::read_with_fault(&bytes, fault, hints, time)
}
