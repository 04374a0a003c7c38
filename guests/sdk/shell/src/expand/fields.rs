//! Word splitting: gathers the pieces of one written word into the fields that it expands to.

use crate::Word;

/// The default of `IFS`. A line that changes it is not followed.
const SEPARATORS: [char; 3] = [' ', '\t', '\n'];

/// Whether the results of expansions outside quotes are split at white space.
#[derive(Clone, Copy, PartialEq)]
pub enum Splitting {
    On,
    Off,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Unquoted,
    Single,
    Double,
}

pub struct Fields {
    finished: Vec<Word>,
    /// `None` until something starts a field, which `""` does and an empty `$x` does not.
    current: Option<Word>,
    splitting: Splitting,
    /// The quotes that are open. They can span several parts of a word, as in `"a $b c"`.
    pub quoting: Quoting,
}

impl Fields {
    pub fn new(splitting: Splitting) -> Self {
        Self {
            finished: Vec::new(),
            current: None,
            splitting,
            quoting: Quoting::Unquoted,
        }
    }

    /// Adds literal text, which is never split. Even empty text starts a field.
    pub fn push_str(&mut self, text: &str) {
        self.current().text.push_str(text);
    }

    pub fn push(&mut self, character: char) {
        self.current().text.push(character);
    }

    pub fn splits_expansions(&self) -> bool {
        self.splitting == Splitting::On && self.quoting == Quoting::Unquoted
    }

    /// Adds the result of an expansion.
    pub fn push_expansion(&mut self, value: &Word) {
        if !self.splits_expansions() {
            self.push_piece(&value.text, value);
            return;
        }
        for (index, piece) in value.text.split(SEPARATORS).enumerate() {
            if index > 0 {
                self.end_field();
            }
            if !piece.is_empty() {
                self.push_piece(piece, value);
            }
        }
    }

    pub fn end_field(&mut self) {
        if let Some(field) = self.current.take() {
            self.finished.push(field);
        }
    }

    pub fn finish(mut self) -> Vec<Word> {
        self.end_field();
        self.finished
    }

    fn push_piece(&mut self, piece: &str, whole: &Word) {
        let field = self.current();
        field.text.push_str(piece);
        field.add_sources(&whole.sources);
    }

    fn current(&mut self) -> &mut Word {
        self.current.get_or_insert_default()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check_last_args as check;

    #[test]
    fn only_unquoted_expansions_are_split() {
        check("x='a  b'; show $x", &["a", "b"]);
        check(r#"x='a  b'; show "$x""#, &["a  b"]);
        check("x='a b'; show 1${x}2", &["1a", "b2"]);
        check("x=' a '; show 1${x}2", &["1", "a", "2"]);
        check("x=$'a\\tb\\nc'; show $x", &["a", "b", "c"]);
    }

    #[test]
    fn an_empty_expansion_is_a_word_only_in_quotes() {
        check("x=; show $x a", &["a"]);
        check(r#"x=; show "$x" a"#, &["", "a"]);
    }
}
