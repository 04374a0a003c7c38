//! JSON read one level at a time, so that what one field holds cannot hide another.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// An object whose values are still text.
#[derive(Default)]
pub struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    /// The members before the first error, and that error.
    pub fn parse(json: &'a str) -> (Self, Option<serde_json::Error>) {
        let mut object = Self::default();
        let error = serde_json::Deserializer::from_str(json).deserialize_map(&mut object).err();
        (object, error)
    }

    /// Empty for anything but an object.
    pub fn of(json: &'a str) -> Self {
        Self::parse(json).0
    }

    /// The last of equal keys wins, as it does in the agents.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.get())
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    /// The first of these keys that holds text other than the empty one.
    pub fn text(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.get(key).filter(|text: &String| !text.is_empty()))
    }
}

impl<'a> Visitor<'a> for &mut Object<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(())
    }
}

/// The items of a list, still text. Empty for anything else.
pub fn items(json: &str) -> Vec<&str> {
    serde_json::from_str::<Vec<&RawValue>>(json).unwrap_or_default().into_iter().map(RawValue::get).collect()
}

/// The JSON at an RFC 6901 pointer of at most 128 steps.
pub fn pointer<'a>(json: &'a str, pointer: &str) -> Option<&'a str> {
    let steps: Vec<&str> = pointer.split('/').collect();
    if !steps[0].is_empty() || steps.len() > 129 {
        return None;
    }
    steps[1..].iter().try_fold(json, |json, step| match json.starts_with('[') {
        true => items(json).get(step.parse::<usize>().ok()?).copied(),
        false => Object::of(json).raw(&step.replace("~1", "/").replace("~0", "~")),
    })
}

/// Respells what agents accept and serde_json refuses: its own private key, and half of a surrogate pair, which
/// becomes U+FFFD.
pub fn mend(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(json);
    let mut next = 0;
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => next = at + 12,
            Some(0xd800..=0xdfff) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    if mended.contains("$serde_json") { mended.replace("$serde_json", "\\u0024serde_json").into() } else { mended }
}

/// Checks a guest's JSON and puts it on one line, with its numbers as they were written.
pub fn single_line(json: &str) -> serde_json::Result<Box<RawValue>> {
    let json = mend(json);
    // A full parse, so that readers of the result meet nothing deeper than 128 levels.
    serde_json::from_str::<serde_json::Value>(&json)?;
    RawValue::from_string(json.replace(['\n', '\r'], " "))
}
