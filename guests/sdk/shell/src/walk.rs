//! Follows the syntax tree as the shell would, down every branch.

use std::collections::BTreeMap;
use std::rc::Rc;

use rable::{Node, NodeKind};

use crate::{Command, Context, Place, Redirect, Script, Word, limits};

const MAX_COMMANDS: usize = 30_000;
const MAX_DEPTH: usize = 200;
/// All the text that may be parsed or made by expansion, since a short line can grow without end.
const MAX_WORK: usize = 24 << 20;

/// What a subshell gets a copy of.
#[derive(Clone, Default)]
pub struct Shell {
    pub cwd: Option<String>,
    pub folder_stack: Vec<Option<String>>,
    /// A list has several words. The positional parameters are the list `@`.
    pub variables: BTreeMap<String, Rc<[Word]>>,
    pub functions: BTreeMap<String, Rc<Node>>,
    pub stdin: Option<Rc<Word>>,
    pub place: Place,
}

pub struct Walker<'a> {
    pub context: &'a Context,
    pub script: Script,
    pub shell: Shell,
    /// What the commands have printed since the nearest pipe or substitution began.
    pub printed: String,
    /// Code for `trap`, which runs last.
    pub traps: Vec<Word>,
    depth: usize,
    work: usize,
    breaks: usize,
}

impl<'a> Walker<'a> {
    pub fn new(context: &'a Context) -> Self {
        let shell = Shell {
            cwd: context.cwd.clone(),
            ..Shell::default()
        };
        let mut walker = Self {
            context,
            script: Script::default(),
            shell,
            printed: String::new(),
            traps: Vec::new(),
            depth: 0,
            work: 0,
            breaks: 0,
        };
        for (name, folder) in [
            ("HOME", &context.home),
            ("TMPDIR", &context.temp),
            ("CLAUDE_PROJECT_DIR", &context.project),
        ] {
            folder
                .iter()
                .for_each(|folder| walker.set(name, vec![Word::new(folder)]));
        }
        walker
    }

    pub fn finish(mut self, line: &str) -> Script {
        self.source(line);
        for code in std::mem::take(&mut self.traps) {
            self.source(code.text());
        }
        self.script
    }

    pub fn give_up(&mut self, why: impl ToString) {
        self.script.unparsed.get_or_insert_with(|| why.to_string());
    }

