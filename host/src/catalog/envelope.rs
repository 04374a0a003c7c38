//! The checksum on every cache file. It trails the body, so that compiled code can be mapped in place.

use std::io::{self, Read};

use crc32fast::Hasher;

/// Names the format. Change it with any cached type, and older entries read as missing.
const MAGIC: [u8; 4] = *b"whc1";
const TRAILER: usize = 8;

/// The name is summed too, so that one good entry cannot pass for another.
fn hasher(name: &str) -> Hasher {
    let mut hasher = Hasher::new();
    hasher.update(name.as_bytes());
    hasher
}

fn trailer(hasher: Hasher) -> Vec<u8> {
    [hasher.finalize().to_le_bytes(), MAGIC].concat()
}

pub fn seal(name: &str, mut body: Vec<u8>) -> Vec<u8> {
    let mut hasher = hasher(name);
    hasher.update(&body);
    body.extend(trailer(hasher));
    body
}

pub fn open<'a>(name: &str, sealed: &'a [u8]) -> Option<&'a [u8]> {
    is_whole(name, sealed, sealed.len() as u64)
        .ok()?
        .then(|| &sealed[..sealed.len() - TRAILER])
}

/// Checks `length` bytes through a small buffer, which is cheaper than faulting in a large one.
pub fn is_whole(name: &str, mut sealed: impl Read, length: u64) -> io::Result<bool> {
    let Some(mut left) = length.checked_sub(TRAILER as u64) else {
        return Ok(false);
    };
    let (mut hasher, mut buffer) = (hasher(name), [0; 16 << 10]);
    while left > 0 {
        let size = left.min(buffer.len() as u64) as usize;
        sealed.read_exact(&mut buffer[..size])?;
        hasher.update(&buffer[..size]);
        left -= size as u64;
    }
    sealed.read_exact(&mut buffer[..TRAILER])?;
    Ok(buffer[..TRAILER] == trailer(hasher))
}
