//! The `http` condition: an endpoint's answer has, or lacks, a status and some fields.

use std::collections::BTreeMap;

use serde::Deserialize;
use wasmhook_sdk::http::Response;
use wasmhook_sdk::{Error, Json, Result};

use crate::call::Call;
use crate::regex::Regex;
use crate::template::{Fields, Template, as_pointer, as_text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Http {
    pub endpoint: String,
    pub get: Template,
    pub when: Option<Answer>,
    pub unless: Option<Answer>,
}

/// `status` with numbers is the HTTP status. Any other key is a field of the JSON, with a regex.
#[derive(Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Json>")]
pub struct Answer {
    statuses: Vec<u16>,
    /// By JSON Pointer.
    pub fields: Vec<(String, Regex)>,
}

impl TryFrom<BTreeMap<String, Json>> for Answer {
    type Error = String;

    fn try_from(table: BTreeMap<String, Json>) -> Result<Self, String> {
        let mut answer = Self::default();
        for (key, value) in table {
            if key == "status" && (value.is_number() || value.is_array()) {
                answer.statuses = read_statuses(value)?;
            } else {
                answer.add_field(as_pointer(&key), value)?;
            }
        }
        Ok(answer)
    }
}

fn read_statuses(value: Json) -> Result<Vec<u16>, String> {
    let statuses: Vec<u16> = crate::values::one_or_more(value).map_err(|error| error.to_string())?;
    if statuses.iter().any(|status| !matches!(status, 200..300 | 400..600)) {
        return Err("`status` is 2xx, 4xx or 5xx: a redirect is always an error".into());
    }
    Ok(statuses)
}

impl Answer {
    /// TOML makes a table of `fields.state = "…"`.
    fn add_field(&mut self, pointer: String, value: Json) -> Result<(), String> {
        match value {
            Json::String(pattern) => self.fields.push((pointer, pattern.into())),
            Json::Object(inner) => {
                for (key, value) in inner {
                    self.add_field(format!("{pointer}{}", as_pointer(&key)), value)?;
                }
            }
            other => return Err(format!("a field of the answer takes a regex, as in \"^{other}$\"")),
        }
        Ok(())
    }

    fn fits(&self, response: &Response) -> Result<bool> {
        let has_status = if self.statuses.is_empty() {
            (200..300).contains(&response.status)
        } else {
            self.statuses.contains(&response.status)
        };
        if !has_status || self.fields.is_empty() {
            return Ok(has_status);
        }
        let body = response
            .json()
            .map_err(|error| Error::new(format!("the answer is not JSON: {error}")))?;
        for (pointer, regex) in &self.fields {
            match body.pointer(pointer).cloned().and_then(as_text) {
                Some(text) if regex.is_match(&text)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

impl Http {
    pub fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.when.iter().chain(&self.unless)
    }

    /// `None` if the request was not sent, since the call is not for real.
    pub fn holds(&self, call: &Call<'_>, fields: &Fields) -> Result<Option<bool>> {
        let path = self.get.fill_encoded(call.event, fields);
        let response = call.http_get(&self.endpoint, &path)?;
        if !response.sent {
            return Ok(None);
        }
        let status = response.status;
        if response.is_failure() && !self.answers().any(|answer| answer.statuses.contains(&status)) {
            return Err(Error::new(format!(
                "GET {}/{path}: the server answered {status}",
                self.endpoint
            )));
        }
        Ok(Some(match (&self.when, &self.unless) {
            (Some(wanted), _) => wanted.fits(&response)?,
            (None, Some(excusing)) => !excusing.fits(&response)?,
            (None, None) => Answer::default().fits(&response)?,
        }))
    }
}
