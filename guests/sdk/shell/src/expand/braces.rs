//! Brace expansion: from `a{b,c}` to `ab` and `ac`, as text that the other expansions have yet to see.

use rable::{Node, NodeKind};

const MAX_ALTERNATIVES: usize = 256;
const MAX_NESTING: usize = 4;

/// `None` leaves the word as it is: it has no `{a,b}`, has too many alternatives, or holds more than text and
/// plain variables.
pub fn expand(parts: &[Node]) -> Option<Vec<String>> {
    if !parts.iter().any(is_list) {
        return None;
    }
    let mut words = vec![String::new()];
    for part in parts {
        let endings = match &part.kind {
            NodeKind::BraceExpansion { content } => alternatives(content, 0),
            NodeKind::WordLiteral { value } => vec![value.clone()],
            NodeKind::ParamExpansion { param, op: None, .. } => vec![format!("${{{param}}}")],
            _ => return None,
        };
        if words.len() * endings.len() > MAX_ALTERNATIVES {
            return None;
        }
        words = combine(&words, &endings);
    }
    Some(words)
}

/// A list such as `{a,b}`, and not a sequence such as `{1..9}`.
fn is_list(part: &Node) -> bool {
    matches!(&part.kind, NodeKind::BraceExpansion { content } if content.contains(','))
}

fn combine(starts: &[String], endings: &[String]) -> Vec<String> {
    let mut words = Vec::new();
    for start in starts {
        for ending in endings {
            words.push(format!("{start}{ending}"));
        }
    }
    words
}

/// Expands the innermost braces first, which gives the same set as Bash, but in another order and with repeats.
fn alternatives(text: &str, depth: usize) -> Vec<String> {
    let Some(List {
        preamble,
        items,
        postscript,
    }) = List::innermost(text)
    else {
        return vec![text.into()];
    };
    if depth >= MAX_NESTING {
        return vec![text.into()];
    }
    let mut all = Vec::new();
    for item in items.split(',') {
        all.extend(alternatives(&format!("{preamble}{item}{postscript}"), depth + 1));
        // Enough for the caller to see that there are too many.
        if all.len() > MAX_ALTERNATIVES {
            break;
        }
    }
    all
}

/// `preamble{items}postscript`.
struct List<'a> {
    preamble: &'a str,
    items: &'a str,
    postscript: &'a str,
}

impl<'a> List<'a> {
    /// The first braces to close, if they hold a list.
    fn innermost(text: &'a str) -> Option<Self> {
        let (start, postscript) = text.split_once('}')?;
        let (preamble, items) = start.rsplit_once('{')?;
        items.contains(',').then_some(Self {
            preamble,
            items,
            postscript,
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::last_args;

    /// Neither order nor repeats are compared.
    #[track_caller]
    fn check(line: &str, expected: &[&str]) {
        let mut args = last_args(line);
        args.sort();
        args.dedup();
        assert_eq!(args, expected, "{line}");
    }

    #[test]
    fn a_list_gives_a_word_for_each_item() {
        check("show a{b,c}d", &["abd", "acd"]);
        check("show a{,.bak}", &["a", "a.bak"]);
        check("show {a,b}{1,2}", &["a1", "a2", "b1", "b2"]);
        check("show {a,b{1,2}}", &["a", "b1", "b2"]);
    }

    #[test]
    fn the_other_expansions_come_after() {
        check("x=d; show $x/{a,b}", &["d/a", "d/b"]);
        check("show ~/{a,b}", &["/home/dev/a", "/home/dev/b"]);
        check("show 'a b'{1,2}", &["a b1", "a b2"]);
    }

    #[test]
    fn other_braces_are_text() {
        check("show {} {a}", &["{a}", "{}"]);
        check(r#"show '{a,b}' "{c,d}""#, &["{a,b}", "{c,d}"]);
    }
}
