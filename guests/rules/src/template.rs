//! Text that quotes fields of the call, such as `{command}` or `{input.id}`.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use guard_kit::escaped;
use serde::Deserialize;
use wasmhook_sdk::{Event, Json, Result, http};

#[rustfmt::skip]
const FIELDS: [&str; 14] = [
    "command", "path", "paths", "branch", "tool", "prompt", "event", "agent", "session", "cwd", "time", "date",
    "output", "git.status",
];
pub const FILE: &str = "file:";
/// Each is followed by a name of the rule's own choice.
const PREFIXES: [&str; 5] = ["input.", "field.", "row.", "match.", FILE];

/// Of one field, so that it cannot push the rest of a message past what the host keeps.
const MAX_SHOWN_CHARS: usize = 4000;

/// What a rule's match has found out, by field name.
pub type Fields = BTreeMap<String, Json>;

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    parts: Vec<Part>,
}

enum Part {
    /// Never empty.
    Text(String),
    Field(String),
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut template = Self { parts: Vec::new() };
        let mut text_start = 0;
        for (brace, _) in text.match_indices('{') {
            let Some(name) = field_name_at(&text, brace) else {
                continue;
            };
            check_field_name(name)?;
            template.push_text(&text[text_start..brace]);
            template.parts.push(Part::Field(name.into()));
            text_start = brace + name.len() + "{}".len();
        }
        template.push_text(&text[text_start..]);
        Ok(template)
    }
}

/// Braces around anything but a plain name, or after `$`, are text.
fn field_name_at(text: &str, brace: usize) -> Option<&str> {
    if text[..brace].ends_with('$') {
        return None;
    }
    let (name, _rest) = text[brace + 1..].split_once('}')?;
    let is_plain = !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '.' | '_' | '-'));
    let is_file = name
        .strip_prefix(FILE)
        .is_some_and(|path| !path.is_empty() && !path.starts_with(' ') && !path.contains(['{', '\n']));
    (is_plain || is_file).then_some(name)
}

fn check_field_name(name: &str) -> Result<(), String> {
    if FIELDS.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        return Ok(());
    }
    let fields = FIELDS.join(", ");
    Err(format!(
        "{{{name}}} is not a field; the fields are {fields}, input.NAME, field.NAME, row.COLUMN, match.NAME and file:PATH"
    ))
}

impl Template {
    fn push_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.parts.push(Part::Text(text.into()));
        }
    }

    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Field(name) => Some(name.as_str()),
            Part::Text(_) => None,
        })
    }

    /// Whether it quotes this field or, for a name that ends with a dot, any field of that kind.
    pub fn quotes(&self, wanted: &str) -> bool {
        let is_prefix = PREFIXES.contains(&wanted);
        self.field_names()
            .any(|name| name == wanted || (is_prefix && name.starts_with(wanted)))
    }

    /// The text before its first field, and whether that is all of it.
    pub fn fixed_start(&self) -> (&str, bool) {
        match self.parts.as_slice() {
            [Part::Text(text), rest @ ..] => (text, rest.is_empty()),
            _ => ("", false),
        }
    }

    /// With each field as it is, for the model, a program or a database.
    pub fn fill(&self, event: &Event, fields: &Fields) -> String {
        self.fill_with(event, fields, |_, text| text.into())
    }

    /// For a person. The line breaks of the template stay. Those of a field are escaped, unless it is made of lines.
    pub fn fill_escaped(&self, event: &Event, fields: &Fields) -> String {
        self.fill_with(event, fields, |name, text| {
            if matches!(name, "output" | "git.status") || name.starts_with(FILE) {
                escaped_lines(text)
            } else {
                escaped(text, MAX_SHOWN_CHARS)
            }
        })
    }

    /// For a log, in which no field may start a line of its own.
    pub fn fill_as_line(&self, event: &Event, fields: &Fields) -> String {
        self.fill_with(event, fields, |_, text| escaped(text, MAX_SHOWN_CHARS))
    }

    pub fn fill_encoded(&self, event: &Event, fields: &Fields) -> String {
        self.fill_with(event, fields, |_, text| http::encode(text))
    }

    /// No field can lead to another folder.
    pub fn fill_as_file_name(&self, event: &Event, fields: &Fields) -> String {
        self.fill_with(event, fields, |_, text| http::encode(text).replace("..", "%2E%2E"))
    }

    /// `show` is given a field's name and its text. A field that is missing or cannot be read leaves nothing.
    fn fill_with(&self, event: &Event, fields: &Fields, show: fn(&str, &str) -> String) -> String {
        let mut filled = String::new();
        for part in &self.parts {
            match part {
                Part::Text(text) => filled += text,
                Part::Field(name) => {
                    if let Some(text) = field(event, fields, name).ok().and_then(as_text) {
                        filled += &show(name, &text);
                    }
                }
            }
        }
        filled
    }

    /// A field that stands alone keeps its type.
    pub fn value(&self, event: &Event, fields: &Fields) -> Result<Json> {
        match self.parts.as_slice() {
            [Part::Field(name)] => field(event, fields, name),
            _ => Ok(self.fill(event, fields).into()),
        }
    }
}

