//! What the small stored files share: they start with a JSON object, whose `v` is the version of their format.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::disk;

#[derive(Deserialize)]
struct AnyFormat {
    v: u64,
}

/// Whether a later release has written it, so that nothing but its `v` can be relied on.
pub fn is_later(text: &str, known_version: u64) -> bool {
    let first = serde_json::Deserializer::from_str(text).into_iter().next();
    matches!(first, Some(Ok(AnyFormat { v })) if v > known_version)
}

/// For before a file is replaced. A damaged one may go, but a later release's holds what this one cannot write again.
pub fn refuse_later(path: &Path, known_version: u64) -> io::Result<()> {
    if is_later(&disk::read_text(path).unwrap_or_default(), known_version) {
        let path = path.display();
        let problem = format!("{path} is in a later format; upgrade wasmhook, or delete that file");
        return Err(io::Error::new(io::ErrorKind::Unsupported, problem));
    }
    Ok(())
}

/// A line of JSON, and a line with its checksum. For a file in which damage that still parses could let more through.
pub fn seal(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let line = serde_json::to_string(value)?;
    Ok(format!("{line}\n{}\n", checksum(&line)).into())
}

/// `None` unless it is as [`seal`] left it.
pub fn unseal<T: DeserializeOwned>(text: &str) -> Option<T> {
    let (line, rest) = text.split_once('\n')?;
    if rest.strip_suffix('\n')? != checksum(line) {
        return None;
    }
    serde_json::from_str(line).ok()
}

fn checksum(line: &str) -> String {
    format!("{:08x}", crc32fast::hash(line.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_changed_bit_and_no_cut_goes_unnoticed() {
        let open = |bytes: &[u8]| unseal::<serde_json::Value>(&String::from_utf8_lossy(bytes));
        let value = serde_json::json!({ "v": 1, "text": "two\nlines" });
        let whole = seal(&value).unwrap();
        assert_eq!(open(&whole), Some(value));
        for position in 0..whole.len() {
            assert_eq!(open(&whole[..position]), None);
            for bit in 0..8 {
                let mut damaged = whole.clone();
                damaged[position] ^= 1 << bit;
                assert_eq!(open(&damaged), None);
            }
        }
    }
}
