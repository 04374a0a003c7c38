//! Wording that the policies' messages share.

use wasmhook_shell::{MARKS, Script};

const MAX_QUOTED_CHARS: usize = 200;

/// The question to ask about a line that could not be read to its end.
pub fn unparsed_question(script: &Script) -> Option<String> {
    let why = script.unparsed.as_ref()?;
    Some(format!(
        "This command line cannot be checked ({why}). Mend it, or split it into simpler commands."
    ))
}

/// A path or a command as a message quotes it: short, with `…` for what is not known.
pub fn quoted(text: &str) -> String {
    let text = text.replace(MARKS, "…");
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &str) {
        assert_eq!(quoted(text), expected);
    }

    #[test]
    fn a_quote_is_short_and_has_no_marks() {
        check("a b", "`a b`");
        check(&format!("{}/a", wasmhook_shell::UNKNOWN), "`…/a`");
        let longest = "é".repeat(MAX_QUOTED_CHARS);
        check(&longest, &format!("`{longest}`"));
        check(&format!("{longest}é"), &format!("`{longest}…`"));
    }
}
