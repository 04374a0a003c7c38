//! `xargs` and `parallel`, which run a command on the items of their input.

use crate::walk::Walker;
use crate::word::owned;
use crate::{Command, Options, Word};

const SHORT_WITH_VALUE: &str = "aEdIJLnPRSsj";
const LONG_WITH_VALUE: &[&str] = &["arg-file", "delimiter", "max-args", "max-procs", "jobs"];

impl Walker<'_> {
    pub(super) fn xargs(&mut self, command: &Command) {
        let options = Options::leading(command.args(), SHORT_WITH_VALUE, LONG_WITH_VALUE);
        let operands = options.operands.as_slice();
        // `parallel COMMAND ::: ITEMS` lists its items in the place of an input.
        let list_start = operands.iter().position(|word| word.text() == ":::");
        let template = owned(&operands[..list_start.unwrap_or(operands.len())]);
        let placeholder = placeholder(command, &options, &template);
        let input = match &command.stdin {
            Some(stdin) if !options.has("a", "arg-file") => stdin.clone(),
            _ => Word::unknown(),
        };
        if !self.charge_split(input.text()) {
            return;
        }
        // BSD's `-J` has a placeholder too, but takes words.
        let takes_lines = placeholder.is_some() && !options.has("J", "");
        let items = match list_start {
            Some(at) => owned(&operands[at + 1..]),
            None if takes_lines || command.program() == "parallel" || options.has("0d", "null") => {
                split_items(&input, &['\n'])
            }
            None => split_items(&input, &['\n', ' ']),
        };
        self.subshell(|walker| {
            walker.env.stdin = None;
            if command.program() == "parallel" && template.len() <= 1 {
                walker.run_each_as_code(template.first(), &items);
            } else if template.is_empty() {
                // The default command is `echo`.
                walker.stdout += input.text();
            } else if let Some(placeholder) = placeholder {
                walker.run_for_each(&template, placeholder, &items);
            } else {
                walker.run([template, items].concat(), Vec::new());
            }
        });
    }

    /// `parallel` hands each job to a shell. With no command, the items are the jobs.
    fn run_each_as_code(&mut self, command: Option<&Word>, items: &[Word]) {
        let template = command.map_or("", Word::text);
        for item in items {
            let code = if template.contains("{}") {
                template.replace("{}", item.text())
            } else {
                format!("{template} {}", item.text())
            };
            if !self.charge_bytes(code.len()) {
                return;
            }
            self.run_in_new_shell(&item.with_text(code), &[]);
        }
    }

    /// Runs a command once for each item, with the item in the place of `placeholder`.
    pub(super) fn run_for_each(&mut self, template: &[Word], placeholder: &str, items: &[Word]) {
        let uses: usize = template.iter().map(|word| word.text.matches(placeholder).count()).sum();
        for item in items {
            if !self.charge_bytes(uses.saturating_mul(item.text.len())) {
                continue;
            }
            let fill = |word: &Word| word.with_text(word.text().replace(placeholder, item.text()));
            let words = template.iter().map(fill).collect();
            self.subshell(|walker| walker.run(words, Vec::new()));
        }
    }
}

/// The text that stands for each item in the command. With none, the items are added at its end.
fn placeholder<'a>(command: &Command, options: &'a Options<'_>, template: &[Word]) -> Option<&'a str> {
    let letters = if command.program() == "xargs" { "IJ" } else { "I" };
    if let Some(named) = options.values(letters, "replace").last()
        && !named.text().is_empty()
    {
        return Some(named.text());
    }
    let replaces_braces = command.program() == "parallel" || options.has("i", "replace");
    let has_braces = replaces_braces && template.iter().any(|word| word.text().contains("{}"));
    has_braces.then_some("{}")
}

fn split_items(input: &Word, separators: &[char]) -> Vec<Word> {
    let items = input.text().split(separators).filter(|item| !item.is_empty());
    items.map(|item| input.with_text(item)).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::command_lines;

    /// Compares the runs of the program `a`.
    #[track_caller]
    fn check(line: &str, expected: &[&str]) {
        let mut commands = command_lines(line);
        commands.retain(|command| command.starts_with("a "));
        assert_eq!(commands, expected, "{line}");
    }

    #[test]
    fn items_are_added_at_the_end() {
        check("echo 1 2 | xargs a -b", &["a -b 1 2"]);
        check("echo 1 | xargs -P 4 -n 1 a", &["a 1"]);
        check("a $(echo 1 | xargs)", &["a 1"]);
    }

    #[test]
    fn a_placeholder_takes_one_line_at_a_time() {
        check(r"printf '1 2\n3\n' | xargs -I % a %.txt", &["a 1 2.txt", "a 3.txt"]);
        check("echo 1 | xargs -I % -R 1 -S 512 a %", &["a 1"]);
        check("echo 1 2 | xargs -J % a % b", &["a 1 b", "a 2 b"]);
        check("echo 1 | xargs -i a {} {}", &["a 1 1"]);
        check("parallel a {} b ::: 1 2", &["a 1 b", "a 2 b"]);
    }

    #[test]
    fn an_input_that_is_not_known() {
        check("other | xargs a", &["a <unknown>"]);
        check("echo 1 | xargs -a list a", &["a <unknown>"]);
    }
}
