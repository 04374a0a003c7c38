//! A granted command line, split into words once. No shell ever reads it, or what fills it.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const PATHS: &str = "{paths}";
const TEXT: &str = "{text}";
/// Programs take a word that starts so for an option, or for a file of options.
const OPTION_STARTS: [char; 3] = ['-', '+', '@'];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CommandLine {
    pub as_written: String,
    pub program: String,
    arguments: Vec<String>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadCommandLine {
    #[error("the command is empty, or leaves a quote open")]
    Unreadable,
    #[error("no shell reads this command, so `{0}` would only be text; quote it, or write sh -c '…'")]
    ShellSyntax(char),
    #[error("a command starts with its program, which is no placeholder; variables go in its `env`")]
    Program,
    #[error("{{paths}} must be a word of its own, and so must {{text}}, except as in --name={{text}}")]
    Placeholder,
    #[error("a command has {{paths}} and {{text}}, but no {{path}}")]
    SinglePath,
}

impl TryFrom<String> for CommandLine {
    type Error = BadCommandLine;

    fn try_from(as_written: String) -> Result<Self, BadCommandLine> {
        if let Some(character) = first_shell_syntax(&as_written) {
            return Err(BadCommandLine::ShellSyntax(character));
        }
        let mut words = shlex::split(&as_written).unwrap_or_default().into_iter();
        let program = words.next().ok_or(BadCommandLine::Unreadable)?;
        if program.contains('=') || has_placeholder(&program) {
            return Err(BadCommandLine::Program);
        }
        let arguments: Vec<String> = words.collect();
        if arguments.iter().any(|word| word == "{path}") {
            return Err(BadCommandLine::SinglePath);
        }
        // Inside a longer word, such as the code of `sh -c`, a text would not stay text.
        let is_misplaced = |word: &String| {
            has_placeholder(word) && word != PATHS && word != TEXT && option_before_text(word).is_none()
        };
        if arguments.iter().any(is_misplaced) {
            return Err(BadCommandLine::Placeholder);
        }
        Ok(Self {
            as_written,
            program,
            arguments,
        })
    }
}

impl From<CommandLine> for String {
    fn from(line: CommandLine) -> Self {
        line.as_written
    }
}

impl CommandLine {
    pub fn takes_paths(&self) -> bool {
        self.arguments.iter().any(|word| word == PATHS)
    }

    /// `paths` are absolute, and so none reads as an option.
    pub fn arguments(&self, paths: &[PathBuf], text: &str) -> Vec<OsString> {
        // No argument can hold a NUL.
        let text = text.replace('\0', " ");
        let mut filled = Vec::new();
        for word in &self.arguments {
            if word == PATHS {
                filled.extend(paths.iter().map(OsString::from));
            } else if word == TEXT {
                let guard = if text.starts_with(OPTION_STARTS) { " " } else { "" };
                filled.push(format!("{guard}{text}").into());
            } else if let Some(option) = option_before_text(word) {
                filled.push(format!("{option}{text}").into());
            } else {
                filled.push(word.into());
            }
        }
        filled
    }
}

fn has_placeholder(word: &str) -> bool {
    word.contains(PATHS) || word.contains(TEXT)
}

/// The `--name=` of `--name={text}`.
fn option_before_text(word: &str) -> Option<&str> {
    let option = word.strip_suffix(TEXT)?;
    let name = option.strip_prefix('-')?.strip_suffix('=')?;
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    is_plain.then_some(option)
}

/// The first character outside quotes that its author would expect a shell to act on.
fn first_shell_syntax(line: &str) -> Option<char> {
    let mut open_quote = None;
    let mut starts_word = true;
    let mut characters = line.trim().chars();
    while let Some(character) = characters.next() {
        match (open_quote, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (Some(quote), _) if character == quote => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(character),
            (None, '|' | '&' | ';' | '<' | '>' | '$' | '`') => return Some(character),
            (None, '#' | '~') if starts_word => return Some(character),
            _ => {}
        }
        starts_word = character.is_whitespace();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::BadCommandLine::*;
    use super::*;

    #[test]
    fn what_fills_a_line_stays_one_word_each() {
        let paths = ["/shop/-rf".into(), "/shop/a; touch b".into()];
        for (line, text, expected) in [
            ("fmt -w {paths}", "", &["-w", "/shop/-rf", "/shop/a; touch b"][..]),
            ("say 'a b' {text}", "$(c) {paths}", &["a b", "$(c) {paths}"]),
            ("say {text}", "--help", &[" --help"]),
            ("say {text}", "@args\0", &[" @args "]),
            ("say --body={text}", "-x", &["--body=-x"]),
            ("say {text}", "", &[""]),
            (
                r#"sh -c 'a | b "$1"' sh {text}"#,
                "c",
                &["-c", r#"a | b "$1""#, "sh", "c"],
            ),
        ] {
            let line = CommandLine::try_from(line.to_owned()).unwrap();
            assert_eq!(line.arguments(&paths, text), expected, "{line:?}");
        }
    }

    #[test]
    fn a_line_that_would_not_do_what_it_says_is_a_mistake() {
        for (line, expected) in [
            (" ", Unreadable),
            ("echo 'a", Unreadable),
            ("lint && test", ShellSyntax('&')),
            ("test >log", ShellSyntax('>')),
            ("cat $HOME/a", ShellSyntax('$')),
            ("~/bin/check", ShellSyntax('~')),
            ("CI=1 test", Program),
            ("{text} a", Program),
            ("sh -c 'echo {text}'", Placeholder),
            ("fmt --files={paths}", Placeholder),
            ("fmt {path}", SinglePath),
        ] {
            assert_eq!(CommandLine::try_from(line.to_owned()), Err(expected), "{line}");
        }
    }
}
