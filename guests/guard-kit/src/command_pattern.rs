//! A pattern for one parsed command, such as `git push --force` or `npm install`.

use serde::Deserialize;
use wasmhook_shell::{Command, Word};

use crate::{Case, wildcard_matches};

/// The most letters that are read as a bundle, such as `-rfv`. More make a name, such as `-delete`.
const MAX_BUNDLE: usize = 4;
/// In a pattern, stands for any number of operands.
const ANY_OPERANDS: &str = "**";

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct CommandPattern {
    program: String,
    options: Vec<String>,
    operands: Vec<Operand>,
    /// Its words after the program, up to its last operand.
    leading_words: Vec<String>,
    /// Those in brackets, as in `ls [-l -a]`.
    optional: Vec<String>,
}

/// A word of the pattern that is no option.
struct Operand {
    pattern: String,
    /// The option just before it, whose value it may be.
    after_option: Option<String>,
}

impl TryFrom<String> for CommandPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains(['|', ';', '&', '^', '$', '\\', '(']) {
            return Err("`command` is a program and its words, with `*` as a wildcard: not a regex or a pipeline");
        }
        let (required, optional) = split_optional(&text)?;
        let words = split_attached_values(required.into_iter());
        let Some((&program, arguments)) = words.split_first() else {
            return Err("`command` is empty");
        };
        check_words(program, arguments)?;
        let program = program.rsplit('/').next().unwrap_or_default().trim_end_matches(".exe");
        Ok(Self::of_words(program, arguments, optional))
    }
}

/// The words outside brackets, and the options inside them.
fn split_optional(text: &str) -> Result<(Vec<&str>, Vec<String>), &'static str> {
    let mut pieces = text.split(" [-");
    let mut required: Vec<&str> = pieces.next().unwrap_or_default().split_whitespace().collect();
    let mut optional = Vec::new();
    for piece in pieces {
        let (inside, after) = piece.split_once(']').ok_or("`command` leaves a `[` open")?;
        optional.extend(format!("-{inside}").split_whitespace().map(String::from));
        required.extend(after.split_whitespace());
    }
    if !optional.iter().all(|word| is_option(word)) {
        return Err("in `command`, brackets hold only options, as in `ls [-l -a]`");
    }
    Ok((required, optional))
}

/// Refuses what the shell takes away before a program gets its words.
fn check_words(program: &str, arguments: &[&str]) -> Result<(), &'static str> {
    if program.contains('=') {
        return Err("`command` starts with the program, and cannot match a variable; try `input.command`, a regex");
    }
    for word in std::iter::once(&program).chain(arguments) {
        if word.starts_with(['\'', '"', '`']) {
            return Err("`command` matches words after the shell has removed their quotes; write it without any");
        }
        if word.starts_with('>') || word.starts_with("2>") || *word == "<" {
            return Err("`command` cannot match a redirection; use `path` with `access`");
        }
        if *word == "~" || word.starts_with("~/") {
            return Err("`command` matches words after the shell has expanded `~`; use `path`");
        }
    }
    Ok(())
}

impl CommandPattern {
    /// For the guards' own tables: the arguments of any program, where a word can list alternatives, as in `-v|--volumes`.
    pub fn of_arguments(arguments: &str) -> Self {
        Self::of_words("*", &split_attached_values(arguments.split_whitespace()), Vec::new())
    }

    fn of_words(program: &str, arguments: &[&str], optional: Vec<String>) -> Self {
        let leading = arguments
            .iter()
            .rposition(|word| !is_option(word))
            .map_or(0, |last| last + 1);
        let mut pattern = Self {
            program: program.into(),
            options: Vec::new(),
            operands: Vec::new(),
            leading_words: arguments[..leading].iter().map(|&word| word.into()).collect(),
            optional,
        };
        let mut previous = program;
        for &word in arguments {
            if is_option(word) {
                pattern.options.push(word.into());
            } else {
                let after_option = is_option(previous).then(|| previous.into());
                pattern.operands.push(Operand {
                    pattern: word.into(),
                    after_option,
                });
            }
            previous = word;
        }
        pattern
    }

    /// The options may stand anywhere, and the operands have to be the first that the command has.
    pub fn matches(&self, command: &Command) -> bool {
        wildcard_matches(&self.program, command.written_program()) && self.matches_arguments(command)
    }

    /// With [`Case::Ignored`], the program's name may differ in case, or have zsh's `=` before it. Its words may not.
    pub fn matches_in(&self, case: Case, command: &Command) -> bool {
        if case == Case::Exact {
            return self.matches(command);
        }
        let program = command.written_program().trim_start_matches('=').to_ascii_lowercase();
        wildcard_matches(&self.program.to_ascii_lowercase(), &program) && self.matches_arguments(command)
    }

    fn matches_arguments(&self, command: &Command) -> bool {
        let args = split_attached_values(command.args().iter().map(Word::text));
        let is_given = |option: &String| option.split('|').any(|spelling| has_option(&args, spelling));
        if !self.options.iter().all(is_given) {
            return false;
        }
        let operands = self
            .operands
            .iter()
            .filter(|operand| !operand.is_option_value_in(&args));
        starts_with_operands(&args, operands.map(|operand| operand.pattern.as_str()))
    }

    /// For an approval. No option may come before a subcommand, since in `git -C status push` it is none.
    pub fn matches_strictly(&self, command: &Command) -> bool {
        let args = split_attached_values(command.args().iter().map(Word::text));
        let fits =
            |(pattern, arg): (&String, &&str)| is_option(pattern) == is_option(arg) && wildcard_matches(pattern, arg);
        let starts_so = args.len() >= self.leading_words.len() && self.leading_words.iter().zip(&args).all(fits);
        starts_so && self.matches(command)
    }

