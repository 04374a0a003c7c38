//! `find`: what it selects, and what it does with that.

use crate::walk::Walker;
use crate::{ANY_DEPTH, Command, SOME_NAME, Word};

/// Tests that leave some files out by what they are, unlike `-type f` and `-mindepth`.
#[rustfmt::skip]
const FILTERS: [&str; 24] = [
    "-path", "-ipath", "-wholename", "-regex", "-iregex", "-lname", "-empty", "-size", "-mtime", "-mmin", "-atime", "-amin",
    "-ctime", "-cmin", "-newer", "-newermt", "-user", "-group", "-perm", "-links", "-inum", "-xtype", "-samefile", "-executable",
];

impl Walker<'_> {
    pub fn find(&mut self, command: &Command) {
        let args = command.args();
        let args = &args[args
            .iter()
            .take_while(|word| matches!(word.text(), "-H" | "-L" | "-P" | "-E" | "-x"))
            .count()..];
        let (starts, expression) = args.split_at(
            args.iter()
                .take_while(|word| !word.text().starts_with(['-', '(', '!']))
                .count(),
        );
        let (mut names, mut filtered, mut actions) = (Vec::new(), false, Vec::new());
        let (mut rest, mut negated) = (expression, false);
        while let [word, after @ ..] = rest {
            rest = after;
            let next = after.first().map_or("", Word::text);
            match word.text() {
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let length = after
                        .iter()
                        .take_while(|word| !matches!(word.text(), ";" | "+"))
                        .count();
                    actions.push(after[..length].to_vec());
                    rest = &after[length..];
                }
                "-delete" => actions.push(["rm", "-r", "{}"].map(Word::new).to_vec()),
                // What was tested so far is skipped, and not selected.
                "-prune" if matches!(next, "-o" | "-or") => (names, filtered) = (Vec::new(), false),
                "-name" | "-iname" if !negated => names.push(next.to_owned()),
                "-type" => filtered |= !matches!(next, "f" | "d"),
                test => filtered |= !negated && FILTERS.contains(&test),
            }
            negated = matches!(word.text(), "!" | "-not");
        }
        if filtered || names.is_empty() {
            names.retain(|name| name != "*");
        }
        if names.is_empty() {
            names.push(if filtered { SOME_NAME.into() } else { "*".into() });
        }
        let here = [Word::new(".")];
        let starts = if starts.is_empty() { &here } else { starts };
        let each = |start: &Word| {
            names
                .iter()
                .map(|name| start.with_text(format!("{}/{ANY_DEPTH}/{name}", start.text())))
                .collect::<Vec<_>>()
        };
        let found: Vec<Word> = starts
            .iter()
            .flat_map(each)
            .take_while(|path| self.afford(path.text.len()))
            .collect();
        if actions.is_empty() {
            self.printed += &(Word::join(&found, "\n").text + "\n");
        }
        for action in actions {
            self.run_for_each(&action, "{}", &found);
        }
    }

    /// Runs a command once for each item, with the item in the place of `mark`.
    pub fn run_for_each(&mut self, words: &[Word], mark: &str, items: &[Word]) {
        for item in items {
            let size: usize = words
                .iter()
                .map(|word| word.text.matches(mark).count().saturating_mul(item.text.len()))
                .sum();
            if self.afford(size) {
                let words = words
                    .iter()
                    .map(|word| word.with_text(word.text().replace(mark, item.text())))
                    .collect();
                self.subshell(|walker| walker.run(words, Vec::new()));
            }
        }
    }
}
