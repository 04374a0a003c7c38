//! Reads `HEAD` in a repository that keeps its refs in a reftable, as git's `Documentation/technical/reftable` lays it out.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::disk::{self, MIB};

/// A table is sorted by name, so `HEAD` is in its first blocks, before all of `refs/`. No block is larger than this.
const MAX_BLOCK: u64 = 16 * MIB;
/// git may merge tables, and delete the old ones, between our reading of the list and of a table.
const ATTEMPTS: usize = 5;

/// What one table says of `HEAD`.
#[derive(Debug, PartialEq)]
enum Head {
    Symbolic(String),
    Detached,
    NotListed,
}

/// The ref that `HEAD` names, such as `refs/heads/main`. `None` when it is detached.
pub fn head(git_dir: &Path) -> io::Result<Option<String>> {
    let folder = git_dir.join("reftable");
    for _ in 1..ATTEMPTS {
        if let Some(head) = disk::optional(head_in_stack(&folder))? {
            return Ok(head);
        }
    }
    head_in_stack(&folder)
}

/// The newest table that lists `HEAD` decides.
fn head_in_stack(folder: &Path) -> io::Result<Option<String>> {
    for name in disk::read_text(&folder.join("tables.list"))?.lines().rev() {
        let mut table = Vec::new();
        File::open(folder.join(name))?.take(MAX_BLOCK).read_to_end(&mut table)?;
        match head_in_table(&table) {
            Some(Head::Symbolic(target)) => return Ok(Some(target)),
            Some(Head::Detached) => return Ok(None),
            Some(Head::NotListed) => {}
            None => return Err(io::Error::other(format!("the reftable {name} is damaged"))),
        }
    }
    Err(io::Error::other("its reftables have no HEAD"))
}

/// `None` if the table is damaged, as for the functions below.
fn head_in_table(table: &[u8]) -> Option<Head> {
    let (header_length, hash_length) = match (table.get(..5)?, table.get(24..28)?) {
        (b"REFT\x01", _) => (24, 20),
        (b"REFT\x02", b"sha1") => (28, 20),
        (b"REFT\x02", b"s256") => (28, 32),
        _ => return None,
    };
    // The first block counts the file's header as its own.
    let (mut block_start, mut type_at) = (0, header_length);
    while *table.get(type_at)? == b'r' {
        let block_end = block_start + big_endian(table.get(type_at + 1..type_at + 4)?);
        let mut records = Records::of_block(table.get(type_at + 4..block_end)?, hash_length)?;
        while !records.rest.is_empty() {
            let value = records.read_record()?;
            match records.name.as_slice().cmp(b"HEAD") {
                Ordering::Less => {}
                Ordering::Equal => return Some(value),
                Ordering::Greater => return Some(Head::NotListed),
            }
        }
        let padding = table[block_end..].iter().take_while(|&&byte| byte == 0).count();
        block_start = block_end + padding;
        type_at = block_start;
    }
    Some(Head::NotListed)
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| (number << 8) | usize::from(byte))
}

/// The ref records of one block.
struct Records<'a> {
    rest: &'a [u8],
    hash_length: usize,
    /// The last record's name, whose start the next one shares.
    name: Vec<u8>,
}

impl<'a> Records<'a> {
    /// A block ends with offsets of three bytes each, and then their count.
    fn of_block(block: &'a [u8], hash_length: usize) -> Option<Self> {
        let (before_count, count) = block.split_last_chunk::<2>()?;
        let records_length = before_count.len().checked_sub(3 * big_endian(count))?;
        Some(Self {
            rest: &before_count[..records_length],
            hash_length,
            name: Vec::new(),
        })
    }

    /// Sets `name`, and gives what the record would mean if it were that of `HEAD`.
    fn read_record(&mut self) -> Option<Head> {
        let shared_length = self.varint()?;
        let length_and_type = self.varint()?;
        let suffix = self.bytes(length_and_type >> 3)?;
        self.name.truncate(shared_length);
        self.name.extend(suffix);
        let _update_index = self.varint()?;
        match length_and_type & 0b111 {
            hashes @ 0..=2 => {
                self.bytes(hashes * self.hash_length)?;
                Some(Head::Detached)
            }
            3 => {
                let length = self.varint()?;
                Some(Head::Symbolic(String::from_utf8_lossy(self.bytes(length)?).into()))
            }
            _ => None,
        }
    }

    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    /// git's own encoding, in which each further byte adds one before it shifts.
    fn varint(&mut self) -> Option<usize> {
        let mut byte = *self.rest.split_off_first()?;
        let mut value = usize::from(byte & 0x7f);
        while byte & 0x80 != 0 {
            byte = *self.rest.split_off_first()?;
            value = value.checked_add(1)?.checked_mul(0x80)? | usize::from(byte & 0x7f);
        }
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A table of one block, with `AUTO_MERGE` and then `record`.
    fn table(record: &[u8]) -> Vec<u8> {
        let records = [b"\x00\x51AUTO_MERGE\x00", &[7; 20][..], record].concat();
        let block_length = u8::try_from(28 + records.len() + 5).unwrap();
        let header = [b"REFT\x01", &[0; 19][..]].concat();
        [
            &header,
            &[b'r', 0, 0, block_length][..],
            &records,
            &[0, 0, 28, 0, 1],
            &header,
        ]
        .concat()
    }

    #[test]
    fn what_a_table_says_of_head() {
        let on_main = Head::Symbolic("refs/heads/main".into());
        assert_eq!(
            head_in_table(&table(b"\x00\x23HEAD\x00\x0frefs/heads/main")),
            Some(on_main)
        );
        let detached = [b"\x00\x21HEAD\x80\x01", &[7; 20][..]].concat();
        assert_eq!(head_in_table(&table(&detached)), Some(Head::Detached));
        assert_eq!(head_in_table(&table(b"\x00\x30refs/a\x00")), Some(Head::NotListed));
        assert_eq!(head_in_table(&table(b"")), Some(Head::NotListed));
    }

    #[test]
    fn damage_is_no_panic_and_a_cut_table_is_no_answer() {
        let whole = table(b"\x00\x23HEAD\x00\x0frefs/heads/main");
        for at in 0..whole.len() - 24 {
            assert_eq!(head_in_table(&whole[..at]), None, "cut at {at}");
            for byte in [0, 0x7f, 0xff] {
                let mut damaged = whole.clone();
                damaged[at] = byte;
                head_in_table(&damaged);
            }
        }
    }
}
