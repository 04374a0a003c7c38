//! A pattern for one parsed command, such as `git push --force` or `npm install`.

use guard_kit::fits_words;
use serde::Deserialize;
use wasmhook_shell::Command;

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct CommandPattern {
    program: String,
    options: Vec<String>,
    operands: Vec<String>,
}

impl TryFrom<String> for CommandPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains(['|', ';', '&', '^', '$', '\\', '(']) {
            return Err("`command` is a program and its words, with `*` as a wildcard: not a regex or a pipeline");
        }
        let mut words = text.split_whitespace().map(String::from);
        let program =
            words.next().and_then(|word| Some(word.rsplit('/').next()?.into())).ok_or("`command` is empty")?;
        let (options, operands) = words.partition(|word| word.starts_with('-'));
        Ok(Self { program, options, operands })
    }
}

impl CommandPattern {
    pub fn fits(&self, command: &Command) -> bool {
        let args: Vec<&str> = command.args().iter().map(|word| word.text()).collect();
        let has = |wanted: &String| {
            let bundled = |given: &str| {
                !wanted.starts_with("--")
                    && !given.starts_with("--")
                    && wanted.chars().count() == 2
                    && given.contains(&wanted[1..])
            };
            let given = args.iter().take_while(|given| **given != "--").filter(|given| given.starts_with('-'));
            given
                .into_iter()
                .any(|given| fits_words(wanted, given) || given.split('=').next() == Some(wanted) || bundled(given))
        };
        fits_words(&self.program, command.program()) && self.options.iter().all(has) && self.leads(&args)
    }

    /// Whether the operands start as the pattern's do. A word after an option may be that option's value, so it may be skipped.
    fn leads(&self, args: &[&str]) -> bool {
        let mut wanted = self.operands.iter().peekable();
        let (mut may_skip, mut anywhere) = (false, false);
        for arg in args {
            anywhere |= wanted.next_if(|word| *word == "**").is_some();
            let Some(word) = wanted.peek() else { return true };
            if arg.starts_with('-') {
                may_skip = !arg.contains('=');
            } else if fits_words(word, arg) {
                (_, may_skip, anywhere) = (wanted.next(), false, false);
            } else if !std::mem::take(&mut may_skip) && !anywhere {
                return false;
            }
        }
        wanted.all(|word| word == "**")
    }
}
