//! A query's result, and the bounds on it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::{DbError, Value};

pub const MAX_ROWS: u32 = 10_000;
pub const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// More rows matched than were asked for.
    pub truncated: bool,
}

/// Gathers rows within the bounds on their number and size.
pub struct RowCollector {
    gathered: Rows,
    max_rows: usize,
    bytes: usize,
}

impl RowCollector {
    pub fn new(columns: Vec<String>, max_rows: u32) -> Self {
        let gathered = Rows {
            columns: made_unique(columns),
            ..Rows::default()
        };
        Self {
            gathered,
            max_rows: max_rows as usize,
            bytes: 0,
        }
    }

    /// Breaks at the first row too many, which is not kept.
    pub fn push(&mut self, row: Vec<Value>) -> Result<ControlFlow<()>, DbError> {
        if self.gathered.rows.len() == self.max_rows {
            self.gathered.truncated = true;
            return Ok(ControlFlow::Break(()));
        }
        self.bytes += row.iter().map(size).sum::<usize>();
        if self.bytes > MAX_BYTES {
            return Err(DbError::TooLarge);
        }
        self.gathered.rows.push(row);
        Ok(ControlFlow::Continue(()))
    }

    pub fn finish(self) -> Rows {
        self.gathered
    }
}

/// A repeated name becomes `id:1`, so that no column is lost to a reader that goes by name.
fn made_unique(columns: Vec<String>) -> Vec<String> {
    let mut times_seen: HashMap<String, usize> = HashMap::new();
    let mut unique = Vec::new();
    for name in columns {
        let seen = times_seen.entry(name.clone()).or_default();
        unique.push(if *seen == 0 { name } else { format!("{name}:{seen}") });
        *seen += 1;
    }
    unique
}

/// Even an empty value counts as much as a number.
fn size(value: &Value) -> usize {
    let length = match value {
        Value::Text(text) => text.len(),
        Value::Blob(bytes) => bytes.len(),
        _ => 0,
    };
    length.max(size_of::<i64>())
}
