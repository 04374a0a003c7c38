//! A pattern for one parsed command, such as `git push --force` or `npm install`.

use guard_kit::wildcard_matches;
use serde::Deserialize;
use wasmhook_shell::Command;

/// The most letters that are read as a bundle, such as `-rfv`. More make a name, such as `-delete`.
const BUNDLE: usize = 4;

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct CommandPattern {
    program: String,
    options: Vec<String>,
    /// Each with the option before it, whose value it may be.
    operands: Vec<(Option<String>, String)>,
}

impl TryFrom<String> for CommandPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains(['|', ';', '&', '^', '$', '\\', '(']) {
            return Err("`command` is a program and its words, with `*` as a wildcard: not a regex or a pipeline");
        }
        let words = apart(text.split_whitespace());
        let program = words
            .first()
            .and_then(|word| word.rsplit('/').next())
            .ok_or("`command` is empty")?
            .into();
        let options = words[1..]
            .iter()
            .filter(|word| word.starts_with('-'))
            .map(|&word| word.into())
            .collect();
        let operands = words.windows(2).filter(|pair| !pair[1].starts_with('-'));
        let operands = operands.map(|pair| (pair[0].starts_with('-').then(|| pair[0].into()), pair[1].into()));
        Ok(Self {
            program,
            options,
            operands: operands.collect(),
        })
    }
}

/// With `--name=value` as two words.
fn apart<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    words
        .flat_map(|word| word.splitn(if word.starts_with('-') { 2 } else { 1 }, '='))
        .collect()
}

fn letters(option: &str) -> Option<&str> {
    option
        .strip_prefix('-')
        .filter(|letters| !letters.is_empty() && !letters.starts_with('-'))
}

impl CommandPattern {
    pub fn fits(&self, command: &Command) -> bool {
        if !wildcard_matches(&self.program, command.program()) {
            return false;
        }
        let args = apart(command.args().iter().map(|word| word.text()));
        let given = || {
            args.iter()
                .take_while(|given| **given != "--")
                .filter(|given| given.starts_with('-'))
        };
        let has = |wanted: &String| {
            let bundled = |wanted: &str| {
                let bundles = || {
                    given()
                        .filter_map(|given| letters(given))
                        .filter(|given| wanted.len() == 1 || given.len() <= BUNDLE)
                };
                wanted.len() <= BUNDLE
                    && wanted
                        .chars()
                        .all(|letter| bundles().any(|given| given.contains(letter)))
            };
            given().any(|given| wildcard_matches(wanted, given)) || letters(wanted).is_some_and(bundled)
        };
        let is_value = |option: &String, value: &str| {
            args.windows(2)
                .any(|pair| pair[0] == option && wildcard_matches(value, pair[1]))
        };
        let operands = self
            .operands
            .iter()
            .filter(|(option, word)| !option.iter().any(|option| is_value(option, word)));
        self.options.iter().all(has) && leads(operands.map(|operand| operand.1.as_str()), &args)
    }
}

/// Whether the operands start as wanted. A word after an option may be that option's value, so it may be skipped.
fn leads<'a>(wanted: impl Iterator<Item = &'a str>, args: &[&str]) -> bool {
    let mut wanted = wanted.peekable();
    let (mut may_skip, mut anywhere) = (false, false);
    for arg in args {
        anywhere |= wanted.next_if_eq(&"**").is_some();
        let Some(word) = wanted.peek() else { return true };
        if arg.starts_with('-') {
            may_skip = true;
        } else if wildcard_matches(word, arg) {
            (_, may_skip, anywhere) = (wanted.next(), false, false);
        } else if !std::mem::take(&mut may_skip) && !anywhere {
            return false;
        }
    }
    wanted.all(|word| word == "**")
}
