//! Cutting text to size, and making it safe to print.

/// The most that a guest may say in one text.
pub const TEXT_LIMIT: usize = 64 << 10;
/// The byte-order mark that some editors put first in a file.
pub const BOM: &str = "\u{feff}";

pub fn cut_chars(text: &str, count: usize) -> &str {
    match text.char_indices().nth(count) {
        Some((end, _)) => &text[..end],
        None => text,
    }
}

pub fn cut_bytes(text: &str, count: usize) -> &str {
    &text[..text.floor_char_boundary(count)]
}

pub fn last_bytes(text: &str, count: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(count))..]
}

/// Text that cannot drive a terminal. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    escape_except(text, &['\n', '\t'])
}

/// The same on one line.
pub fn one_line(text: &str) -> String {
    escape_except(text, &[])
}

/// JSON that cannot drive a terminal: serde_json leaves DEL and the C1 controls as they are.
pub fn printable_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if c > '~' && drives_terminal(c) {
            out += &format!("\\u{:04x}", c as u32);
        } else {
            out.push(c);
        }
    }
    out
}

/// Control characters, and those that break a line or change the direction of text.
fn drives_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_except(text: &str, kept: &[char]) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if drives_terminal(c) && !kept.contains(&c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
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
    let word = word.to_lowercase();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
    let best = *known.iter().min_by_key(|candidate| distance(candidate))?;
    (distance(best) <= 2).then_some(best)
}

/// The items with commas between them, or `none`.
pub fn list_or_none(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() {
        "none".into()
    } else {
        items.join(", ")
    }
}

/// One word of a shell command, quoted if it has to be.
pub fn shell_word(path: &std::path::Path) -> String {
    if let Some(text) = path.to_str()
        && !text.contains(drives_terminal)
    {
        return shlex::try_quote(text).unwrap_or_default().into_owned();
    }
    // Such a name would not survive being shown and pasted, so the shell spells it out.
    let mut format = String::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        if byte.is_ascii_alphanumeric() || b"/._ ".contains(&byte) {
            format.push(byte.into());
        } else {
            format += &format!("\\{byte:03o}");
        }
    }
    format!("\"$(printf '{format}')\"")
}
