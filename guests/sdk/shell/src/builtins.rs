//! Shell functions, and the builtins that change the shell itself or hand it more code.

use std::mem;

use crate::path::known_folder;
use crate::walk::{POSITIONAL, Walker};
use crate::word::owned;
use crate::{Command, Options, Word};

/// The builtins whose arguments are assignments.
pub const DECLARATION_COMMANDS: [&str; 5] = ["export", "local", "declare", "readonly", "typeset"];

/// With its folder, unlike [`Command::program`]: `/bin/cd` is no builtin.
fn name(command: &Command) -> &str {
    command.words.first().map_or("", Word::text)
}

fn options(command: &Command) -> Options<'_> {
    Options::leading(command.args(), "", &[])
}

impl Walker<'_> {
    /// Walks the function that the command calls, and says whether there is one.
    pub fn try_function(&mut self, command: &Command) -> bool {
        // Taken out while it runs, so that a function which calls itself, or the program of its name, ends.
        let Some(body) = self.env.functions.remove(name(command)) else {
            return false;
        };
        let outer_parameters = self.variable(POSITIONAL);
        self.set_variable(POSITIONAL, command.args().to_vec());
        self.walk(&body);
        self.set_variable(POSITIONAL, outer_parameters);
        self.env.functions.insert(name(command).into(), body);
        true
    }

    /// Does what the builtin would, and says whether the command is one. None of these is taken to print anything.
    pub fn try_builtin(&mut self, command: &Command) -> bool {
        match name(command) {
            "cd" => {
                self.change_directory(command);
            }
            "pushd" => {
                let previous = self.change_directory(command);
                self.env.directory_stack.push(previous);
            }
            "popd" => self.env.cwd = self.env.directory_stack.pop().flatten(),
            "eval" => self.walk_source(Word::join(command.args(), " ").text()),
            "trap" => self.trap(command),
            "unset" => self.unset(command),
            "shift" => self.shift(),
            "set" => self.set(command),
            "read" => self.read(command, "dnNptu", |_, stdin| stdin.lines().take(1).collect()),
            "mapfile" | "readarray" => self.read(command, "dnOsu", Self::lines_of),
            "" | ":" | "true" | "false" | "[" | "test" => {}
            // The assignments of a declaration are made before it is run.
            other => return DECLARATION_COMMANDS.contains(&other),
        }
        true
    }

    /// Gives the working directory that is left.
    fn change_directory(&mut self, command: &Command) -> Option<String> {
        let target = match options(command).operand(0) {
            "-" => self.scalar("OLDPWD"),
            "" if command.args().is_empty() => self.scalar("HOME"),
            folder => Word::new(folder),
        };
        self.set_variable("OLDPWD", self.variable("PWD"));
        mem::replace(&mut self.env.cwd, known_folder(command.path(target.text())))
    }

    /// With one argument, `trap` only resets a signal.
    fn trap(&mut self, command: &Command) {
        if command.args().len() > 1
            && let Some(&code) = options(command).operands.first()
        {
            self.traps.push(code.clone());
        }
    }

    fn unset(&mut self, command: &Command) {
        for name in options(command).operands {
            self.env.variables.remove(name.text());
            self.set_exported(name.text(), false);
        }
    }

    fn shift(&mut self) {
        let rest = self.variable(POSITIONAL).into_iter().skip(1).collect();
        self.set_variable(POSITIONAL, rest);
    }

    /// Only `set -- WORDS` is followed.
    fn set(&mut self, command: &Command) {
        let options = options(command);
        if options.before_dashes.is_some() {
            self.set_variable(POSITIONAL, owned(&options.operands));
        }
    }

    /// `read` and `mapfile`. A line is not split between several names: each of them is then unknown.
    fn read(&mut self, command: &Command, short_with_value: &str, take_lines: fn(&mut Self, &Word) -> Vec<Word>) {
        let names = Options::leading(command.args(), short_with_value, &[]).operands;
        let lines = match &command.stdin {
            Some(stdin) if names.len() == 1 => take_lines(self, stdin),
            _ => vec![Word::unknown()],
        };
        for name in names {
            self.set_variable(name.text(), lines.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check_last_args as check;

    #[test]
    fn cd() {
        check("cd docs; show $PWD", &["/shop/docs"]);
        check("cd -P /a/b; cd ../c; show $PWD", &["/a/c"]);
        check("cd; show $PWD", &["/home/dev"]);
        check("cd /a; cd -; show $PWD $OLDPWD", &["/shop", "/a"]);
        check("(cd /a); show $PWD", &["/shop"]);
    }

    #[test]
    fn an_unknown_folder_lasts_until_an_absolute_one() {
        check("cd $OUT; cd a; show $PWD", &["<unknown>"]);
        check("cd $OUT; cd /a; show $PWD", &["/a"]);
    }

    #[test]
    fn the_directory_stack() {
        check("pushd /a; pushd b; show $PWD", &["/a/b"]);
        check("pushd /a; pushd b; popd; show $PWD", &["/a"]);
        check("pushd /a; cd b; popd; show $PWD", &["/shop"]);
    }

    #[test]
    fn variables_and_parameters() {
        check("x=/a; unset x; show b$x", &["b<unknown>"]);
        check("set -- a b c; shift; show $@", &["b", "c"]);
        check("set -- a; set -eu; show $1", &["a"]);
        check("read -r -p prompt x <<< a; show $x", &["a"]);
        check("x=a; read x; show $x", &["<unknown>"]);
        check("mapfile -t a <<END\nx\ny\nEND\nshow ${a[@]}", &["x", "y"]);
    }

    #[test]
    fn eval_and_trap_run_code() {
        check("eval show \"'a b'\" c", &["a b", "c"]);
        check("eval 'cd /a'; show $PWD", &["/a"]);
        check("trap 'show $x' EXIT; x=a; other b", &["a"]);
        check("trap \"trap 'show a' EXIT\" INT", &["a"]);
    }

    #[test]
    fn functions() {
        check("f() { show $2 $1; }; f a b", &["b", "a"]);
        check("f() { cd /a; }; f; show $PWD", &["/a"]);
        check("set -- a; f() { :; }; f b; show $1", &["a"]);
        check("f() { f; show a; }; f", &["a"]);
    }
}
