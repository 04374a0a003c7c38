//! Quote removal, and the backquoted commands that the parser leaves in a word's literal text.

use std::str::Chars;

use super::fields::{Fields, Quoting};
use crate::walk::Walker;
use crate::{UNKNOWN, cost};

impl Walker<'_> {
    pub(super) fn remove_quotes(&mut self, text: &str, fields: &mut Fields) {
        if !self.charge(text.len().saturating_mul(cost::SCANNED_BYTE)) {
            fields.push(UNKNOWN);
            return;
        }
        let mut rest = text;
        while let Some(at) = rest.find(special_characters(fields.quoting)) {
            fields.push_str(&rest[..at]);
            let mut chars = rest[at..].chars();
            let special = chars.next().unwrap_or_default();
            match (special, fields.quoting) {
                ('\\', _) => push_escaped(chars.next(), fields),
                ('`', _) => {
                    let code = take_backquoted(&mut chars);
                    let output = self.substitute(|walker| walker.walk_source(&code));
                    fields.push_expansion(&output);
                }
                ('\'', Quoting::Unquoted) => fields.quoting = Quoting::Single,
                ('"', Quoting::Unquoted) => fields.quoting = Quoting::Double,
                ('\'', Quoting::Single) | ('"', Quoting::Double) => fields.quoting = Quoting::Unquoted,
                _ => fields.push(special),
            }
            rest = chars.as_str();
        }
        if !rest.is_empty() {
            fields.push_str(rest);
        }
    }
}

fn special_characters(quoting: Quoting) -> &'static [char] {
    match quoting {
        Quoting::Single => &['\''],
        Quoting::Double | Quoting::Unquoted => &['\'', '"', '\\', '`'],
    }
}

/// Adds what a backslash and the character after it stand for.
fn push_escaped(escaped: Option<char>, fields: &mut Fields) {
    match escaped {
        // A line continuation.
        Some('\n') | None => {}
        Some(character @ ('$' | '`' | '"' | '\\')) => fields.push(character),
        Some(character) => {
            if fields.quoting == Quoting::Double {
                fields.push('\\');
            }
            fields.push(character);
        }
    }
}

/// Takes the code up to the closing backquote, without the backslashes that escape `` ` ``, `\` and `$`.
fn take_backquoted(chars: &mut Chars<'_>) -> String {
    let mut code = String::new();
    while let Some(character) = chars.next() {
        match character {
            '`' => break,
            '\\' if chars.as_str().starts_with(['`', '\\', '$']) => code.extend(chars.next()),
            _ => code.push(character),
        }
    }
    code
}

#[cfg(test)]
mod tests {
    use crate::testing::check_last_args as check;

    #[test]
    fn quotes_are_removed() {
        check("show a   b", &["a", "b"]);
        check(r#"show 'a b' "c d""#, &["a b", "c d"]);
        check(r#"show a'b'"c"d"#, &["abcd"]);
        check(r#"show '' """#, &["", ""]);
        check(r#"show "it's" 'a "b"'"#, &["it's", r#"a "b""#]);
        check("show '$HOME' '`pwd`' '~'", &["$HOME", "`pwd`", "~"]);
        check(r"show $'a\tb'", &["a\tb"]);
        check("show é 'ü ö'", &["é", "ü ö"]);
    }

    #[test]
    fn a_backslash_escapes_less_inside_quotes() {
        check(r"show a\ b \$HOME \q", &["a b", "$HOME", "q"]);
        check(r#"show "\$ \" \\ \q""#, &[r#"$ " \ \q"#]);
        check(r"show 'a\b\'", &[r"a\b\"]);
        check("show a\\\nb", &["ab"]);
    }

    #[test]
    fn backquotes_substitute_a_command() {
        check("show `pwd`/a", &["/shop/a"]);
        check("show `echo a b`", &["a", "b"]);
        check(r#"show "`echo a b`""#, &["a b"]);
    }
}
