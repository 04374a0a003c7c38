//! What the built-in policies share. It uses the public SDK alone.

mod paths;
mod rulebook;
mod touches;

pub use paths::{Folders, could_be, fits_words, is_within};
pub use rulebook::{Objection, Rule, Rulebook};
pub use touches::{Touch, touches};

use wasmhook_shell::{MARKS, Script};

/// The question to ask about a line that could not be read to its end.
pub fn unparsed(script: &Script) -> Option<String> {
    let why = script.unparsed.as_ref()?;
    Some(format!(
        "This command line cannot be checked ({why}). Mend it, or split it into simpler commands."
    ))
}

/// A path or a command as a message quotes it: short, with `…` for what is not known.
pub fn quoted(text: impl ToString) -> String {
    let text = text.to_string().replace(MARKS, "…");
    let end = text.char_indices().nth(200).map_or(text.len(), |(end, _)| end);
    format!("`{}{}`", &text[..end], if end < text.len() { "…" } else { "" })
}

/// Whether a list of words with spaces between them holds this one.
pub fn among(list: &str, word: &str) -> bool {
    !word.is_empty() && list.contains(word) && list.split_ascii_whitespace().any(|known| known == word)
}
