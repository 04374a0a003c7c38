//! How much text an agent passes on to its model whole.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextLimit {
    Bytes(usize),
    /// As JavaScript counts them: UTF-16 code units.
    Characters(usize),
}

impl TextLimit {
    pub fn size(self) -> usize {
        match self {
            Self::Bytes(size) | Self::Characters(size) => size,
        }
    }

    pub fn measure_char(self, c: char) -> usize {
        match self {
            Self::Bytes(_) => c.len_utf8(),
            Self::Characters(_) => c.len_utf16(),
        }
    }

    pub fn measure(self, text: &str) -> usize {
        text.chars().map(|c| self.measure_char(c)).sum()
    }
}
