//! What zsh takes and Bash does not. Agents on macOS run their commands in zsh.

use std::borrow::Cow;

use rable::{Node, NodeKind};

use crate::expand::as_written;

/// No longer list of qualifiers is looked for.
const MAX_QUALIFIERS: usize = 40;

/// Each operator of zsh, and what stands for it in Bash.
const OPERATORS: [(&str, &str); 3] = [("&|", "&"), (">! ", ">| "), (" =(", " <(")];

/// The nearest Bash to a text that Bash has refused. `None` if there is no zsh in it.
pub fn as_bash(source: &str) -> Option<String> {
    let mut bash = without_repeat_loops(&with_plain_globs(source));
    for (of_zsh, of_bash) in OPERATORS {
        bash = bash.replace(of_zsh, of_bash);
    }
    (bash != source).then_some(bash)
}

/// The same for a word that Bash takes, but for something else: `=(command)`, and `*(N)`.
pub fn word_as_bash(written: &str) -> Option<String> {
    let (before, inside) = written.strip_suffix(')')?.split_once('(')?;
    if before == "=" {
        return Some(format!("<({inside})"));
    }
    (before.ends_with('*') && are_qualifiers(inside)).then(|| before.into())
}

/// Takes the files of `>! FILE` out of a command's words. Bash reads that as an argument, and a write to `!`.
pub fn split_forced_files<'a>(words: &'a [Node], redirections: &[Node]) -> (Cow<'a, [Node]>, Vec<Node>) {
    let mut words = Cow::Borrowed(words);
    let mut forced = Vec::new();
    for redirection in redirections {
        if let NodeKind::Redirect { op, target, fd, varfd } = &redirection.kind
            && as_written(target) == Some("!")
            && let Some(at) = words.iter().position(|word| word.span.start > redirection.span.start)
        {
            forced.push(Node::empty(NodeKind::Redirect {
                op: op.clone(),
                target: Box::new(words.to_mut().remove(at)),
                fd: *fd,
                varfd: varfd.clone(),
            }));
        }
    }
    (words, forced)
}

/// `repeat 3; do …` becomes a loop of one round, which shows the same commands.
fn without_repeat_loops(source: &str) -> String {
    let mut pieces = source.split("repeat ");
    let mut bash = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let after_count = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        bash += if after_count.starts_with("; do") {
            "for _ in "
        } else {
            "repeat "
        };
        bash += piece;
    }
    bash
}

/// Drops glob qualifiers, such as the `(.)` of `*.ts(.)`, and makes `*.{a,b}` of `*.(a|b)`.
///
/// Qualifiers only narrow what a glob selects. Those that run code, `e` and `+`, are left in.
fn with_plain_globs(source: &str) -> String {
    let mut plain = String::new();
    for piece in source.split_inclusive(')') {
        let Some((before, inside)) = piece.strip_suffix(')').and_then(|open| open.rsplit_once('(')) else {
            plain += piece;
            continue;
        };
        let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        let is_path = !word.is_empty() && !word.ends_with(['$', '<', '>', '=', '(', ';', '&', '|']);
        // `dist(N)` is the way to name a file that may be missing.
        let is_glob = word.contains(['*', '?']) || matches!(inside, "N" | "N." | ".N" | "N/" | "/N");
        if is_path && is_glob && are_qualifiers(inside) {
            plain += before;
        } else if word.ends_with(['.', '/']) && are_alternatives(inside) {
            plain += &format!("{before}{{{}}}", inside.replace('|', ","));
        } else {
            plain += piece;
        }
    }
    plain
}

fn are_alternatives(text: &str) -> bool {
    text.contains('|') && text.chars().all(|c| c.is_alphanumeric() || "|._-*".contains(c))
}

fn are_qualifiers(text: &str) -> bool {
    let is_qualifier = |c: char| (c.is_ascii_alphanumeric() && c != 'e') || "./@=*%^-+,:[]#".contains(c);
    let calls_function = text
        .split('+')
        .skip(1)
        .any(|rest| rest.starts_with(char::is_alphabetic));
    (1..=MAX_QUALIFIERS).contains(&text.len()) && text.chars().all(is_qualifier) && !calls_function
}

#[cfg(test)]
mod tests {
    use crate::testing::{check_last_args as check, command_lines, last_command, parse};

    #[test]
    fn a_glob_is_read_without_its_qualifiers() {
        check("ls **/*.ts(.)", &["**/*.ts"]);
        check("ls *(D) dist(N/)", &["*", "dist"]);
        check("ls a/*(DN)", &["a/*"]);
        check("ls *.(ts|js)", &["*.ts", "*.js"]);
        check("a $(b); ls *.log(.om[1,3]) x/*.md(Nm+7)", &["*.log", "x/*.md"]);
    }

    #[test]
    fn code_in_them_is_not_passed_over() {
        for line in ["ls *.ts(e:a:)", "ls *.ts(+a)", "ls a(b)"] {
            assert!(parse(line).unparsed.is_some(), "{line}");
        }
    }

    #[test]
    fn no_command_is_hidden() {
        for line in [
            "a b &!",
            "a b &|",
            "repeat 3 a b",
            "repeat 3 { a b }",
            "repeat 3; do a b; done",
            "diff =(a b) c",
            "diff =(c | a b) c",
            "{ a b; } >! c",
            "echo ${(f)\"$(a b)\"}",
        ] {
            assert!(command_lines(line).contains(&"a b".into()), "{line}");
        }
    }

    #[test]
    fn flags_of_a_parameter() {
        check("x='a\nb'; show \"${(@f)x}\" ${(U)x}", &["a", "b", "<unknown>"]);
    }

    #[test]
    fn a_forced_write_counts_as_both_shells_read_it() {
        let command = last_command("a b >! c d");
        assert_eq!(command.to_string(), "a b d");
        assert!(command.redirects.iter().map(|file| file.target.text()).eq(["!", "c"]));
    }
}
