//! The rules that ask about what a well-known tool cannot take back. Each tool is one row of its rule's table.

mod data;
mod infrastructure;
mod machine;
mod publishing;
mod secrets;
#[cfg(test)]
mod tests;

use guard_kit::{CommandPattern, Objection, Rule};
use wasmhook_shell::{Command, Options, Word};

use crate::{MAX_COSTLY_COMMANDS, objection, printing};

pub const DATA_LOSS: Rule = Rule::asking("data-loss");
pub const INFRASTRUCTURE: Rule = Rule::asking("infrastructure");
pub const PUBLISH: Rule = Rule::asking("publish");
pub const MACHINE: Rule = Rule::asking("machine");
pub const SECRET_PRINT: Rule = Rule::asking("secret-print");

const USE_UNSEEN: &str = "To use it unseen, hand it straight to the program that needs it, as in `NAME=$(…) program`.";

/// Each rule with its rows, and with what its messages advise.
const TABLES: [(Rule, &[Tool], &str); 5] = [
    (
        DATA_LOSS,
        data::TOOLS,
        "Make sure that this data is not needed, or has a backup.",
    ),
    (
        INFRASTRUCTURE,
        infrastructure::TOOLS,
        "Make sure of the account and the target.",
    ),
    (PUBLISH, publishing::TOOLS, "Make sure that the person wants this now."),
    (MACHINE, machine::TOOLS, "That is for the person to decide."),
    (SECRET_PRINT, secrets::TOOLS, USE_UNSEEN),
];

/// With one of these, no tool does anything.
const NEVER_ACTS: [&str; 9] = [
    "--dry_run",
    "--help",
    "-help",
    "--dry-run",
    "--dryrun",
    "--dry-run=client",
    "--dry-run=server",
    "--dry-run=true",
    "--generate-cli-skeleton",
];

const KUBECTL_VALUES: &[&str] = &["-n", "--namespace", "--context", "-l"];

/// As in `heroku run python manage.py`.
const MAX_LAUNCHERS: usize = 3;

struct Tool {
    programs: &'static [&'static str],
    /// The arguments with which it acts, each as [`CommandPattern::of_arguments`] reads it.
    forms: &'static [&'static str],
    /// The same for those with which it does not, whatever else it is given.
    unless: &'static [&'static str],
    /// The options whose values could be mistaken for words of those.
    with_values: &'static [&'static str],
    /// It has a database of its own for tests, which every run of them makes anew.
    has_test_database: bool,
    /// Goes on from "would".
    effect: &'static str,
}

const fn tool(programs: &'static [&'static str], effect: &'static str, forms: &'static [&'static str]) -> Tool {
    Tool {
        programs,
        forms,
        unless: &[],
        with_values: &[],
        has_test_database: false,
        effect,
    }
}

impl Tool {
    const fn unless(mut self, forms: &'static [&'static str]) -> Self {
        self.unless = forms;
        self
    }

    const fn with_values(mut self, options: &'static [&'static str]) -> Self {
        self.with_values = options;
        self
    }

    const fn with_test_database(mut self) -> Self {
        self.has_test_database = true;
        self
    }

    fn acts_in(&self, command: &Command) -> bool {
        if self.has_test_database && is_for_tests(command) {
            return false;
        }
        let plain = self.without_values(command);
        let has_form = |form: &&str| CommandPattern::of_arguments(form).matches(&plain);
        self.forms.iter().any(has_form) && !self.unless.iter().any(has_form)
    }

    /// Takes out `-n VALUE` and `-nVALUE`.
    fn without_values(&self, command: &Command) -> Command {
        let mut plain = command.clone();
        let mut is_value = false;
        plain.words.retain(|word| {
            let was_value = std::mem::replace(&mut is_value, self.with_values.contains(&word.text()));
            !was_value && !self.with_values.iter().any(|option| word.text().starts_with(option))
        });
        plain
    }
}

/// A rule, the effect of one of its rows, and its advice.
type Hit = (Rule, &'static str, &'static str);

#[derive(Default)]
pub struct Tools {
    /// The latest program that has no row. Long lines repeat one.
    unlisted: String,
    /// How many commands have been held against a row.
    tried: usize,
}

impl Tools {
    pub fn is_full(&self) -> bool {
        self.tried > MAX_COSTLY_COMMANDS
    }

