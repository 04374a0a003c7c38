//! Commands that change the shell itself, or hand it more code.

use crate::command::known_folder;
use crate::walk::Walker;
use crate::{Command, Options, Word};

pub const DECLARE: [&str; 5] = ["export", "local", "declare", "readonly", "typeset"];

impl Walker<'_> {
    /// Whether the command was one of these.
    pub fn builtin(&mut self, command: &Command) -> bool {
        let name = command.words.first().map_or("", Word::text);
        // Taken out while it runs, so that a function which calls itself, or the program of its name, ends.
        if let Some(body) = self.shell.functions.remove(name) {
            let outer = self.variable("@");
            self.set("@", command.args().to_vec());
            self.node(&body);
            self.set("@", outer);
            self.shell.functions.insert(name.into(), body);
            return true;
        }
        let options = || Options::leading(command.args(), "", &[]);
        match name {
            "cd" | "pushd" => {
                let target = match options().operand(0) {
                    "-" => Word::join(&self.variable("OLDPWD"), ""),
                    "" if command.args().is_empty() => Word::join(&self.variable("HOME"), ""),
                    folder => Word::new(folder),
                };
                self.set("OLDPWD", self.variable("PWD"));
                let left = std::mem::replace(&mut self.shell.cwd, known_folder(command.path(target.text())));
                self.shell.folder_stack.extend((name == "pushd").then_some(left));
            }
            "popd" => self.shell.cwd = self.shell.folder_stack.pop().flatten(),
            "eval" => self.source(Word::join(command.args(), " ").text()),
            "trap" => self.traps.extend(
                options()
                    .operands
                    .first()
                    .filter(|_| command.args().len() > 1)
                    .map(|&code| code.clone()),
            ),
            "unset" => options()
                .operands
                .iter()
                .for_each(|name| _ = self.shell.variables.remove(name.text())),
            "shift" => self.set("@", self.variable("@").into_iter().skip(1).collect()),
            "set" if options().before_dashes.is_some() => {
                self.set("@", options().operands.into_iter().cloned().collect())
            }
            "read" | "mapfile" | "readarray" => {
                let names =
                    Options::leading(command.args(), if name == "read" { "dnNptu" } else { "dnOsu" }, &[]).operands;
                let stdin = command
                    .stdin
                    .clone()
                    .filter(|_| names.len() == 1)
                    .unwrap_or_else(Word::unknown);
                let lines: Vec<Word> = stdin
                    .text()
                    .lines()
                    .take(if name == "read" { 1 } else { 100 })
                    .map(|line| stdin.with_text(line))
                    .collect();
                names.iter().for_each(|name| self.set(name.text(), lines.clone()));
            }
            name => {
                return DECLARE.contains(&name) || matches!(name, "" | ":" | "true" | "false" | "set" | "[" | "test");
            }
        }
        true
    }
}
