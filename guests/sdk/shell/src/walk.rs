//! The walker, which follows a syntax tree as the shell would, but down every branch and within a budget.

mod branches;
mod compound;
mod environment;
mod redirections;
mod simple;

use std::collections::VecDeque;
use std::fmt::Display;
use std::mem;
use std::rc::Rc;

use rable::Node;

pub use branches::Status;
pub use environment::{Environment, Jump};

use crate::limits::{self, Limit};
use crate::{Context, Output, Script, UNKNOWN, Word, cost, lists, path, zsh};

/// The name under which the positional parameters are kept, as one array.
pub const POSITIONAL: &str = "@";

const MAX_DEPTH: usize = 200;

pub struct Walker<'a> {
    pub context: &'a Context,
    /// The result so far.
    pub script: Script,
    pub env: Environment,
    /// What the commands have printed since the nearest pipe or substitution began.
    pub stdout: String,
    /// Code given to `trap`, which runs last.
    pub traps: Vec<Word>,
    pub status: Status,
    /// The folders that the line has made or tested for.
    pub existing_folders: VecDeque<String>,
    /// The simple command that is being walked, as it is written.
    pub typed: Rc<str>,
    /// The functions that are running.
    pub calls: Vec<String>,
    pub has_met_limit: bool,
    depth: usize,
    /// Of [`cost::BUDGET`].
    spent: usize,
}

impl<'a> Walker<'a> {
    pub fn new(context: &'a Context) -> Self {
        let mut walker = Self {
            context,
            script: Script::default(),
            env: Environment::default(),
            stdout: String::new(),
            traps: Vec::new(),
            status: Status::default(),
            existing_folders: VecDeque::new(),
            typed: Rc::default(),
            calls: Vec::new(),
            has_met_limit: false,
            depth: 0,
            spent: 0,
        };
        walker.env.cwd = context.cwd.as_deref().map(path::fold_dots);
        let temp = context.temp.as_deref().map(as_tmpdir);
        for (name, folder) in [
            ("HOME", &context.home),
            ("TMPDIR", &temp),
            ("CLAUDE_PROJECT_DIR", &context.project),
        ] {
            if let Some(folder) = folder {
                walker.set_variable(name, vec![Word::new(folder)]);
            }
        }
        // Whichever shell it is, `$SHELL -c` runs code.
        walker.set_variable("SHELL", vec![Word::new(format!("{UNKNOWN}/sh"))]);
        walker
    }

    /// Walks a whole line, and then the traps that it has set.
    pub fn walk_line(mut self, line: &str) -> Script {
        self.walk_source(line);
        // A trap can set another.
        while !self.traps.is_empty() {
            for code in mem::take(&mut self.traps) {
                self.walk_source(code.text());
            }
        }
        self.script
    }

    /// Parses code and walks it in the current environment, as `eval` would.
    pub fn walk_source(&mut self, source: &str) {
        self.nested(|walker| {
            for node in &walker.parse(source) {
                walker.walk(node);
            }
        });
    }

    pub fn walk(&mut self, node: &Node) {
        self.nested(|walker| walker.visit(node));
    }

    /// Gives no nodes for text that is not valid Bash or is past a limit, and notes why.
    pub fn parse(&mut self, source: &str) -> Vec<Node> {
        match limits::parse_cost(source, cost::BUDGET.saturating_sub(self.spent)) {
            Ok(cost) => self.spent += cost,
            // The scan has a cost of its own, and a loop would repeat it.
            Err(limit) => {
                self.note_limit(limit);
                self.charge(source.len().saturating_mul(cost::SCANNED_BYTE));
                return Vec::new();
            }
        }
        let extglob = true;
        match rable::parse(source, extglob) {
            Ok(mut nodes) => {
                lists::flatten(&mut nodes);
                nodes
            }
            Err(error) => self.parse_as_zsh(source).unwrap_or_else(|| {
                self.note_unparsed(error.message());
                Vec::new()
            }),
        }
    }

    /// `None` if the text holds nothing that is known of zsh.
    fn parse_as_zsh(&mut self, source: &str) -> Option<Vec<Node>> {
        if !self.charge(source.len().saturating_mul(cost::REWRITTEN_BYTE)) {
            return None;
        }
        let bash = zsh::as_bash(source)?;
        // Its meaning is only guessed at, so it is no plain line that could be approved.
        self.script.is_compound = true;
        let mut nodes = Vec::new();
        self.nested(|walker| nodes = walker.parse(&bash));
        Some(nodes)
    }

    /// Notes that the script is not complete. The first reason is kept.
    pub fn note_unparsed(&mut self, why: impl Display) {
        self.script.unparsed.get_or_insert_with(|| why.to_string());
    }

    fn note_limit(&mut self, limit: Limit) {
        self.has_met_limit = true;
        self.note_unparsed(limit);
    }

    /// Ends the whole walk, since every other branch or round of a loop could cost as much to get to this limit.
    pub fn abandon(&mut self, limit: Limit) {
        self.spent = cost::BUDGET;
        self.note_limit(limit);
    }

    /// Charges one step and this much more to the budget, and says whether the budget still holds.
    pub fn charge(&mut self, more: usize) -> bool {
        self.spent = self.spent.saturating_add(more).saturating_add(cost::STEP);
        let within_budget = self.spent <= cost::BUDGET;
        if !within_budget {
            self.note_limit(Limit::Budget);
        }
        within_budget
    }