    pub fn skips_operands(&self) -> bool {
        self.leading_words.iter().any(|word| word == ANY_OPERANDS)
    }

    /// Those that it asks for, and those in brackets.
    pub fn listed_options(&self) -> impl Iterator<Item = &str> {
        self.options.iter().chain(&self.optional).map(String::as_str)
    }
}

impl Operand {
    fn is_option_value_in(&self, args: &[&str]) -> bool {
        let Some(option) = &self.after_option else {
            return false;
        };
        args.windows(2)
            .any(|pair| option.split('|').any(|spelling| spelling == pair[0]) && word_matches(&self.pattern, pair[1]))
    }
}

fn word_matches(pattern: &str, word: &str) -> bool {
    pattern
        .split('|')
        .any(|alternative| wildcard_matches(alternative, word))
}

fn is_option(word: &str) -> bool {
    word.starts_with('-')
}

/// Makes two words of `--name=value`.
fn split_attached_values<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut split = Vec::new();
    for word in words {
        if is_option(word)
            && let Some((name, value)) = word.split_once('=')
        {
            split.extend([name, value]);
        } else {
            split.push(word);
        }
    }
    split
}

/// As it is written, or with its letters spread over any bundles.
fn has_option(args: &[&str], wanted: &str) -> bool {
    let options = || {
        args.iter()
            .copied()
            .take_while(|&arg| arg != "--")
            .filter(|arg| is_option(arg))
    };
    if options().any(|option| wildcard_matches(wanted, option)) {
        return true;
    }
    let Some(letters) = short_letters(wanted) else {
        return false;
    };
    if letters.len() > MAX_BUNDLE {
        return false;
    }
    // A longer word may be a name, so it counts only if it has all of a few letters, as `-avzhP` has of `-az`.
    let has_all = |given: &str| letters.len() < MAX_BUNDLE && letters.chars().all(|letter| given.contains(letter));
    let is_bundle = |given: &&str| given.len() <= MAX_BUNDLE || has_all(given);
    let bundles = || options().filter_map(short_letters).filter(is_bundle);
    letters
        .chars()
        .all(|letter| bundles().any(|bundle| bundle.contains(letter)))
}

/// The `rf` of `-rf`.
fn short_letters(option: &str) -> Option<&str> {
    let letters = option.strip_prefix('-')?;
    (!letters.is_empty() && !letters.starts_with('-')).then_some(letters)
}

/// A word after an option may be that option's value, so it is skipped if it does not match.
fn starts_with_operands<'a>(args: &[&str], patterns: impl Iterator<Item = &'a str>) -> bool {
    let mut patterns = patterns.peekable();
    let mut is_after_option = false;
    let mut may_skip_any = false;
    for arg in args {
        if patterns.next_if_eq(&ANY_OPERANDS).is_some() {
            may_skip_any = true;
        }
        let Some(pattern) = patterns.peek() else {
            return true;
        };
        if is_option(arg) {
            is_after_option = true;
            continue;
        }
        if word_matches(pattern, arg) {
            patterns.next();
            may_skip_any = false;
        } else if !is_after_option && !may_skip_any {
            return false;
        }
        is_after_option = false;
    }
    patterns.all(|pattern| pattern == ANY_OPERANDS)
}

#[cfg(test)]
mod tests {
    use wasmhook_shell::{Context, parse};

    use super::{Case, CommandPattern};

    #[track_caller]
    fn check(pattern: &str, matching: &[&str], others: &[&str]) {
        let pattern = CommandPattern::try_from(pattern.to_owned()).unwrap();
        let matches = |line| pattern.matches(&parse(line, &Context::default()).commands[0]);
        for line in matching {
            assert!(matches(line), "should match: {line}");
        }
        for line in others {
            assert!(!matches(line), "should not match: {line}");
        }
    }

    #[test]
    fn the_program() {
        check("npm", &["npm", "/usr/bin/npm ci"], &["pnpm", "echo npm"]);
        check("./bin/py*", &["python3 a"], &["ipython"]);
    }

    #[test]
    fn operands_come_first_and_in_order() {
        check(
            "npm publish",
            &["npm publish a", "npm -w web publish"],
            &["npm", "npm run publish"],
        );
        check("make ** deploy", &["make deploy", "make a b deploy"], &["make a"]);
        check("git push **", &["git push", "git push a"], &["git pull"]);
    }

    #[test]
    fn options_stand_anywhere() {
        check(
            "git push --force",
            &["git push a --force"],
            &["git push --force-with-lease", "git push -- --force"],
        );
        check(
            "rm -rf",
            &["rm -fr a", "rm -r a -f", "rm -rfv", "rm -rfvId"],
            &["rm -r a", "rm --rf"],
        );
        check("find -type", &["find . -type f"], &["find . -empty"]);
        check("find -delete", &["find . -delete"], &["find -d -e -l -t"]);
    }

    #[test]
    fn an_options_value() {
        check(
            "kubectl -n prod* delete",
            &["kubectl delete a -n prod-1", "kubectl -n=prod delete"],
            &["kubectl -n test delete"],
        );
    }

    #[test]
    fn only_the_programs_case_can_be_ignored() {
        let pattern = CommandPattern::try_from("sed -i".to_owned()).unwrap();
        let mut context = Context::default();
        context.uses_usual_names = true;
        for (line, if_ignored) in [
            ("SED -i", true),
            ("=sed -i", true),
            ("sed -I", false),
            ("gsed -i", false),
        ] {
            let command = &parse(line, &context).commands[0];
            assert_eq!(pattern.matches_in(Case::Ignored, command), if_ignored, "{line}");
            assert!(!pattern.matches_in(Case::Exact, command), "{line}");
        }
    }
}
