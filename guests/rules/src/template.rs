//! Text that quotes fields of the call, such as `{command}` or `{input.id}`.

use std::collections::BTreeMap;

use serde::Deserialize;
use wasmhook_sdk::{Event, Json, Result};

const FIELDS: [&str; 9] = [
    "command", "path", "branch", "tool", "prompt", "event", "agent", "session", "cwd",
];

/// What a rule's match has found out.
pub type Fields = BTreeMap<String, Json>;

/// Text and field names in turn.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<String>);

impl TryFrom<String> for Template {
    type Error = String;

    /// Braces around anything but a plain name, or after `$`, are text.
    fn try_from(text: String) -> Result<Self, String> {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (at, _) in text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('$')) {
            let name = text[at + 1..].split_once('}').map_or("", |parts| parts.0);
            if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
                continue;
            }
            if !FIELDS.contains(&name) && !name.starts_with("input.") && !name.starts_with("row.") {
                return Err(format!(
                    "{{{name}}} is not a field; the fields are {}, input.NAME and row.COLUMN",
                    FIELDS.join(", ")
                ));
            }
            parts.extend([text[done..at].into(), name.into()]);
            done = at + name.len() + 2;
        }
        parts.push(text[done..].into());
        Ok(Self(parts))
    }
}

/// `a.b`, or a JSON Pointer.
pub fn input_field(event: &Event, name: &str) -> Result<Json> {
    event.field(&if name.starts_with('/') {
        name.into()
    } else {
        format!("/{}", name.replace('.', "/"))
    })
}

fn field(event: &Event, fields: &Fields, name: &str) -> Result<Json> {
    Ok(match (fields.get(name), name) {
        (Some(found), _) => found.clone(),
        (_, "command") => event.shell_command().into(),
        (_, "tool") => event.tool().into(),
        (_, "prompt") => event.prompt().into(),
        (_, "event") => event.name().into(),
        (_, "agent") => event.agent().into(),
        (_, "session") => event.session().into(),
        (_, "cwd") => event.cwd().into(),
        _ => name
            .strip_prefix("input.")
            .map_or(Ok(Json::Null), |name| input_field(event, name))?,
    })
}

impl Template {
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.iter().skip(1).step_by(2).map(String::as_str)
    }

    pub fn fill(&self, event: &Event, fields: &Fields) -> String {
        let quote = |name: &str| match field(event, fields, name).unwrap_or_default() {
            Json::Null => String::new(),
            Json::String(text) => text,
            other => other.to_string(),
        };
        self.0
            .iter()
            .enumerate()
            .map(|(index, part)| if index % 2 == 0 { part.clone() } else { quote(part) })
            .collect()
    }

    /// A field that stands alone keeps its type.
    pub fn value(&self, event: &Event, fields: &Fields) -> Result<Json> {
        match self.0.as_slice() {
            [before, name, after] if before.is_empty() && after.is_empty() => field(event, fields, name),
            _ => Ok(self.fill(event, fields).into()),
        }
    }
}