    /// Whether there is room for this much more text.
    pub fn afford(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes).saturating_add(64);
        let affordable = self.work <= MAX_WORK && self.script.commands.len() < MAX_COMMANDS;
        if !affordable {
            self.give_up("it expands to too much");
        }
        affordable
    }

    pub fn deeper(&mut self, work: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH {
            self.work = MAX_WORK;
            self.give_up("it is nested too deeply");
        } else if self.afford(0) {
            self.depth += 1;
            work(self);
            self.depth -= 1;
        }
    }

    pub fn parse(&mut self, source: &str) -> Vec<Node> {
        if !self.afford(source.len().saturating_mul(4)) {
            return Vec::new();
        }
        let parsed = limits::check(source, &mut self.breaks)
            .map_err(String::from)
            .and_then(|()| rable::parse(source, true).map_err(|error| error.message().into()));
        parsed.unwrap_or_else(|why| {
            self.give_up(why);
            Vec::new()
        })
    }

    pub fn source(&mut self, source: &str) {
        self.deeper(|walker| walker.parse(source).iter().for_each(|node| walker.node(node)));
    }

    pub fn set(&mut self, name: &str, words: Vec<Word>) {
        self.shell.variables.insert(name.into(), words.into());
    }

    pub fn subshell(&mut self, work: impl FnOnce(&mut Self)) {
        if self.afford((self.shell.variables.len() + self.shell.functions.len()) * 64) {
            let outer = self.shell.clone();
            work(self);
            self.shell = outer;
        }
    }

    /// What some work prints, in a subshell.
    pub fn capture(&mut self, work: impl FnOnce(&mut Self)) -> Word {
        let (outer, first) = (std::mem::take(&mut self.printed), self.script.commands.len());
        self.subshell(work);
        Word {
            text: std::mem::replace(&mut self.printed, outer),
            sources: first..self.script.commands.len(),
        }
    }

    pub fn node(&mut self, node: &Node) {
        self.deeper(|walker| walker.step(node));
    }

    fn step(&mut self, node: &Node) {
        use NodeKind as N;
        match &node.kind {
            N::Command {
                assignments,
                words,
                redirects,
            } => self.simple(assignments, words, redirects),
            N::List { items } => items.iter().for_each(|item| self.node(&item.command)),
            N::Pipeline { commands, .. } => self.pipeline(commands),
            N::Negation { pipeline: inner } | N::Time { pipeline: inner, .. } | N::Coproc { command: inner, .. } => {
                self.node(inner)
            }
            N::Function { name, body } => _ = self.shell.functions.insert(name.clone(), Rc::new((**body).clone())),
            N::Subshell { body, redirects } => {
                self.redirected(redirects, |walker| walker.subshell(|walker| walker.node(body)))
            }
            N::BraceGroup { body, redirects }
            | N::ForArith { body, redirects, .. }
            | N::ConditionalExpr { body, redirects } => {
                self.redirected(redirects, |walker| walker.node(body));
            }
            N::If {
                condition,
                then_body,
                else_body,
                redirects,
            } => {
                self.redirected(redirects, |walker| {
                    [condition, then_body]
                        .into_iter()
                        .chain(else_body)
                        .for_each(|node| walker.node(node))
                });
            }
            N::While {
                condition,
                body,
                redirects,
            }
            | N::Until {
                condition,
                body,
                redirects,
            } => {
                self.redirected(redirects, |walker| walker.each_line(condition, body));
            }
            N::For {
                var,
                words,
                body,
                redirects,
            }
            | N::Select {
                var,
                words,
                body,
                redirects,
            } => self.redirected(redirects, |walker| {
                let values = words
                    .as_ref()
                    .map(|words| walker.words(words))
                    .unwrap_or_else(|| walker.variable("@"));
                for value in values {
                    walker.set(var, vec![value]);
                    walker.node(body);
                }
            }),
            N::Case {
                word,
                patterns,
                redirects,
            } => self.redirected(redirects, |walker| {
                walker.text(word);
                patterns
                    .iter()
                    .filter_map(|pattern| pattern.body.as_ref())
                    .for_each(|body| walker.node(body));
            }),
            N::BinaryTest { left, right, .. } | N::CondAnd { left, right } | N::CondOr { left, right } => {
                [left, right].into_iter().for_each(|side| self.node(side))
            }
            N::UnaryTest { operand: inner, .. } | N::CondNot { operand: inner } | N::CondParen { inner } => {
                self.node(inner)
            }
            N::CondTerm { value: text, .. } | N::ArithmeticCommand { raw_content: text, .. } => {
                _ = self.interpolate(text)
            }
            _ => {}
        }
    }

    fn pipeline(&mut self, stages: &[Node]) {
        let (mut stdin, first) = (self.shell.stdin.clone(), self.script.commands.len());
        for stage in stages {
            let mut output = self.capture(|walker| {
                walker.shell.stdin = stdin.take();
                walker.node(stage);
            });
            output.sources.start = first;
            stdin = Some(output.into());
        }
        self.printed += stdin.as_deref().map_or("", Word::text);
    }

    /// A loop goes round once for each line that `read` could take from a known input.
    fn each_line(&mut self, condition: &Node, body: &Node) {
        let stdin = self.shell.stdin.clone();
        let lines: Vec<Word> = stdin
            .iter()
            .flat_map(|stdin| stdin.text().lines().take(100).map(|line| stdin.with_text(line)))
            .collect();
        for line in if lines.is_empty() {
            vec![None]
        } else {
            lines.into_iter().map(Some).collect()
        } {
            self.shell.stdin = line.map(Rc::new);
            self.node(condition);
            self.node(body);
        }
        self.shell.stdin = stdin;
    }

    /// Runs a compound command, whose files show as a command with no words.
    fn redirected(&mut self, redirects: &[Node], work: impl FnOnce(&mut Self)) {
        let outer = self.shell.stdin.clone();
        let files = self.redirects(redirects);
        if !files.is_empty() {
            self.record(Vec::new(), files);
        }
        work(self);
        self.shell.stdin = outer;
    }

    /// Sets standard input, and gives the files.
    fn redirects(&mut self, redirects: &[Node]) -> Vec<Redirect> {
        let mut files = Vec::new();
        for redirect in redirects {
            match &redirect.kind {
                NodeKind::HereDoc {
                    content, quoted: true, ..
                } => self.shell.stdin = Some(Word::new(content).into()),
                NodeKind::HereDoc { content, .. } => self.shell.stdin = Some(self.interpolate(content).into()),
                NodeKind::Redirect { op, target, .. } => match (op.as_str(), &target.kind) {
                    ("<<<", _) => self.shell.stdin = Some(self.text(target).into()),
                    ("<", NodeKind::Word { value, .. }) if value.starts_with("<(") && value.ends_with(')') => {
                        self.shell.stdin =
                            Some(self.capture(|walker| walker.source(&value[2..value.len() - 1])).into());
                    }
                    (op, _) => {
                        let target = self.text(target);
                        if op == "<" {
                            self.shell.stdin = None;
                        }
                        if !(op.contains("&") && op != "&>" && op != "&>>" && target.text().parse::<u32>().is_ok()) {
                            files.push(Redirect {
                                target,
                                writes: op.contains('>'),
                            });
                        }
                    }
                },
                _ => {}
            }
        }
        files
    }

    fn simple(&mut self, assignments: &[Node], words: &[Node], redirects: &[Node]) {
        let declares = matches!(words.first().map(|word| &word.kind), Some(NodeKind::Word { value, .. }) if crate::builtins::DECLARE.contains(&value.as_str()));
        let expanded = self.words(if declares { &words[..1] } else { words });
        let outer = self.shell.stdin.clone();
        let files = self.redirects(redirects);
        let assigned = if declares { &words[1..] } else { assignments };
        if declares || words.is_empty() || assigned.is_empty() {
            assigned.iter().for_each(|assignment| self.assign(assignment));
            self.run(expanded, files);
        } else {
            // Assignments before a command last only for it, but a `cd` after them lasts.
            let variables = self.shell.variables.clone();
            assigned.iter().for_each(|assignment| self.assign(assignment));
            let reads = expanded.first().is_some_and(|word| word.text() == "read");
            self.run(expanded, files);
            if !reads && self.afford(variables.len() * 64) {
                self.shell.variables = variables;
            }
        }
        self.shell.stdin = outer;
    }

    pub fn record(&mut self, words: Vec<Word>, redirects: Vec<Redirect>) -> Command {
        let Shell { cwd, stdin, place, .. } = &self.shell;
        let command = Command {
            words,
            redirects,
            cwd: cwd.clone(),
            stdin: stdin.as_deref().cloned(),
            place: *place,
        };
        self.afford(
            command
                .words
                .iter()
                .chain(&command.stdin)
                .map(|word| word.text.len() + 32)
                .sum(),
        );
        self.script.commands.push(command.clone());
        command
    }

    /// Notes a command, and follows it into whatever it runs.
    pub fn run(&mut self, words: Vec<Word>, redirects: Vec<Redirect>) {
        if words.is_empty() && redirects.is_empty() {
            return;
        }
        self.deeper(|walker| {
            let command = walker.record(words, redirects);
            if !(walker.builtin(&command) || walker.wrapper(&command)) {
                let output = walker.output(&command);
                if walker.afford(output.len()) {
                    walker.printed += &output;
                }
            }
        });
    }
}
