//! Simple commands: expands and records one, and follows it into whatever it runs.

use rable::Node;

use super::{COPY_COST, Walker};
use crate::builtins::DECLARATION_COMMANDS;
use crate::expand::as_written;
use crate::{Command, Redirect, Word};

/// What it costs to record one word, besides its text.
const WORD_COST: usize = 32;

impl Walker<'_> {
    pub(super) fn simple_command(&mut self, assignments: &[Node], words: &[Node], redirections: &[Node]) {
        let name = words.first().and_then(as_written);
        let is_declaration = name.is_some_and(|name| DECLARATION_COMMANDS.contains(&name));
        // The arguments of `export` and its like are assignments.
        let (words, assignments) = if is_declaration {
            words.split_at(1)
        } else {
            (words, assignments)
        };

        let expanded = self.expand_words(words);
        let outer_stdin = self.env.stdin.clone();
        let files = self.redirect(redirections);
        if is_declaration || words.is_empty() || assignments.is_empty() {
            self.assign_all(assignments);
            self.run(expanded, files);
        } else {
            self.run_with_assignments(assignments, expanded, files);
        }
        self.env.stdin = outer_stdin;
    }

    /// `NAME=value command`: the assignments last only for the command. It is no subshell, since a `cd` there lasts.
    fn run_with_assignments(&mut self, assignments: &[Node], words: Vec<Word>, files: Vec<Redirect>) {
        let outer_variables = self.env.variables.clone();
        // What `IFS= read line` sets has to last.
        let is_read = words.first().is_some_and(|word| word.text() == "read");
        self.assign_all(assignments);
        self.run(words, files);
        if !is_read && self.charge(outer_variables.len() * COPY_COST) {
            self.env.variables = outer_variables;
        }
    }

    /// Records a command whose words are expanded, and follows it into whatever it runs.
    pub fn run(&mut self, words: Vec<Word>, files: Vec<Redirect>) {
        if words.is_empty() && files.is_empty() {
            return;
        }
        self.nested(|walker| {
            let command = walker.record(words, files);
            if walker.try_function(&command) || walker.try_builtin(&command) || walker.try_wrapper(&command) {
                return;
            }
            let output = crate::output::predict(&command, walker.context);
            if walker.charge(output.len()) {
                walker.stdout += &output;
            }
        });
    }

    /// Adds a command to the script, and gives a copy of it.
    pub(super) fn record(&mut self, words: Vec<Word>, redirects: Vec<Redirect>) -> Command {
        let command = Command {
            words,
            redirects,
            cwd: self.env.cwd.clone(),
            stdin: self.env.stdin.as_deref().cloned(),
            place: self.env.place,
        };
        let recorded = command.words.iter().chain(&command.stdin);
        self.charge(recorded.map(|word| word.text.len() + WORD_COST).sum());
        self.script.commands.push(command.clone());
        command
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check_last_args as check;

    #[test]
    fn an_assignment_before_a_command_lasts_only_for_it() {
        check("x=a; x=b other; show $x", &["a"]);
        check("x=a; x=b show $x", &["a"]);
        check("x=b sh -c 'show $x'", &["b"]);
    }

    #[test]
    fn what_that_command_does_to_the_shell_lasts() {
        check("x=a cd docs; show $PWD", &["/shop/docs"]);
        check("IFS= read -r line <<< a; show $line", &["a"]);
    }

    #[test]
    fn a_subshell_keeps_its_assignments() {
        check("x=a; (x=b); show $x", &["a"]);
        check("x=a; x=b | cat; show $x", &["a"]);
        check("x=a; y=$(x=b); show $x", &["a"]);
        check("x=a; { x=b; }; show $x", &["b"]);
    }
}
