//! `find`: what it selects, and what it does with that.

use std::mem;

use crate::path::known_folder;
use crate::walk::Walker;
use crate::{ANY_DEPTH, Command, SOME_NAME, Word};

/// Tests that leave some files out by what they are, unlike `-type f` and `-mindepth`.
#[rustfmt::skip]
const FILTERS: [&str; 25] = [
    "-path", "-ipath", "-wholename", "-regex", "-iregex", "-lname", "-size", "-mtime", "-mmin", "-atime",
    "-amin", "-ctime", "-cmin", "-newer", "-newermt", "-user", "-group", "-perm", "-links", "-inum", "-xtype",
    "-samefile", "-executable", "-Btime", "-Bmin",
];

impl Walker<'_> {
    pub(super) fn find(&mut self, command: &Command) {
        let (_options, args) = split_while(command.args(), is_leading_option);
        let (starting_points, expression) = split_while(args, |text| !text.starts_with(['-', '(', '!']));
        for (action, names) in Expression::parse(expression) {
            let found = self.paths_below(starting_points, &names);
            match action {
                Action::Print => self.print_paths(&found),
                Action::Run(words) => self.run_for_each(&words, "{}", &found),
                Action::RunBeside(words) => self.run_beside_each(command, &words, &found),
            }
        }
    }

    /// `-execdir`, which runs the action in each file's own folder.
    fn run_beside_each(&mut self, command: &Command, action: &[Word], found: &[Word]) {
        for path in found {
            let path = path.with_text(command.path(path.text()));
            let folder = path.text().rsplit_once('/').map(|(folder, _name)| folder.into());
            self.subshell(|walker| {
                walker.env.move_to(folder.and_then(known_folder));
                walker.run_for_each(action, "{}", std::slice::from_ref(&path));
            });
        }
    }

    pub(super) fn print_paths(&mut self, paths: &[Word]) {
        self.stdout += Word::join(paths, "\n").text();
        self.stdout.push('\n');
    }

    /// One path for each name at any depth below each starting point. With none, that is the working directory.
    pub(super) fn paths_below(&mut self, starting_points: &[Word], names: &[String]) -> Vec<Word> {
        if starting_points.is_empty() {
            return self.paths_below(&[Word::new(".")], names);
        }
        let mut paths = Vec::new();
        for start in starting_points {
            for name in names {
                let path = start.with_text(format!("{}/{ANY_DEPTH}/{name}", start.text()));
                if !self.charge_bytes(path.text.len()) {
                    return paths;
                }
                paths.push(path);
            }
        }
        paths
    }
}

/// In a command, `{}` stands for each file.
enum Action {
    Print,
    Run(Vec<Word>),
    RunBeside(Vec<Word>),
}

/// The tests of a `find` expression that stand before some point, since its last `-o` outside brackets.
#[derive(Default)]
struct Expression<'a> {
    /// The patterns of `-name` and `-iname`.
    names: Vec<&'a str>,
    /// Another test leaves some files out.
    is_filtered: bool,
    selects_empty: bool,
}

impl<'a> Expression<'a> {
    /// Each action with the names that reach it. A test after an action does not narrow that one.
    fn parse(words: &'a [Word]) -> Vec<(Action, Vec<String>)> {
        let mut actions = Vec::new();
        let mut expression = Self::default();
        // With no action, what any alternative selects is printed.
        let mut printed = Vec::new();
        let (mut depth, mut negated) = (0_usize, false);
        let mut rest = words;
        while let [word, after @ ..] = rest {
            rest = after;
            let next = after.first().map_or("", Word::text);
            let mut act = |action| actions.push((action, expression.selected_names()));
            match word.text() {
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let (command, after_command) = split_while(after, |text| !matches!(text, ";" | "+"));
                    let run = if word.text().ends_with("dir") {
                        Action::RunBeside
                    } else {
                        Action::Run
                    };
                    act(run(command.to_vec()));
                    rest = after_command;
                }
                "-delete" if expression.selects_empty => act(Action::Run(["rmdir", "{}"].map(Word::new).into())),
                "-delete" => act(Action::Run(["rm", "-r", "{}"].map(Word::new).into())),
                "-print" | "-print0" | "-printf" => act(Action::Print),
                "(" => depth += 1,
                ")" => depth = depth.saturating_sub(1),
                // The tests so far chose what to skip, and not what to select.
                "-prune" if matches!(next, "-o" | "-or") => (expression, rest) = (Self::default(), &after[1..]),
                "-o" | "-or" if depth == 0 => printed.extend(mem::take(&mut expression).selected_names()),
                "-o" | "-or" => expression.selects_empty = false,
                // A negated test still selects nearly everything, so it is passed over.
                test if !negated => expression.add_test(test, next),
                _ => {}
            }
            negated = matches!(word.text(), "!" | "-not");
        }
        if actions.is_empty() {
            printed.extend(expression.selected_names());
            actions.push((Action::Print, printed));
        }
        actions
    }

    fn add_test(&mut self, test: &str, value: &'a str) {
        match test {
            "-name" | "-iname" => self.names.push(value),
            "-empty" => (self.selects_empty, self.is_filtered) = (true, true),
            "-type" => self.is_filtered |= !matches!(value, "f" | "d"),
            _ => self.is_filtered |= FILTERS.contains(&test),
        }
    }

    /// Patterns for the names of the files that are selected: `*` for all, and [`SOME_NAME`] for some.
    fn selected_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.names.iter().map(|&name| name.into()).collect();
        if self.is_filtered {
            names.retain(|name| name != "*");
        }
        if names.is_empty() {
            names.push(if self.is_filtered { SOME_NAME.into() } else { "*".into() });
        }
        names
    }
}

