//! What a test case says that an endpoint answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Reply;
use crate::services::Refused;
use crate::util::toml_file::to_json;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpFixture {
    /// 200, unless it is given.
    status: Option<u16>,
    /// Text as it is, and anything else as JSON.
    body: Option<toml::Value>,
    headers: BTreeMap<String, String>,
    /// Why there is no answer.
    error: Option<String>,
}

/// `fixtures` are by the request's label.
pub fn reply(fixtures: &BTreeMap<String, HttpFixture>, label: &str) -> Result<Reply, Refused> {
    let Some(fixture) = fixtures.get(label) else {
        return Err(Refused::Error(format!("the case gives no answer under http.{label:?}")));
    };
    if let Some(cause) = &fixture.error {
        return Err(Refused::Error(format!("{label}: {cause}")));
    }
    let status = fixture.status.unwrap_or(200);
    if (300..400).contains(&status) {
        let cause = super::client::ClientError::Redirect(status);
        return Err(Refused::Error(format!("{label}: {cause}")));
    }
    let body = match &fixture.body {
        Some(toml::Value::String(text)) => text.clone(),
        Some(other) => to_json(other).to_string(),
        None => String::new(),
    };
    let headers = fixture.headers.iter();
    Ok(Reply {
        status,
        headers: headers
            .map(|(name, value)| (name.to_lowercase(), value.clone()))
            .collect(),
        body: body.into(),
    })
}
