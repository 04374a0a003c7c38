//! Simple commands: expands and records one, and follows it into whatever it runs.

use std::mem;

use rable::Node;

use super::redirections::as_typed;
use super::{Status, Walker};
use crate::builtins::DECLARATION_COMMANDS;
use crate::expand::as_written;
use crate::variables::Variables;
use crate::{Command, Redirect, Word, cost, names, output, zsh};

impl Walker<'_> {
    pub(super) fn simple_command(&mut self, assignments: &[Node], words: &[Node], redirections: &[Node]) {
        let typed = as_typed(&[assignments, words], redirections);
        self.charge_bytes(typed.len());
        let outer_typed = mem::replace(&mut self.typed, typed.into());
        let (words, forced_files) = zsh::split_forced_files(words, redirections);
        let words = &*words;
        let name = words.first().and_then(as_written);
        let is_declaration = name.is_some_and(|name| DECLARATION_COMMANDS.contains(&name));
        // The arguments of `export` and its like are assignments.
        let (words, assignments) = if is_declaration {
            words.split_at(1)
        } else {
            (words, assignments)
        };

        let mut expanded = self.expand_words(words);
        let outer_streams = (self.env.stdin.clone(), self.env.output);
        let mut files = self.redirect(redirections);
        files.extend(self.redirect(&forced_files));
        if is_declaration || words.is_empty() || assignments.is_empty() {
            expanded.extend(self.assign_all(assignments));
            if is_declaration {
                self.declare(name.unwrap_or_default(), assignments);
            }
            self.status = Status::Succeeds;
            self.run(expanded, files);
        } else {
            self.run_with_assignments(assignments, expanded, files);
        }
        (self.env.stdin, self.env.output) = outer_streams;
        self.typed = outer_typed;
    }

    /// Follows `export`, `export -n` and `declare -x`.
    fn declare(&mut self, builtin: &str, arguments: &[Node]) {
        let mut options = arguments
            .iter()
            .filter_map(as_written)
            .filter(|text| text.starts_with('-'));
        if builtin == "export" {
            self.export_all(arguments, !options.any(|option| option.contains('n')));
        } else if options.any(|option| option.contains('x')) {
            self.export_all(arguments, true);
        }
    }

    /// Takes `NAME` and `NAME=value`.
    fn export_all(&mut self, arguments: &[Node], is_exported: bool) {
        for written in arguments.iter().filter_map(as_written) {
            let name = written.split_once('=').map_or(written, |(name, _value)| name);
            self.set_exported(name, is_exported);
        }
    }

    /// `NAME=value command`: the assignments last only for the command. It is no subshell, since a `cd` there lasts.
    fn run_with_assignments(&mut self, assignments: &[Node], words: Vec<Word>, files: Vec<Redirect>) {
        let outer_variables = (self.env.variables.clone(), self.env.other_values.clone());
        let outer_exported = self.env.exported.clone();
        // What `IFS= read line` sets has to last.
        let is_read = words.first().is_some_and(|word| word.text() == "read");
        self.assign_all(assignments);
        self.export_all(assignments, true);
        self.run(words, files);
        self.env.exported = outer_exported;
        if !is_read {
            (self.env.variables, self.env.other_values) = outer_variables;
        }
    }

    /// Records a command whose words are expanded, and follows it into whatever it runs.
    pub fn run(&mut self, words: Vec<Word>, files: Vec<Redirect>) {
        if words.is_empty() && files.is_empty() {
            return;
        }
        self.nested(|walker| {
            let command = walker.record(words, files);
            walker.status = Status::MayFail;
            walker.note_folders(&command);
            if walker.try_function(&command) || walker.try_builtin(&command) || walker.try_wrapper(&command) {
                return;
            }
            if !walker.charge_bytes(output::repeated_bytes(&command)) {
                return;
            }
            let output = output::predict(&command, walker.context);
            if walker.charge_bytes(output.len()) {
                walker.stdout += &output;
            }
        });
    }

    /// Adds a command to the script, and gives a copy of it.
    pub(super) fn record(&mut self, words: Vec<Word>, redirects: Vec<Redirect>) -> Command {
        let is_recursion = words.first().is_some_and(|name| self.calls.contains(&name.text));
        let mut command = Command {
            words,
            redirects,
            cwd: self.env.cwd.clone(),
            stdin: self.env.stdin.as_deref().cloned(),
            place: self.env.place,
            output: self.env.output,
            succeeded: self.env.succeeded.clone(),
            is_recursion,
            variables: Variables::passed_on_by(&self.env),
            fallback_cwds: self.env.fallback_cwds.clone(),
            typed: self.typed.clone(),
            usual_name: None,
        };
        if self.context.uses_usual_names {
            command.usual_name = names::usual_name(command.written_program());
        }
        if self.charge(cost_to_check(&command).saturating_add(self.env.exported.len() * cost::ITEM)) {
            self.script.commands.push(command.clone());
        }
        command
    }
}

fn cost_to_check(command: &Command) -> usize {
    let folder_bytes = command.cwd.as_ref().map_or(0, String::len);
    let for_each_path = cost::ARGUMENT + folder_bytes.saturating_mul(cost::FOLDER_BYTE);
    let paths = command.args().len() + command.redirects.len();
    let bytes: usize = command
        .words
        .iter()
        .chain(&command.stdin)
        .map(|word| word.text.len())
        .sum();
    let for_text = bytes.saturating_mul(cost::BYTE);
    paths
        .saturating_mul(for_each_path)
        .saturating_add(for_text)
        .saturating_add(cost::COMMAND + command.fallback_cwds.len() * cost::ITEM)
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
