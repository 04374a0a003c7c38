//! Programs that take a pattern or a script, and then files: grep, sed, awk and their like.

use wasmhook_sdk::Access::{Read, Write};
use wasmhook_shell::{Options, Word};

use super::Extent::{Recursive, Single};
use super::Touches;

#[rustfmt::skip]
const LONG_WITH_VALUE: &[&str] = &["regexp", "file", "expression", "glob", "type", "include", "exclude", "exclude-dir"];

impl Touches<'_> {
    pub(super) fn search(&mut self) {
        let short_with_value = if self.command.program() == "rg" {
            "efABCmgtT"
        } else {
            "efABCm"
        };
        let options = self.command.options(short_with_value, LONG_WITH_VALUE);
        self.add_all(Read, Single, options.values("f", "file"));
        if self.prints_no_lines(&options) {
            return;
        }
        self.add_all(Read, Recursive, files(&options));
        for glob in options.values("g", "include").chain(options.values("", "glob")) {
            let excludes = glob.text().starts_with('!');
            if !excludes {
                self.add(Read, Single, glob.text());
            }
        }
    }

    fn prints_no_lines(&self, options: &Options<'_>) -> bool {
        // ripgrep's `-L` follows links, where the others' lists the files with no match.
        let letters = if self.command.program() == "rg" { "qlc" } else { "qlLc" };
        // `--file` is an option of its own, and not short for this one.
        let lists_files = options.has("", "files-with-matches") && !options.has("", "file");
        options.has(letters, "quiet") || options.has("", "count") || lists_files
    }

    pub(super) fn stream_editor(&mut self) {
        let short_with_value = match self.command.program() {
            "jq" | "yq" => "f",
            "perl" => "eE",
            "sed" => "ef",
            _ => "fFv",
        };
        let mut options = self.command.options(short_with_value, LONG_WITH_VALUE);
        options.operands.drain(..self.operands_before_script(&options));
        let letters = if self.command.program() == "sed" { "iI" } else { "i" };
        let access = if options.has(letters, "in-place") { Write } else { Read };
        self.add_all(access, Single, files(&options));
    }

    /// The suffix of BSD's `sed -i`, yq's subcommand, and the name and value of each of jq's `--arg`.
    fn operands_before_script(&self, options: &Options<'_>) -> usize {
        let count = match self.command.program() {
            "sed" => {
                // No script starts with a dot, but a file after `-e SCRIPT` can.
                let is_named_suffix =
                    options.operand(0).starts_with('.') && !options.has("ef", "expression") && !options.has("", "file");
                usize::from(options.has("iI", "") && (options.operand(0).is_empty() || is_named_suffix))
            }
            "yq" => usize::from(matches!(options.operand(0), "eval" | "e" | "eval-all" | "ea")),
            "jq" => {
                2 * self
                    .command
                    .args()
                    .iter()
                    .filter(|word| matches!(word.text(), "--arg" | "--argjson"))
                    .count()
            }
            _ => 0,
        };
        count.min(options.operands.len())
    }
}

/// The first operand is the pattern or the script, unless an option gives that.
fn files<'a>(options: &Options<'a>) -> impl Iterator<Item = &'a Word> {
    let has_value = |letter, long| options.values(letter, long).next().is_some();
    let has_script = has_value("eE", "regexp") || has_value("", "expression") || has_value("f", "file");
    let first_file = if has_script { 0 } else { 1 };
    options.operands.iter().copied().skip(first_file)
}

#[cfg(test)]
mod tests {
    use crate::touches::testing::check;

    #[test]
    fn the_pattern_is_no_file() {
        check("grep -r -A 2 word a", &["read -r a"]);
        check("grep -r -e word a b", &["read -r a", "read -r b"]);
        check("awk -F , '{ print }' a", &["read a"]);
        check("jq . a", &["read a"]);
        check("jq --arg b c .key a", &["read a"]);
        check("yq eval .key a", &["read a"]);
        check("sed --expression=p a", &["read a"]);
        check("perl -nE say a", &["read a"]);
        check("grep --file=a b", &["read a", "read -r b"]);
        check("grep -rf a b", &["read a", "read -r b"]);
    }

    #[test]
    fn a_search_reads_what_it_prints() {
        check("grep -q word a", &[]);
        check("grep -L word a", &[]);
        check("rg -L word a", &["read -r a"]);
        check("rg --files-with-matches word a", &[]);
        check("rg --count word a", &[]);
        check("rg -g '*.env' -g '!b' word", &["read *.env"]);
    }

    #[test]
    fn editing_in_place() {
        check("sed s/a/b/ a", &["read a"]);
        check("sed -i s/a/b/ a", &["write a"]);
        check("sed -i '' s/a/b/ a", &["write a"]);
        check("sed -I .bak s/a/b/ a", &["write a"]);
        check("sed -i -e s/a/b/ .a", &["write .a"]);
        check("sed -i --expression=s/a/b/ a", &["write a"]);
        check("perl -pi -e s/a/b/ a", &["write a"]);
    }
}