    /// The same for a step that copies this many bytes.
    pub fn charge_bytes(&mut self, bytes: usize) -> bool {
        self.charge(bytes.saturating_mul(cost::BYTE))
    }

    /// The same for a step that splits a text at white space.
    pub fn charge_split(&mut self, text: &str) -> bool {
        let separators = text.bytes().filter(u8::is_ascii_whitespace).count();
        self.charge(
            separators
                .saturating_mul(cost::ITEM)
                .saturating_add(text.len() * cost::BYTE),
        )
    }

    /// Takes a step that may recurse, unless it is too deep or the budget is spent.
    pub fn nested(&mut self, step: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH {
            self.abandon(Limit::Nesting);
        } else if self.charge(0) {
            self.depth += 1;
            step(self);
            self.depth -= 1;
        }
    }

    pub fn set_variable(&mut self, name: &str, words: Vec<Word>) {
        self.unset_variable(name);
        Rc::make_mut(&mut self.env.variables).insert(name.into(), words.into());
    }

    pub fn unset_variable(&mut self, name: &str) {
        // Branches and subshells share the variables until one of them makes a change.
        if Rc::strong_count(&self.env.variables) > 1 {
            self.charge(self.env.variables.len() * cost::ITEM);
        }
        Rc::make_mut(&mut self.env.variables).remove(name);
        if self.env.other_values.contains_key(name) {
            Rc::make_mut(&mut self.env.other_values).remove(name);
        }
    }

    pub fn set_exported(&mut self, name: &str, is_exported: bool) {
        if self.env.exported.get(name) != Some(&is_exported) {
            Rc::make_mut(&mut self.env.exported).insert(name.into(), is_exported);
        }
    }

    /// Takes a step whose changes to the environment do not last.
    pub fn subshell(&mut self, step: impl FnOnce(&mut Self)) {
        if self.charge(cost::MERGE) {
            let outer = self.env.clone();
            step(self);
            self.env = outer;
            self.status = Status::MayFail;
        }
    }

    /// Takes a step in a subshell, and gives what it prints to `output`.
    pub fn capture(&mut self, output: Output, step: impl FnOnce(&mut Self)) -> Word {
        let outer_stdout = mem::take(&mut self.stdout);
        let first_command = self.script.commands.len();
        self.subshell(|walker| {
            walker.env.output = output;
            step(walker);
        });
        Word {
            text: mem::replace(&mut self.stdout, outer_stdout),
            sources: first_command..self.script.commands.len(),
        }
    }

    /// Command substitution: what a step prints, without the newlines at its end.
    pub fn substitute(&mut self, step: impl FnOnce(&mut Self)) -> Word {
        let mut output = self.capture(Output::Substitution, step);
        output.text.truncate(output.text.trim_end_matches('\n').len());
        output
    }
}

/// On macOS, `$TMPDIR` ends in a slash, and people write `${TMPDIR}name`.
fn as_tmpdir(folder: &str) -> String {
    let is_of_macos = folder.ends_with("/T") && folder.contains("/var/folders/");
    if is_of_macos {
        format!("{folder}/")
    } else {
        folder.into()
    }
}

#[cfg(test)]
mod tests {
    use crate::limits::Limit;
    use crate::testing::parse;

    #[track_caller]
    fn check(line: &str, expected: Option<Limit>) {
        assert_eq!(parse(line).unparsed, expected.map(|limit| limit.to_string()));
    }

    #[test]
    fn a_line_that_grows_without_end_is_cut_short() {
        check(&format!("x=a; {}", "x=$x$x; ".repeat(10)), None);
        check(&format!("x=a; {}", "x=$x$x; ".repeat(40)), Some(Limit::Budget));
        let loops = "for x in 1 2 3 4 5 6 7 8 9; do ".repeat(9);
        check(&format!("{loops} a {}", "; done".repeat(9)), Some(Limit::Budget));
        check("f() { trap f EXIT; }; f", Some(Limit::Budget));
    }

    #[test]
    fn so_is_one_that_goes_too_deep() {
        check(&format!("{}a", "sudo ".repeat(50)), None);
        check(&format!("{}a", "sudo ".repeat(250)), Some(Limit::Nesting));
        check("x='eval $x'; eval $x", Some(Limit::Nesting));
    }

    #[test]
    fn invalid_code_is_reported_and_the_rest_is_kept() {
        assert!(parse("echo 'open").unparsed.is_some());
        let script = parse("a; sh -c 'if b'; c");
        assert!(script.unparsed.is_some());
        assert!(
            script
                .commands
                .iter()
                .map(|command| command.program())
                .eq(["a", "sh", "c"])
        );
    }

    #[test]
    fn tmpdir_ends_in_a_slash_on_macos() {
        for (temp, expected) in [
            ("/private/var/folders/zz/a/T", "/private/var/folders/zz/a/T/b"),
            ("/tmp", "/tmpb"),
        ] {
            let context = crate::Context {
                temp: Some(temp.into()),
                ..Default::default()
            };
            assert_eq!(
                crate::parse("show ${TMPDIR}b", &context).commands[0].args()[0].text(),
                expected
            );
        }
    }
}
