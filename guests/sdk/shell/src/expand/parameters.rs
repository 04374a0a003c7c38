//! Parameter expansion: variables, arrays, positional parameters and the operators of `${…}`.

use crate::walk::{POSITIONAL, Walker};
use crate::{SOME_NAME, UNKNOWN, Word};

/// Parameters that always hold something, and never a path.
const NEVER_EMPTY: [&str; 9] = ["$", "!", "?", "#", "RANDOM", "USER", "UID", "BASHPID", "PPID"];

/// The variable that a parameter such as `x`, `x[2]`, `1` or `@` refers to.
struct Reference<'a> {
    name: &'a str,
    subscript: Subscript,
}

enum Subscript {
    Index(usize),
    /// `[@]`, `[*]`, or a subscript that is not a plain number and so could be any.
    All,
}

impl<'a> Reference<'a> {
    fn parse(parameter: &'a str) -> Self {
        let subscripted = parameter.strip_suffix(']').and_then(|start| start.split_once('['));
        let (name, subscript) = subscripted.unwrap_or((parameter, "0"));
        if let Ok(position) = name.parse::<usize>() {
            // `$0` wraps round to an index that no array has, and so is unknown.
            let subscript = Subscript::Index(position.wrapping_sub(1));
            return Self {
                name: POSITIONAL,
                subscript,
            };
        }
        if name == "@" || name == "*" {
            return Self {
                name: POSITIONAL,
                subscript: Subscript::All,
            };
        }
        let subscript = subscript.parse().map_or(Subscript::All, Subscript::Index);
        Self { name, subscript }
    }
}

impl Walker<'_> {
    /// A parameter's value. One that the line has not set is unknown, since it may come from outside.
    pub fn variable(&self, parameter: &str) -> Vec<Word> {
        let Reference { name, subscript } = Reference::parse(parameter);
        if name == "PWD" {
            return vec![self.env.cwd.as_deref().map_or_else(Word::unknown, Word::new)];
        }
        let Some(elements) = self.env.variables.get(name) else {
            let mark = if NEVER_EMPTY.contains(&name) {
                SOME_NAME
            } else {
                UNKNOWN
            };
            return vec![Word::new(mark)];
        };
        match subscript {
            Subscript::All => elements.to_vec(),
            Subscript::Index(index) => vec![elements.get(index).cloned().unwrap_or_else(Word::unknown)],
        }
    }

    /// A variable's value as one word.
    pub fn scalar(&self, name: &str) -> Word {
        Word::join(&self.variable(name), "")
    }

    /// `${name}`, or `${name:-argument}` and its like. An operator that is not listed gives an unknown value.
    pub(super) fn expand_parameter(&mut self, name: &str, operator: Option<&str>, argument: &str) -> Vec<Word> {
        if let Some((flags, inner)) = name.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            return self.expand_with_flags(flags, inner);
        }
        let value = self.variable(name);
        let Some(operator) = operator else {
            return value;
        };
        // Expanded whatever the operator, for the commands that it may run.
        let argument = self.interpolate(argument.trim_matches('"'));
        let first = value.first().cloned().unwrap_or_default();
        let text = first.text();
        let literal_pattern = argument.known().filter(|pattern| !pattern.contains(['*', '?', '[']));
        match (operator, literal_pattern) {
            (":-" | "-" | ":=" | "=", _) if text.is_empty() => vec![argument],
            (":-" | "-" | ":=" | "=" | ":?" | "?", _) => value,
            ("%" | "%%", Some(suffix)) => vec![first.with_text(text.strip_suffix(suffix).unwrap_or(text))],
            ("#" | "##", Some(prefix)) => vec![first.with_text(text.strip_prefix(prefix).unwrap_or(text))],
            _ => vec![first.with_text(UNKNOWN)],
        }
    }

    /// zsh's `${(f)name}` and `${(f)"$(command)"}`, which give lines. Any other flag gives an unknown value.
    fn expand_with_flags(&mut self, flags: &str, inner: &str) -> Vec<Word> {
        let value = if inner.contains(['$', '`']) {
            self.interpolate(inner.trim_matches('"'))
        } else {
            self.scalar(inner)
        };
        match flags {
            "f" | "@f" | "f@" => self.lines_of(&value),
            _ => vec![value.with_text(UNKNOWN)],
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check_last_args as check;

    #[test]
    fn the_context_gives_the_first_variables() {
        check("show $HOME $TMPDIR", &["/home/dev", "/tmp"]);
        check("show $PWD $CLAUDE_PROJECT_DIR", &["/shop", "/shop"]);
    }

    #[test]
    fn what_the_line_has_not_set_is_marked() {
        check("show $OUT/a", &["<unknown>/a"]);
        check("show $1", &["<unknown>"]);
        check("show a.$$ $RANDOM $USER", &["a.<name>", "<name>", "<name>"]);
    }

    #[test]
    fn arrays_and_positional_parameters() {
        check(r#"a=(x 'y z'); show "${a[@]}""#, &["x", "y z"]);
        check("a=(x 'y z'); show ${a[*]}", &["x", "y", "z"]);
        check(r#"a=(x 'y z'); show $a "${a[1]}""#, &["x", "y z"]);
        check(r#"set -- x 'y z'; show "$2" $1"#, &["y z", "x"]);
        check(r#"set -- x y; show "1$@2""#, &["1x", "y2"]);
    }

    #[test]
    fn operators() {
        check("x=; show ${x:-a}", &["a"]);
        check("x=b; show ${x:-a} ${x:=a} ${x:?missing}", &["b", "b", "b"]);
        check("x=; show ${x:-$HOME}", &["/home/dev"]);
        check("show ${OUT:-a}", &["<unknown>"]);
        check("x=a.txt; show ${x%.txt} ${x%%.md}", &["a", "a.txt"]);
        check("x=src/a; show ${x#src/} ${x##lib/}", &["a", "src/a"]);
    }
}