    pub fn check(&mut self, index: usize, commands: &[Command]) -> Option<Objection> {
        let command = &commands[index];
        if self.is_full() {
            return None;
        }
        let mut launched = std::iter::successors(launched_by(command), launched_by).take(MAX_LAUNCHERS);
        let found = launched.find_map(|tool| self.find(&tool));
        let (rule, effect, advice) = found.or_else(|| self.find(command))?;
        let is_harmless = rule == SECRET_PRINT && !printing::is_shown(index, commands);
        (!is_harmless).then(|| objection(rule, command, &format!("would {effect}. {advice}")))
    }

    fn find(&mut self, command: &Command) -> Option<Hit> {
        self.find_row(command).or_else(|| self.find_printed_variable(command))
    }

    fn find_row(&mut self, command: &Command) -> Option<Hit> {
        let program = command.program();
        if program == self.unlisted {
            return None;
        }
        let mut rows = Vec::new();
        for (rule, tools, advice) in TABLES {
            let own = tools.iter().filter(|tool| tool.programs.contains(&program));
            rows.extend(own.map(|tool| (rule, tool, advice)));
        }
        if rows.is_empty() {
            self.unlisted = program.into();
            return None;
        }
        rows.retain(|(_, tool, _)| tool.forms.iter().any(|form| may_start(form, command)));
        self.tried += usize::from(!rows.is_empty());
        let (rule, tool, advice) = rows.into_iter().find(|(_, tool, _)| tool.acts_in(command))?;
        (!only_shows(command)).then_some((rule, tool.effect, advice))
    }

    fn find_printed_variable(&mut self, command: &Command) -> Option<Hit> {
        if !secrets::prints_variable(command) {
            return None;
        }
        self.tried += 1;
        Some((SECRET_PRINT, secrets::EFFECT, USE_UNSEEN))
    }
}

/// Rules out most forms by their first letter, for much less fuel than to read them.
fn may_start(form: &str, command: &Command) -> bool {
    let Some(initial) = command.args().first().and_then(|word| word.text().bytes().next()) else {
        return true;
    };
    let mut spellings = form.split(' ').next().unwrap_or_default().split('|');
    initial == b'-'
        || spellings.any(|spelling| {
            spelling
                .bytes()
                .next()
                .is_none_or(|own| own == initial || matches!(own, b'*' | b'-'))
        })
}

fn only_shows(command: &Command) -> bool {
    let args = command.args();
    let is_help = |word: Option<&Word>| word.is_some_and(|word| word.text() == "help");
    let ends_in_h =
        args.last().is_some_and(|word| word.text() == "-h") && !matches!(command.program(), "shutdown" | "halt");
    is_help(args.first())
        || is_help(args.last())
        || ends_in_h
        || args.iter().any(|word| NEVER_ACTS.contains(&word.text()))
}

/// As under `RAILS_ENV=test`, or with `--env testing`.
fn is_for_tests(command: &Command) -> bool {
    let is_test = |value: &str| matches!(value, "test" | "testing");
    let sets_test = |(name, value): (&str, &str)| name.ends_with("_ENV") && is_test(value);
    command.exported().any(|(name, value)| sets_test((name, value.text())))
        || command
            .args()
            .iter()
            .filter_map(|word| word.text().split_once('='))
            .any(sets_test)
        || command
            .options("", &["env"])
            .values("", "env")
            .any(|value| is_test(value.text()))
}

/// The tool in `pnpm prisma`, `python manage.py` or `php artisan`. The shell library follows `npx`, `uv run` and the like.
pub fn launched_by(command: &Command) -> Option<Command> {
    let args = command.args();
    let words: Vec<&Word> = match command
        .program()
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
    {
        "pnpm" | "yarn" | "bun" => {
            let operands = Options::leading(args, "CF", &["dir", "filter", "cwd"]).operands;
            let after_workspace = match operands.as_slice() {
                [word, _name, rest @ ..] if word.text() == "workspace" => rest,
                all => all,
            };
            after_workspace
                .iter()
                .copied()
                .skip_while(|word| word.text() == "run")
                .collect()
        }
        // Its rows count words from the service's name, before which these options can stand.
        "aws" if args.first()?.text().starts_with('-') => {
            let options = Options::leading(
                args,
                "",
                &["region", "profile", "output", "endpoint-url", "query", "color"],
            );
            command.words.iter().take(1).chain(options.operands).collect()
        }
        // With `-m`, the module is the first operand too.
        "python" | "php" | "ruby" | "node" | "sail" | "symfony" | "spring" | "k3s" | "microk8s" => {
            Options::leading(args, "WXd", &[]).operands
        }
        "heroku" if args.first()?.text() == "run" => Options::leading(&args[1..], "a", &["app"]).operands,
        _ => return None,
    };
    Some(command.with_words(words.into_iter().cloned().collect()))
}
