//! Reads the payload: one JSON value, within a size and a time.

use std::io::{self, BufReader, Read};
use std::time::Instant;

use serde::de::IgnoredAny;

use crate::agents::Event;
use crate::agents::wire::{self, Hints, PAYLOAD_LIMIT};
use crate::os;
use crate::util::clock;
use crate::util::text::BOM;

/// The start of a payload that cannot be read whole is enough to tell its agent and its event.
const KEPT_AFTER_FAULT: usize = 64 << 10;

/// Stops at the end of the JSON value, so an agent that keeps the stream open holds nothing up.
pub fn read_event(hints: &Hints, deadline: Option<Instant>) -> Event {
    let time = clock::now();
    let mut input = Input {
        deadline,
        received: Vec::new(),
        parsed: 0,
    };
    let (length, fault) = match input.read_first_value() {
        Ok(length) => (length, None),
        Err(error) => (KEPT_AFTER_FAULT, Some(format!("the payload {error}"))),
    };
    input.received.truncate(length);
    let mut event = wire::read_with_fault(&input.received, fault, hints, time);
    if let Some(fault) = event.agent.find_path_fault(&event) {
        event.input_fault = Some(fault);
    }
    event
}

/// Standard input, with a copy of all that has come.
struct Input {
    deadline: Option<Instant>,
    received: Vec<u8>,
    /// How much of `received` the parser has had.
    parsed: usize,
}

impl Input {
    /// Gives where the first whole value ends, or else the length of all that came.
    fn read_first_value(&mut self) -> io::Result<usize> {
        self.skip_byte_order_marks()?;
        let start = self.parsed;
        let reader = BufReader::with_capacity(1024, &mut *self);
        let mut values = serde_json::Deserializer::from_reader(reader).into_iter::<IgnoredAny>();
        let first = values.next();
        let end = start + values.byte_offset();
        match first {
            Some(Ok(_)) if end > PAYLOAD_LIMIT => Err(too_large()),
            Some(Ok(_)) => Ok(end),
            Some(Err(error)) if error.is_io() => Err(error.into()),
            // What is wrong with the JSON is for `wire` to say.
            Some(Err(_)) | None => Ok(self.received.len()),
        }
    }

    fn skip_byte_order_marks(&mut self) -> io::Result<()> {
        loop {
            let rest = &self.received[self.parsed..];
            if rest.starts_with(BOM.as_bytes()) {
                self.parsed += BOM.len();
                continue;
            }
            let may_be_part_of_one = BOM.as_bytes().starts_with(rest);
            if !may_be_part_of_one || self.receive()? == 0 {
                return Ok(());
            }
        }
    }

    /// Gives how many more bytes came: 0 at the end of the input.
    fn receive(&mut self) -> io::Result<usize> {
        if self.received.len() > PAYLOAD_LIMIT {
            return Err(too_large());
        }
        if is_overdue(self.received.len(), self.deadline, Instant::now()) {
            return Err(too_late());
        }
        self.received.try_reserve(4096)?;
        os::stdin::read(&mut self.received, self.deadline).map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut => too_late(),
            _ => io::Error::other(format!("cannot be read: {error}")),
        })
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.parsed == self.received.len() {
            self.receive()?;
        }
        let count = (&self.received[self.parsed..]).read(buffer)?;
        self.parsed += count;
        Ok(count)
    }
}

/// A read times out only when the input pauses, so input that keeps coming is stopped here.
/// Its start is read however late it is, since the reply depends on the agent and the event.
fn is_overdue(received: usize, deadline: Option<Instant>, now: Instant) -> bool {
    received >= KEPT_AFTER_FAULT && deadline.is_some_and(|deadline| now >= deadline)
}

fn too_large() -> io::Error {
    io::Error::other("is larger than 16 MiB")
}

fn too_late() -> io::Error {
    io::Error::other("did not end before the deadline")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn input_that_keeps_coming_is_overdue_once_its_start_is_read() {
        let passed = Instant::now();
        let now = passed + Duration::from_secs(1);
        let to_come = now + Duration::from_secs(1);
        let cases = [
            (KEPT_AFTER_FAULT, Some(passed), true),
            (KEPT_AFTER_FAULT - 1, Some(passed), false),
            (PAYLOAD_LIMIT, Some(to_come), false),
            (PAYLOAD_LIMIT, None, false),
        ];
        for (received, deadline, expected) in cases {
            assert_eq!(
                is_overdue(received, deadline, now),
                expected,
                "{received} bytes, {deadline:?}"
            );
        }
    }
}