/// BSD's can be bundled. The value of its `-f` is a starting point, and is left to be read as one.
fn is_leading_option(text: &str) -> bool {
    let letters = text.strip_prefix('-').unwrap_or_default();
    !letters.is_empty() && letters.chars().all(|letter| "HLPEXdfsx".contains(letter))
}

/// Splits words before the first one that fails the test.
fn split_while(words: &[Word], test: impl Fn(&str) -> bool) -> (&[Word], &[Word]) {
    let count = words.iter().take_while(|word| test(word.text())).count();
    words.split_at(count)
}

#[cfg(test)]
mod tests {
    use crate::testing::command_lines;

    /// Compares the commands that follow `find`, which starts the line.
    #[track_caller]
    fn check(line: &str, expected: &[&str]) {
        assert_eq!(command_lines(line)[1..], *expected, "{line}");
    }

    #[test]
    fn actions() {
        check("find src -delete", &["rm -r src/<depth>/*"]);
        check("find src -exec a {} +", &["a src/<depth>/*"]);
        check(r"find src -exec a {} \; -exec b \;", &["a src/<depth>/*", "b"]);
        check("find src -type d -empty -delete", &["rmdir src/<depth>/<name>"]);
        check("find src -name b -execdir a {} +", &["a /shop/src/<depth>/b"]);
        check("find src | xargs a", &["xargs a", "a src/<depth>/*"]);
    }

    #[test]
    fn starting_points() {
        check("find -delete", &["rm -r ./<depth>/*"]);
        check("find -dsx a -delete", &["rm -r a/<depth>/*"]);
        check("find -E -f a -delete", &["rm -r a/<depth>/*"]);
        check("find -L a b -delete", &["rm -r a/<depth>/*", "rm -r b/<depth>/*"]);
    }

    #[test]
    fn tests_that_select_some_files() {
        check("find . -name '*.o' -delete", &["rm -r ./<depth>/*.o"]);
        check(
            r"find . \( -name a -o -iname b \) -delete",
            &["rm -r ./<depth>/a", "rm -r ./<depth>/b"],
        );
        check("find . -mtime +7 -delete", &["rm -r ./<depth>/<name>"]);
        check("find . -name '*' -type l -delete", &["rm -r ./<depth>/<name>"]);
    }

    #[test]
    fn a_test_narrows_only_the_actions_after_it_in_its_alternative() {
        check("find . -delete -name a", &["rm -r ./<depth>/*"]);
        check("find . -name a -o -type f -delete", &["rm -r ./<depth>/*"]);
        check("find . -name a -o -name b -delete", &["rm -r ./<depth>/b"]);
        check("find . -print0 -name a | xargs -0 b", &["xargs -0 b", "b ./<depth>/*"]);
        check(
            "find . -name a -o -name b | xargs c",
            &["xargs c", "c ./<depth>/a ./<depth>/b"],
        );
    }

    #[test]
    fn tests_that_leave_nearly_all() {
        check("find . -mindepth 1 -type f -delete", &["rm -r ./<depth>/*"]);
        check("find . ! -name keep -not -empty -delete", &["rm -r ./<depth>/*"]);
        check("find . -name .git -prune -o -exec a {} +", &["a ./<depth>/*"]);
    }
}
