//! Sorts a command's arguments into options and operands, as getopt does.

use std::slice::Iter;

use crate::Word;

/// Arguments sorted into options and operands: bundles (`-rf`), attached values, `--name=value` and `--`.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    given: Vec<GivenOption<'a>>,
    /// What is not an option, in order.
    pub operands: Vec<&'a Word>,
    /// How many operands stand before `--`, if there is one.
    pub before_dashes: Option<usize>,
}

#[derive(Clone, Debug)]
struct GivenOption<'a> {
    name: Name<'a>,
    value: Option<Word>,
}

#[derive(Clone, Copy, Debug)]
enum Name<'a> {
    Short(char),
    Long(&'a str),
}

/// Where options may stand.
#[derive(PartialEq)]
enum Placement {
    Anywhere,
    Leading,
}

impl<'a> Options<'a> {
    /// Options may stand anywhere before `--`. Give the letters and long names of those that take a value.
    pub fn anywhere(args: &'a [Word], short_with_value: &str, long_with_value: &[&str]) -> Self {
        Self::read(args, short_with_value, long_with_value, Placement::Anywhere)
    }

    /// Options end at the first operand, as they do for a program that runs another.
    pub fn leading(args: &'a [Word], short_with_value: &str, long_with_value: &[&str]) -> Self {
        Self::read(args, short_with_value, long_with_value, Placement::Leading)
    }

    fn read(args: &'a [Word], short_with_value: &str, long_with_value: &[&str], placement: Placement) -> Self {
        let mut options = Self::default();
        let mut rest = args.iter();
        while let Some(word) = rest.next() {
            match word.text().as_bytes() {
                b"--" => {
                    options.before_dashes = Some(options.operands.len());
                    break;
                }
                [b'-', b'-', ..] => options.read_long(word, long_with_value, &mut rest),
                [b'-', _, ..] => options.read_bundle(word, short_with_value, &mut rest),
                _ => {
                    options.operands.push(word);
                    if placement == Placement::Leading {
                        break;
                    }
                }
            }
        }
        options.operands.extend(rest);
        options
    }

    /// `--name`, `--name=value` or `--name value`.
    fn read_long(&mut self, word: &'a Word, with_value: &[&str], rest: &mut Iter<'a, Word>) {
        let text = &word.text()["--".len()..];
        match text.split_once('=') {
            Some((name, value)) => self.add(Name::Long(name), Some(word.with_text(value))),
            None if with_value.contains(&text) => self.add(Name::Long(text), rest.next().cloned()),
            None => self.add(Name::Long(text), None),
        }
    }

    /// `-abc`. A letter that takes a value ends the bundle: its value is the rest of the word, or else the next word.
    fn read_bundle(&mut self, word: &'a Word, with_value: &str, rest: &mut Iter<'a, Word>) {
        let mut letters = word.text()["-".len()..].chars();
        while let Some(letter) = letters.next() {
            if with_value.contains(letter) {
                let value = match letters.as_str() {
                    "" => rest.next().cloned(),
                    attached => Some(word.with_text(attached)),
                };
                self.add(Name::Short(letter), value);
                return;
            }
            self.add(Name::Short(letter), None);
        }
    }

    fn add(&mut self, name: Name<'a>, value: Option<Word>) {
        self.given.push(GivenOption { name, value });
    }

    fn named(&self, letters: &str, long: &str) -> impl Iterator<Item = &GivenOption<'a>> {
        self.given.iter().filter(move |option| match option.name {
            Name::Short(letter) => letters.contains(letter),
            Name::Long(given) => !given.is_empty() && long.starts_with(given),
        })
    }

    /// Whether one of these letters is given, or this long name or a start of it, as getopt and git accept.
    pub fn has(&self, letters: &str, long: &str) -> bool {
        self.named(letters, long).next().is_some()
    }

    /// The values of that option, in order.
    pub fn values(&self, letters: &str, long: &str) -> impl Iterator<Item = &Word> {
        self.named(letters, long).filter_map(|option| option.value.as_ref())
    }

    /// An operand's text, or the empty text.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |word| word.text())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Placement::{Anywhere, Leading};

    /// `-o` and `--output` take a value. Each option is shown in brackets, before the operands.
    #[track_caller]
    fn check(placement: Placement, args: &str, expected: &str) {
        let words = words(args);
        let options = Options::read(&words, "o", &["output"], placement);
        let mut shown = Vec::new();
        for GivenOption { name, value } in &options.given {
            let name = match name {
                Name::Short(letter) => letter.to_string(),
                Name::Long(name) => name.to_string(),
            };
            shown.push(match value {
                Some(value) => format!("[{name}={value}]"),
                None => format!("[{name}]"),
            });
        }
        shown.extend(options.operands.iter().map(|word| word.to_string()));
        assert_eq!(shown.join(" "), expected, "{args}");
    }

    fn words(args: &str) -> Vec<Word> {
        args.split(' ').map(Word::new).collect()
    }

    #[test]
    fn short_options() {
        check(Anywhere, "-rf a", "[r] [f] a");
        check(Anywhere, "-o out a", "[o=out] a");
        check(Anywhere, "-roout a", "[r] [o=out] a");
        check(Anywhere, "-ro -f", "[r] [o=-f]");
        check(Anywhere, "-éo", "[é] [o]");
    }

    #[test]
    fn long_options() {
        check(Anywhere, "--force a", "[force] a");
        check(Anywhere, "--output out a", "[output=out] a");
        check(Anywhere, "--other=x=y a", "[other=x=y] a");
    }

    #[test]
    fn where_options_end() {
        check(Anywhere, "a -r b", "[r] a b");
        check(Anywhere, "- -r", "[r] -");
        check(Anywhere, "-r -- -f --", "[r] -f --");
        check(Leading, "-r a -f", "[r] a -f");
        check(Leading, "-o out -- -f", "[o=out] -f");
    }

    #[test]
    fn questions_about_what_was_given() {
        let words = words("-R --forc -o 1 a --output=2 -- b");
        let options = Options::anywhere(&words, "o", &["output"]);
        assert!(options.has("rR", ""));
        assert!(options.has("", "force"));
        assert!(!options.has("f", "for"));
        assert!(options.values("o", "output").map(Word::text).eq(["1", "2"]));
        assert_eq!([0, 1, 2].map(|index| options.operand(index)), ["a", "b", ""]);
        assert_eq!(options.before_dashes, Some(1));
    }
}
