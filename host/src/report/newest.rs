//! A list that keeps its newest items, up to a number and a size.

use std::collections::VecDeque;

/// Keeps the page quick to open, however long the texts are.
const MAX_BYTES: usize = 8 << 20;

pub trait Listed {
    fn time(&self) -> &str;

    /// Roughly, in bytes.
    fn size(&self) -> usize;
}

/// Items come roughly in order of time.
pub struct Newest<T> {
    items: VecDeque<T>,
    max_items: usize,
    bytes: usize,
    pub omitted: usize,
}

impl<T: Listed> Newest<T> {
    pub fn up_to(max_items: usize) -> Self {
        Self {
            items: VecDeque::new(),
            max_items,
            bytes: 0,
            omitted: 0,
        }
    }

    pub fn push(&mut self, item: T) {
        self.bytes += item.size();
        self.items.push_back(item);
        while (self.items.len() > self.max_items || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.items.pop_front()
        {
            self.bytes -= oldest.size();
            self.omitted += 1;
        }
    }

    /// The newest first.
    pub fn finish(self) -> Vec<T> {
        let mut items: Vec<T> = self.items.into_iter().rev().collect();
        items.sort_by(|one, other| other.time().cmp(one.time()));
        items
    }
}

pub fn size_of(texts: &[&Option<String>]) -> usize {
    texts.iter().copied().flatten().map(String::len).sum()
}
