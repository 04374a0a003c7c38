//! Brace expansion: from `a{b,c}` to `ab` and `ac`, as text that the other expansions have yet to see.

use rable::{Node, NodeKind};

use crate::limits::Limit;

/// What one word may expand to, with a byte for the end of each alternative.
const MAX_BYTES: usize = 256 << 10;

/// `None` leaves the word as it is: it has no `{a,b}`, or holds more than text and plain variables.
pub fn expand(parts: &[Node]) -> Result<Option<Vec<String>>, Limit> {
    if !parts.iter().any(is_list) {
        return Ok(None);
    }
    let mut words = vec![String::new()];
    for part in parts {
        let endings = match &part.kind {
            NodeKind::BraceExpansion { content } => alternatives(content)?,
            NodeKind::WordLiteral { value } => vec![value.clone()],
            NodeKind::ParamExpansion { param, op: None, .. } => vec![format!("${{{param}}}")],
            _ => return Ok(None),
        };
        words = combine(&words, &endings)?;
    }
    Ok(Some(words))
}

/// A list such as `{a,b}`, and not a sequence such as `{1..9}`.
fn is_list(part: &Node) -> bool {
    matches!(&part.kind, NodeKind::BraceExpansion { content } if content.contains(','))
}

/// Such as `{1..9}`, `{a..z..2}` and zsh's `{1..$n}`. The shell leaves `{main..topic}` as it is.
pub fn is_sequence(braces: &str) -> bool {
    let is_number = |text: &str| text.parse::<i64>().is_ok() || text.starts_with('$');
    let is_letter = |text: &str| matches!(text.as_bytes(), [byte] if byte.is_ascii_alphabetic());
    let parts: Vec<&str> = braces.trim_matches(['{', '}']).split("..").collect();
    let (first, last) = match parts[..] {
        [first, last] => (first, last),
        [first, last, step] if is_number(step) => (first, last),
        _ => return false,
    };
    (is_number(first) && is_number(last)) || (is_letter(first) && is_letter(last))
}

fn combine(starts: &[String], endings: &[String]) -> Result<Vec<String>, Limit> {
    let mut words = Words::default();
    for start in starts {
        for ending in endings {
            words.push(format!("{start}{ending}"))?;
        }
    }
    Ok(words.all)
}

/// In Bash's order. It recurses only into nested braces, whose depth is limited before parsing.
fn alternatives(text: &str) -> Result<Vec<String>, Limit> {
    let mut words = vec![String::new()];
    let mut rest = text;
    while let Some(list) = List::first_in(rest) {
        let mut endings = Words::default();
        for item in list.items {
            for alternative in alternatives(item)? {
                endings.push(format!("{}{alternative}", list.preamble))?;
            }
        }
        words = combine(&words, &endings.all)?;
        rest = list.postscript;
    }
    combine(&words, &[rest.into()])
}

/// Words that stay within [`MAX_BYTES`].
#[derive(Default)]
struct Words {
    all: Vec<String>,
    bytes: usize,
}

impl Words {
    fn push(&mut self, word: String) -> Result<(), Limit> {
        self.bytes += word.len() + 1;
        if self.bytes > MAX_BYTES {
            return Err(Limit::Budget);
        }
        self.all.push(word);
        Ok(())
    }
}

/// `preamble{item,item}postscript`.
struct List<'a> {
    preamble: &'a str,
    items: Vec<&'a str>,
    postscript: &'a str,
}

impl<'a> List<'a> {
    /// The first braces that hold a comma of their own.
    fn first_in(text: &'a str) -> Option<Self> {
        text.match_indices('{').find_map(|(open, _)| Self::at(text, open))
    }

    fn at(text: &'a str, open: usize) -> Option<Self> {
        let mut items = Vec::new();
        let mut item_start = open + 1;
        let mut depth = 0;
        for (index, byte) in text.bytes().enumerate().skip(item_start) {
            match byte {
                b'{' => depth += 1,
                b'}' if depth > 0 => depth -= 1,
                b',' | b'}' if depth == 0 => {
                    items.push(&text[item_start..index]);
                    item_start = index + 1;
                    if byte == b'}' {
                        return (items.len() > 1).then(|| Self {
                            preamble: &text[..open],
                            items,
                            postscript: &text[item_start..],
                        });
                    }
                }
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check_last_args as check, last_args, parse};

    #[test]
    fn a_list_gives_a_word_for_each_item() {
        check("show a{b,c}d", &["abd", "acd"]);
        check("show a{,.bak}", &["a", "a.bak"]);
        check("show {a,b}{1,2}", &["a1", "a2", "b1", "b2"]);
        check("show {a,b{1,2}}", &["a", "b1", "b2"]);
    }

    #[test]
    fn many_or_deep_alternatives_are_all_found_or_reported() {
        check("show {a,{b,{c,{d,{e,{f,g}}}}}}", &["a", "b", "c", "d", "e", "f", "g"]);
        check("show {a,b{1..2}}", &["a", "b<name>"]);
        assert_eq!(last_args(&format!("show {}", "{a,b}".repeat(10))).len(), 1024);
        assert!(parse(&format!("show {}", "{a,b}".repeat(40))).unparsed.is_some());
    }

    #[test]
    fn a_sequence_stands_for_some_name() {
        check(
            "show a{1..3}.md {01..10..2} {a..c}",
            &["a<name>.md", "<name>", "<name>"],
        );
        check("show {a,b}{-1..1}", &["a<name>", "b<name>"]);
        check("for i in {1..3}; do show a$i; done", &["a<name>"]);
        check(
            r#"show {main..topic} '{1..3}' "{1..3}""#,
            &["{main..topic}", "{1..3}", "{1..3}"],
        );
        check("x={1..3}; show $x", &["{1..3}"]);
    }

    #[test]
    fn the_other_expansions_come_after() {
        check("x=d; show $x/{a,b}", &["d/a", "d/b"]);
        check("show ~/{a,b}", &["/home/dev/a", "/home/dev/b"]);
        check("show 'a b'{1,2}", &["a b1", "a b2"]);
    }

    #[test]
    fn other_braces_are_text() {
        check("show {} {a}", &["{}", "{a}"]);
        check(r#"show '{a,b}' "{c,d}""#, &["{a,b}", "{c,d}"]);
    }
}
