//! Code that is given to an interpreter on its command line or its input: the commands that it starts, and its deletes.
//!
//! Only calls with literal arguments are followed. A delete is recorded as the `rm` that would do the same.

mod tokens;
mod values;

use std::collections::BTreeMap;

use crate::path::{absolute, known_folder};
use crate::walk::Walker;
use crate::{Command, Options, SOME_NAME, Word, cost};
use tokens::{Language, Token};
use values::{Values, arguments};

/// Code that holds none of these has no call that is followed.
#[rustfmt::skip]
const HINTS: [&str; 11] = [
    "system", "popen", "subprocess", "exec", "spawn", "passthru", "`", "rm", "remove", "unlink", "rimraf",
];

#[derive(Clone, Copy, PartialEq)]
enum Call {
    Run,
    DeleteTree,
    DeleteFile,
    ChangeDirectory,
}

impl Walker<'_> {
    /// Does nothing for a program that is no interpreter.
    pub(super) fn one_liner(&mut self, command: &Command) {
        let name = command.program();
        // The first letter rules out most programs, for much less fuel.
        if !matches!(
            name.as_bytes(),
            [b'p' | b'n' | b'b' | b'd' | b't' | b'r' | b'a' | b'g', _, _, ..]
        ) {
            return;
        }
        let (language, code_options) = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "pypy" => (Language::Python, "c"),
            "node" | "nodejs" | "bun" | "deno" | "tsx" => (Language::JavaScript, "ep"),
            "ruby" | "perl" => (Language::Scripting, "eE"),
            "php" => (Language::Scripting, "r"),
            "awk" | "gawk" => return self.follow_code(command.options("Fvf", &[]).operand(0), Language::Scripting),
            _ => return,
        };
        let options = Options::leading(command.args(), &format!("{code_options}MIr"), &["eval", "print"]);
        let mut codes: Vec<&Word> = options.values(code_options, "eval").collect();
        match options.operands.as_slice() {
            [verb, code] if name == "deno" && verb.text() == "eval" => codes.push(code),
            _ if codes.is_empty() && matches!(options.operand(0), "" | "-") => codes.extend(&command.stdin),
            _ => {}
        }
        for code in codes {
            self.follow_code(code.text(), language);
        }
    }

    fn follow_code(&mut self, code: &str, language: Language) {
        if HINTS.iter().any(|hint| code.contains(hint)) && self.charge(code.len() * cost::CODE_BYTE) {
            self.subshell(|walker| walker.follow_calls(code, language));
        }
    }

    fn follow_calls(&mut self, code: &str, language: Language) {
        let starts_processes = code.contains("subprocess") || code.contains("child_process");
        let tokens = tokens::split(code, language);
        let mut values = Values {
            home: self.scalar("HOME").text,
            variables: BTreeMap::new(),
        };
        self.env.stdin = None;
        for at in 0..tokens.len() {
            match &tokens[at..] {
                [Token::Backquoted(line), ..] => self.run_from_code(&values.literal(line, false)),
                [Token::Name(name), Token::Sign(b'='), rest @ ..] if self.charge(cost::ITEM) => {
                    match arguments(rest).first().and_then(|value| values.evaluate(value)) {
                        Some(value) if self.charge_bytes(value.len()) => values.variables.insert(name, value),
                        _ => values.variables.remove(name),
                    };
                }
                [Token::Name(name), rest @ ..] => {
                    let is_called = language == Language::Scripting || rest.first() == Some(&Token::Sign(b'('));
                    let is_of_os = tokens[..at].ends_with(&[Token::Name("os"), Token::Sign(b'.')]);
                    if is_called
                        && let Some(call) = Call::named(name, language, starts_processes, is_of_os)
                        && self.charge(cost::COMMAND)
                    {
                        self.follow_call(call, &arguments(rest), &values);
                    }
                }
                _ => {}
            }
        }
    }

    fn follow_call(&mut self, call: Call, arguments: &[&[Token<'_>]], values: &Values<'_>) {
        let first = arguments.first().and_then(|argument| values.evaluate(argument));
        match (call, first) {
            (Call::ChangeDirectory, folder) => {
                let folder = folder.map_or(SOME_NAME.into(), |folder| self.expand_tilde(&folder));
                self.env
                    .move_to(known_folder(absolute(self.env.cwd.as_deref(), &folder)));
            }
            (_, None) => {}
            (Call::Run, Some(_)) => self.subshell(|walker| walker.follow_run(arguments, values)),
            (Call::DeleteTree | Call::DeleteFile, Some(path)) => {
                let flag = if call == Call::DeleteTree { "-r" } else { "-f" };
                let words = ["rm", flag, "--", &self.expand_tilde(&path)].map(Word::new);
                self.run(words.into(), Vec::new());
            }
        }
    }

    /// One argument is a line for a shell, and several are a program's words.
    fn follow_run(&mut self, arguments: &[&[Token<'_>]], values: &Values<'_>) {
        let is_setting = |argument: &&&[Token<'_>]| {
            let mut tokens = argument.iter().skip_while(|token| **token == Token::Sign(b';'));
            tokens.next() == Some(&Token::Sign(b'{')) || matches!(tokens.next(), Some(Token::Sign(b'=' | b':')))
        };
        let sets_folder = |token: &Token<'_>| matches!(token, Token::Name("cwd" | "chdir"));
        if arguments.iter().filter(is_setting).copied().flatten().any(sets_folder) {
            self.follow_call(Call::ChangeDirectory, &[], values);
        }
        let given = arguments.iter().take_while(|argument| !is_setting(argument));
        let words: Vec<Word> = given
            .map(|argument| Word::new(values.evaluate(argument).unwrap_or(SOME_NAME.into())))
            .collect();
        match words.as_slice() {
            [line, rest @ ..] if rest.is_empty() || line.text().contains(' ') => self.run_from_code(line.text()),
            _ => self.run(words, Vec::new()),
        }
    }

    /// The text was only guessed to be a command line, so it is no fault of the line's if it is not valid Bash.
    pub(super) fn run_from_code(&mut self, line: &str) {
        let was_whole = self.script.unparsed.is_none();
        self.run_in_new_shell(&Word::new(line), &[]);
        if was_whole && !self.has_met_limit {
            self.script.unparsed = None;
        }
    }
}

impl Call {
    fn named(function: &str, language: Language, starts_processes: bool, is_of_os: bool) -> Option<Self> {
        match function {
            "system" | "popen" | "shell_exec" | "passthru" | "execSync" | "execFileSync" | "spawnSync" => {
                Some(Self::Run)
            }
            "exec" | "spawn" if language == Language::Scripting => Some(Self::Run),
            "exec" | "execFile" | "spawn" if language == Language::JavaScript && starts_processes => Some(Self::Run),
            "run" | "call" | "check_call" | "check_output" | "getoutput" | "Popen" if starts_processes => {
                Some(Self::Run)
            }
            "rmtree"
            | "rm_rf"
            | "rm_r"
            | "remove_dir"
            | "remove_entry"
            | "remove_entry_secure"
            | "remove_tree"
            | "rmSync"
            | "rmdirSync"
            | "removeSync"
            | "emptyDirSync"
            | "rimraf"
            | "rimrafSync" => Some(Self::DeleteTree),
            "rm" if language == Language::JavaScript => Some(Self::DeleteTree),
            "unlink" | "unlinkSync" | "rm" | "rm_f" => Some(Self::DeleteFile),
            "remove" if is_of_os => Some(Self::DeleteFile),
            "chdir" => Some(Self::ChangeDirectory),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::command_lines;

    /// Compares the commands that follow the interpreter, which gets the code as one argument.
    #[track_caller]
    fn check(interpreter: &str, code: &str, expected: &[&str]) {
        let line = format!("{interpreter} '{}'", code.replace('\'', r"'\''"));
        assert_eq!(command_lines(&line)[1..], *expected, "{line}");
    }

    #[test]
    fn commands_that_it_starts() {
        check("python3 -c", "import os; os.system('a ~; b')", &["a /home/dev", "b"]);
        check(
            "python -c",
            "subprocess.run(['a', '-b', x], check=True)",
            &["a -b <name>"],
        );
        check("python -c", "subprocess.run(f'a {x}/b', shell=True)", &["a <name>/b"]);
        check(
            "node -e",
            "require('child_process').execSync(`a b`, { stdio: 1 })",
            &["a b"],
        );
        check("ruby -e", "system 'a', 'b'; puts `c`", &["a b", "c"]);
        check("perl -e", "system(\"a $ENV{HOME}/b\")", &["a /home/dev/b"]);
        check("python3 <<<", "os.system('a')", &["a"]);
        check("awk -F,", "{ system(\"a \" $1) }", &["a <name>"]);
    }

    #[test]
    fn deletes_in_the_home_folder() {
        for (interpreter, code) in [
            (
                "python -c",
                "shutil.rmtree(os.path.expanduser('~/a'), ignore_errors=True)",
            ),
            ("python -c", "shutil.rmtree(Path.home() / 'a')"),
            (
                "python -c",
                "p = os.path.join(os.environ['HOME'], 'a')\nshutil.rmtree(p)",
            ),
            (
                "node -e",
                "fs.rmSync(require('os').homedir() + '/a', { recursive: true })",
            ),
            ("node -e", "fs.promises.rm(`${process.env.HOME}/a`)"),
            ("ruby -rfileutils -e", "FileUtils.rm_rf File.join(Dir.home, 'a')"),
            ("ruby -e", "FileUtils.rm_rf(\"#{ENV['HOME']}/a\")"),
            ("perl -MFile::Path -e", "rmtree(\"$ENV{HOME}/a\")"),
        ] {
            check(interpreter, code, &["rm -r -- /home/dev/a"]);
        }
        check("python -c", "os.remove('a'); names.remove('b')", &["rm -f -- a"]);
    }

    #[test]
    fn text_and_what_is_not_known_are_passed_over() {
        check("python -c", "print(\"os.system('a')\")  # os.system('b')", &[]);
        check("python -c", "s = '''it's\nshutil.rmtree('/')'''", &[]);
        check("python -c", "d = mkdtemp(); shutil.rmtree(d)", &[]);
        check("python -c", "exec('a'); os.system('if (')", &[]);
        check("node -e", "/x/.exec('a')", &[]);
        check("python tool.py <<<", "os.system('a')", &[]);
    }
}
