/// The most that a guest may say in one text.
pub const TEXT_LIMIT: usize = 64 << 10;

pub fn cut_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

pub fn cut_bytes(text: &str, count: usize) -> &str {
    &text[..text.floor_char_boundary(count)]
}

/// Text that cannot drive a terminal. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    escape(text, |c| c == '\n' || c == '\t')
}

/// The same on one line.
pub fn one_line(text: &str) -> String {
    escape(text, |_| false)
}

/// JSON that cannot drive a terminal: serde_json leaves DEL and the C1 controls as they are.
pub fn printable_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if c > '~' && drives_terminal(c) {
            out += &format!("\\u{:04x}", c as u32)
        } else {
            out.push(c)
        }
    }
    out
}

fn drives_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, keep: impl Fn(char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if drives_terminal(c) && !keep(c) {
            out.extend(c.escape_default())
        } else {
            out.push(c)
        }
    }
    out
}

/// The line, counted from 1, that holds a byte offset.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// The known word that `word` is probably a misspelling of.
pub fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let distance = |known: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), &known.to_lowercase());
    known
        .iter()
        .copied()
        .min_by_key(distance)
        .filter(|known| distance(known) <= 2)
}
