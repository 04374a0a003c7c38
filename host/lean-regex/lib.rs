//! What `mysql_common` uses of the `regex` crate, done by `regex-lite`. It matches only versions, dates and PEM keys.
//!
//! It asks for the real crate with all of its Unicode tables. Those hold 9,000 pointers, which every call would have to
//! patch before `main`, and cargo cannot take a feature away from a dependency's dependency.

pub mod bytes {
    pub struct Regex(regex_lite::Regex);
    pub struct Captures<'a>(regex_lite::Captures<'a>);
    pub struct Match<'a>(regex_lite::Match<'a>);

    impl Regex {
        pub fn new(pattern: &str) -> Result<Self, regex_lite::Error> {
            regex_lite::Regex::new(pattern).map(Self)
        }

        pub fn is_match(&self, bytes: &[u8]) -> bool {
            str::from_utf8(bytes).is_ok_and(|text| self.0.is_match(text))
        }

        /// It looks no further than the first byte that is not UTF-8.
        pub fn captures<'a>(&self, bytes: &'a [u8]) -> Option<Captures<'a>> {
            let text = bytes.utf8_chunks().next()?.valid();
            self.0.captures(text).map(Captures)
        }
    }

    impl<'a> Captures<'a> {
        pub fn get(&self, group: usize) -> Option<Match<'a>> {
            self.0.get(group).map(Match)
        }
    }

    impl<'a> Match<'a> {
        pub fn as_bytes(&self) -> &'a [u8] {
            self.0.as_str().as_bytes()
        }
    }
}
