use crate::Word;

/// Arguments sorted into options and operands: bundles (`-rf`), attached values, `--name=value` and `--`.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    given: Vec<(Name<'a>, Option<Word>)>,
    /// What is not an option, in order.
    pub operands: Vec<&'a Word>,
    /// How many operands stand before `--`, if there is one.
    pub before_dashes: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Name<'a> {
    Short(char),
    Long(&'a str),
}

impl<'a> Options<'a> {
    /// Options may stand anywhere before `--`. Give the letters and long names of those that take a value.
    pub fn anywhere(args: &'a [Word], short_with_value: &str, long_with_value: &[&str]) -> Self {
        Self::read(args, short_with_value, long_with_value, false)
    }

    /// Options end at the first operand, as they do for a program that runs another.
    pub fn leading(args: &'a [Word], short_with_value: &str, long_with_value: &[&str]) -> Self {
        Self::read(args, short_with_value, long_with_value, true)
    }

    fn read(args: &'a [Word], short: &str, long: &[&str], leading: bool) -> Self {
        let (mut options, mut args) = (Self::default(), args.iter());
        while let Some(word) = args.next() {
            let text = word.text();
            if text == "--" {
                options.before_dashes = Some(options.operands.len());
                break;
            } else if let Some(name) = text.strip_prefix("--") {
                options.given.push(match name.split_once('=') {
                    Some((name, value)) => (Name::Long(name), Some(word.with_text(value))),
                    None => (
                        Name::Long(name),
                        long.contains(&name).then(|| args.next().cloned()).flatten(),
                    ),
                });
            } else if let Some(letters) = text.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (at, letter) in letters.char_indices() {
                    let rest = &letters[at + letter.len_utf8()..];
                    let value = || {
                        if rest.is_empty() {
                            args.next().cloned()
                        } else {
                            Some(word.with_text(rest))
                        }
                    };
                    options
                        .given
                        .push((Name::Short(letter), short.contains(letter).then(value).flatten()));
                    if short.contains(letter) {
                        break;
                    }
                }
            } else {
                options.operands.push(word);
                if leading {
                    break;
                }
            }
        }
        options.operands.extend(args);
        options
    }

    fn named(&self, letters: &str, long: &str) -> impl Iterator<Item = &Option<Word>> {
        let fits = move |name: &Name<'_>| match *name {
            Name::Short(letter) => letters.contains(letter),
            Name::Long(given) => !given.is_empty() && long.starts_with(given),
        };
        self.given
            .iter()
            .filter(move |(name, _)| fits(name))
            .map(|(_, value)| value)
    }

    /// Whether one of these letters is given, or this long name or a start of it, as getopt and git accept.
    pub fn has(&self, letters: &str, long: &str) -> bool {
        self.named(letters, long).next().is_some()
    }

    /// The values of that option, in order.
    pub fn values(&self, letters: &str, long: &str) -> impl Iterator<Item = &Word> {
        self.named(letters, long).flatten()
    }

    /// An operand's text, or the empty text.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |word| word.text())
    }
}
