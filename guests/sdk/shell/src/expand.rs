//! Shell expansions: from a word as written to the words that a program gets.

mod assignments;
mod braces;
mod fields;
mod interpolate;
mod parameters;
mod quotes;
mod tilde;

use rable::{Node, NodeKind};

use crate::walk::Walker;
use crate::{Output, SOME_NAME, Word, zsh};
use fields::{Fields, Splitting};

/// The file name that Bash gives the first process substitution of a command.
const PROCESS_SUBSTITUTION_FILE: &str = "/dev/fd/63";

/// A word's source text, with its quotes.
pub fn as_written(node: &Node) -> Option<&str> {
    match &node.kind {
        NodeKind::Word { value, .. } => Some(value),
        _ => None,
    }
}

impl Walker<'_> {
    /// Every expansion but that of globs, as for a command's arguments.
    pub fn expand_words(&mut self, nodes: &[Node]) -> Vec<Word> {
        let mut words = Vec::new();
        for node in nodes {
            let NodeKind::Word { value, parts, .. } = &node.kind else {
                continue;
            };
            match braces::expand(parts) {
                Ok(Some(alternatives)) => {
                    for alternative in &alternatives {
                        words.extend(self.parse_and_expand(alternative, Splitting::On));
                    }
                }
                Ok(None) => words.extend(self.expand_word(value, parts, Splitting::On)),
                Err(limit) => {
                    self.abandon(limit);
                    break;
                }
            }
        }
        words
    }

    /// With no brace expansion and no word splitting, as for an assignment or a here-string.
    pub fn expand_unsplit(&mut self, node: &Node) -> Word {
        let NodeKind::Word { value, parts, .. } = &node.kind else {
            return Word::unknown();
        };
        Word::join(&self.expand_word(value, parts, Splitting::Off), " ")
    }

    fn expand_word(&mut self, written: &str, parts: &[Node], splitting: Splitting) -> Vec<Word> {
        if parts.iter().any(is_unparsed_substitution) {
            self.parse_and_expand(written, splitting)
        } else if let Some(bash) = zsh::word_as_bash(written) {
            self.parse_and_expand(&bash, splitting)
        } else {
            self.expand_parts(written, parts, splitting)
        }
    }

    /// Expands words that the parser has not taken apart, by parsing them as the arguments of `:`.
    fn parse_and_expand(&mut self, text: &str, splitting: Splitting) -> Vec<Word> {
        let mut expanded = Vec::new();
        self.nested(|walker| {
            for command in walker.parse(&format!(": {text}")) {
                let NodeKind::Command { words, .. } = &command.kind else {
                    continue;
                };
                for argument in words.iter().skip(1) {
                    let NodeKind::Word { value, parts, .. } = &argument.kind else {
                        continue;
                    };
                    if parts.iter().any(is_unparsed_substitution) {
                        walker.note_unparsed("a substitution in it is not valid Bash");
                    }
                    expanded.extend(walker.expand_parts(value, parts, splitting));
                }
            }
        });
        expanded
    }

    fn expand_parts(&mut self, written: &str, parts: &[Node], splitting: Splitting) -> Vec<Word> {
        let mut fields = Fields::new(splitting);
        for part in parts {
            match &part.kind {
                NodeKind::WordLiteral { value } => self.remove_quotes(value, &mut fields),
                // Like the output of `seq`, it is not worked out, since it can be long.
                NodeKind::BraceExpansion { content }
                    if matches!(splitting, Splitting::On) && braces::is_sequence(content) =>
                {
                    fields.push(SOME_NAME);
                }
                NodeKind::AnsiCQuote { decoded: text, .. }
                | NodeKind::LocaleString { inner: text, .. }
                | NodeKind::BraceExpansion { content: text } => fields.push_str(text),
                _ => {
                    let values = self.evaluate(part, written);
                    self.push_values(&values, &mut fields);
                }
            }
        }
        let mut words = fields.finish();
        if let Some(first) = words.first_mut() {
            self.expand_tilde_in_argument(written, first);
        }
        words
    }

    /// The value of one expansion or substitution in the word `written`. Only an array gives several words.
    fn evaluate(&mut self, part: &Node, written: &str) -> Vec<Word> {
        match &part.kind {
            NodeKind::ParamExpansion { param, op, arg } => {
                self.expand_parameter(param, op.as_deref(), arg.as_deref().unwrap_or_default())
            }
            NodeKind::CommandSubstitution { command, .. } => vec![self.substitute(|walker| walker.walk(command))],
            NodeKind::ProcessSubstitution { command, .. } => {
                let output = self.capture(Output::Substitution, |walker| walker.walk(command));
                vec![output.with_text(PROCESS_SUBSTITUTION_FILE)]
            }
            NodeKind::ArithmeticExpansion { .. } => {
                // The number is not worked out, but the commands that it is made from do run.
                if let Some((_, expression)) = written.split_once("$((")
                    && (expression.contains("$(") || expression.contains('`'))
                {
                    self.interpolate(expression);
                }
                vec![Word::new(SOME_NAME)]
            }
            _ => vec![Word::unknown()],
        }
    }

    /// Each element of an array after the first starts a field of its own.
    fn push_values(&mut self, values: &[Word], fields: &mut Fields) {
        for (index, value) in values.iter().enumerate() {
            let is_within_budget = if fields.splits_expansions() {
                self.charge_split(&value.text)
            } else {
                self.charge_bytes(value.text.len())
            };
            if !is_within_budget {
                break;
            }
            if index > 0 {
                fields.end_field();
            }
            fields.push_expansion(value);
        }
    }
}

/// Two substitutions down, the parser leaves further ones as plain text. So it does with one that is not valid.
fn is_unparsed_substitution(part: &Node) -> bool {
    match &part.kind {
        NodeKind::WordLiteral { value } => matches!(value.as_bytes(), [b'$' | b'<' | b'>', b'(', ..]),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check_last_args as check;

    #[test]
    fn command_substitution_gives_the_output() {
        check("show $(pwd)/a", &["/shop/a"]);
        check("show $(echo a b)", &["a", "b"]);
        check(r#"show "$(echo a; echo b)""#, &["a\nb"]);
        check("show $(echo $(echo $(echo $(echo a))))", &["a"]);
        check("show $(unheard-of)/a", &["<unknown>/a"]);
    }

    #[test]
    fn other_expansions_leave_a_stand_in() {
        check("show <(echo a)", &["/dev/fd/63"]);
        check("show part$((1 + 2))", &["part<name>"]);
    }

    #[test]
    fn globs_stay_as_written() {
        check("show *.rs a?[bc]", &["*.rs", "a?[bc]"]);
    }
}
