//! Text that quotes fields of the call, such as `{command}` or `{input.id}`.

use std::collections::BTreeMap;

use guard_kit::escaped;
use serde::Deserialize;
use wasmhook_sdk::{Event, Json, Result};

const FIELDS: [&str; 9] = [
    "command", "path", "branch", "tool", "prompt", "event", "agent", "session", "cwd",
];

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
    is_plain.then_some(name)
}

fn check_field_name(name: &str) -> Result<(), String> {
    if FIELDS.contains(&name) || name.starts_with("input.") || name.starts_with("row.") {
        return Ok(());
    }
    let fields = FIELDS.join(", ");
    Err(format!(
        "{{{name}}} is not a field; the fields are {fields}, input.NAME and row.COLUMN"
    ))
}

impl Template {
    fn push_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.parts.push(Part::Text(text.into()));
        }
    }

    /// Whether it quotes a field whose name starts so.
    pub fn quotes(&self, prefix: &str) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Field(name) if name.starts_with(prefix)))
    }

    /// With each field as it is, for the model or a database.
    pub fn fill(&self, event: &Event, fields: &Fields) -> String {
        self.fill_with(event, fields, |text| text)
    }

    /// For a person. The line breaks of the template stay, and those of a field are escaped.
    pub fn fill_escaped(&self, event: &Event, fields: &Fields) -> String {
        self.fill_with(event, fields, |text| escaped(&text, MAX_SHOWN_CHARS))
    }

    /// A field that is missing or cannot be read leaves nothing.
    fn fill_with(&self, event: &Event, fields: &Fields, show: fn(String) -> String) -> String {
        let mut filled = String::new();
        for part in &self.parts {
            match part {
                Part::Text(text) => filled += text,
                Part::Field(name) => match field(event, fields, name) {
                    Ok(Json::Null) | Err(_) => {}
                    Ok(Json::String(text)) => filled += &show(text),
                    Ok(other) => filled += &show(other.to_string()),
                },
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
        return input_field(event, name);
    }
    Ok(match name {
        "command" => event.shell_command().into(),
        "tool" => event.tool().into(),
        "prompt" => event.prompt().into(),
        "event" => event.name().into(),
        "agent" => event.agent().into(),
        "session" => event.session().into(),
        "cwd" => event.cwd().into(),
        _ => Json::Null,
    })
}

/// A field of the tool input, named as `a.b` or by a JSON Pointer.
pub fn input_field(event: &Event, name: &str) -> Result<Json> {
    if name.starts_with('/') {
        event.field(name)
    } else {
        event.field(&format!("/{}", name.replace('.', "/")))
    }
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
    }

    #[test]
    fn other_braces_are_text() {
        check("${HOME} {} {a b} {path", "${HOME} {} {a b} {path");
        check(r#"{"a": 1}"#, r#"{"a": 1}"#);
    }
}
