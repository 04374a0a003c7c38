//! The globs with which a search picks its files, as ripgrep and the agents' search tools read them.

/// How many globs one search may stand for, once its braces are expanded.
pub const MAX_ALTERNATIVES: usize = 256;

/// The globs in a list that take files in. Spaces, and commas outside braces, separate them.
pub fn split(list: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_separator = |c: char| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c.is_whitespace() || (c == ',' && depth == 0)
    };
    let takes_in = |glob: &&str| !glob.is_empty() && !glob.starts_with('!');
    list.split(is_separator).filter(takes_in).collect()
}

/// The globs that these stand for, with no braces and each letter spelt plainly. `None` if there are too many.
pub fn alternatives(globs: &[&str]) -> Option<Vec<String>> {
    let mut pending: Vec<String> = globs.iter().map(|&glob| glob.into()).collect();
    let mut finished = Vec::new();
    while let Some(glob) = pending.pop() {
        let Some((before, items, after)) = innermost_braces(&glob) else {
            finished.push(spell_plainly(&glob));
            continue;
        };
        for item in items.split(',') {
            pending.push(format!("{before}{item}{after}"));
            if pending.len() + finished.len() > MAX_ALTERNATIVES {
                return None;
            }
        }
    }
    (finished.len() <= MAX_ALTERNATIVES).then_some(finished)
}

/// What stands before, inside and after the last braces to open.
fn innermost_braces(glob: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = glob.rsplit_once('{')?;
    let (items, after) = rest.split_once('}')?;
    Some((before, items, after))
}

/// `\.` and `[.]` are both a dot.
fn spell_plainly(glob: &str) -> String {
    let chars: Vec<char> = glob.chars().collect();
    let mut rest = chars.as_slice();
    let mut plain = String::new();
    while let ['\\', c, tail @ ..] | ['[', c, ']', tail @ ..] | [c, tail @ ..] = rest {
        plain.push(*c);
        rest = tail;
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_stands_for_plain_globs() {
        for (list, expected) in [
            ("*.ts", "*.ts"),
            ("a,b c,, d", "a b c d"),
            ("!a,b", "b"),
            ("*.{a,b},c", "*.a *.b c"),
            ("{a,b{1,2}}{x}", "ax b1x b2x"),
            ("a{,.bak}", "a a.bak"),
            (r"\.en[v] [ab]", ".env [ab]"),
            ("a} {b", "a} {b"),
        ] {
            let mut found = alternatives(&split(list)).unwrap();
            found.sort();
            found.dedup();
            assert_eq!(found.join(" "), expected, "{list}");
        }
    }

    #[test]
    fn the_alternatives_are_capped() {
        assert_eq!(alternatives(&[&"{a,b}".repeat(8)]).unwrap().len(), MAX_ALTERNATIVES);
        assert_eq!(alternatives(&[&"{a,b}".repeat(9)]), None);
        assert_eq!(alternatives(&["a"; MAX_ALTERNATIVES + 1]), None);
    }
}