/// What the match has found out, or else what the event says.
fn field(event: &Event, fields: &Fields, name: &str) -> Result<Json> {
    if let Some(found) = fields.get(name) {
        return Ok(found.clone());
    }
    if let Some(name) = name.strip_prefix("input.") {
        return event.field(&as_pointer(name));
    }
    if let Some(name) = name.strip_prefix("field.") {
        return event.raw_field(&as_pointer(name));
    }
    let time = || humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(event.time())).to_string();
    Ok(match name {
        "command" => event.shell_command().into(),
        "tool" => event.tool().into(),
        "prompt" => event.prompt().into(),
        "event" => event.name().into(),
        "agent" => event.agent().into(),
        "session" => event.session().into(),
        "cwd" => event.cwd().into(),
        "time" => time().into(),
        "date" => time().split('T').next().into(),
        _ => Json::Null,
    })
}

/// A field is named as `a.b`, or by a JSON Pointer.
pub fn as_pointer(name: &str) -> String {
    if name.starts_with('/') {
        name.into()
    } else {
        format!("/{}", name.replace('.', "/"))
    }
}

/// A value as a regex or a message sees it. `None` for null.
pub fn as_text(value: Json) -> Option<String> {
    match value {
        Json::Null => None,
        Json::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

/// Text that keeps its lines and tabs, and cannot drive a terminal.
pub fn escaped_lines(text: &str) -> String {
    let escape_line = |line: &str| {
        line.split('\t')
            .map(|part| escaped(part, usize::MAX))
            .collect::<Vec<_>>()
            .join("\t")
    };
    text.lines().map(escape_line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::{Part, Template};

    /// Fields are shown in angle brackets.
    #[track_caller]
    fn check(text: &str, expected: &str) {
        let mut shown = String::new();
        for part in Template::try_from(text.to_owned()).unwrap().parts {
            match part {
                Part::Text(text) => shown += &text,
                Part::Field(name) => shown += &format!("<{name}>"),
            }
        }
        assert_eq!(shown, expected);
    }

    #[test]
    fn fields() {
        check("Not `{command}`.", "Not `<command>`.");
        check("{input.a.b}{row.task_id}", "<input.a.b><row.task_id>");
        check("{{path}}", "{<path>}");
        check("{file:docs/to do.md} {file: a}", "<file:docs/to do.md> {file: a}");
    }

    #[test]
    fn other_braces_are_text() {
        check("${HOME} {} {a b} {path", "${HOME} {} {a b} {path");
        check(r#"{"a": 1}"#, r#"{"a": 1}"#);
    }

    #[test]
    fn no_text_is_lost_or_doubled() {
        let pieces = ["{", "}", "$", "path", "file:", "input.", "é", " "];
        let mut texts = vec![String::new()];
        for _ in 0..6 {
            let longer = |text: &String| pieces.map(|piece| format!("{text}{piece}"));
            texts = texts.iter().flat_map(longer).collect();
        }
        for text in texts {
            let Ok(template) = Template::try_from(text.clone()) else {
                continue;
            };
            let mut rejoined = String::new();
            for part in template.parts {
                match part {
                    Part::Text(text) => rejoined += &text,
                    Part::Field(name) => rejoined += &format!("{{{name}}}"),
                }
            }
            assert_eq!(rejoined, text);
        }
    }
}
