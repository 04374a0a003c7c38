//! JSON read one level at a time, so that what one field holds cannot hide another.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

/// The values directly inside an object or a list, keys included, up to the first that is not whole.
///
/// `RawValue` would do this, but refuses any value that holds serde_json's own private key.
fn children(json: &str, open: char) -> Vec<&str> {
    let (mut rest, mut children) = (json.strip_prefix(open), Vec::new());
    while let Some(text) = rest {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { break };
        let (child, after) = text.split_at(values.byte_offset());
        children.push(child.trim_start());
        rest = after.trim_start().strip_prefix([',', ':']);
    }
    children
}

/// An object whose values are still text.
pub struct Object<'a>(Vec<(String, &'a str)>);

impl<'a> Object<'a> {
    /// The members before the first error. Empty for anything but an object.
    pub fn of(json: &'a str) -> Self {
        let member = |pair: &[&'a str]| Some((serde_json::from_str(pair[0]).ok()?, pair[1]));
        Self(children(json, '{').chunks_exact(2).map_while(member).collect())
    }

    /// The last of equal keys wins, as it does in the agents.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    /// The first of these keys that holds text other than the empty one.
    pub fn text(&self, keys: &[&str]) -> Option<String> {
        keys.iter()
            .find_map(|key| self.get(key).filter(|text: &String| !text.is_empty()))
    }
}

/// The items of a list, still text. Empty for anything else.
pub fn items(json: &str) -> Vec<&str> {
    children(json, '[')
}

/// The JSON at an RFC 6901 pointer of at most 128 steps.
pub fn pointer<'a>(json: &'a str, pointer: &str) -> Option<&'a str> {
    let steps: Vec<&str> = pointer.split('/').collect();
    if !steps[0].is_empty() || steps.len() > 129 {
        return None;
    }
    steps[1..]
        .iter()
        .try_fold(json, |json, step| match json.starts_with('[') {
            true => items(json).get(step.parse::<usize>().ok()?).copied(),
            false => Object::of(json).raw(&step.replace("~1", "/").replace("~0", "~")),
        })
}

/// Replaces each escaped half of a surrogate pair that stands alone, which serde_json refuses, by U+FFFD.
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
    mended
}

/// Checks a guest's JSON and puts it on one line, with its numbers as they were written.
pub fn single_line(json: &str) -> serde_json::Result<Box<RawValue>> {
    let json = mend(json);
    // A full parse, so that readers of the result meet nothing deeper than 128 levels.
    serde_json::from_str::<serde_json::Value>(&json)?;
    RawValue::from_string(json.replace(['\n', '\r'], " "))
}
