//! What a run leaves for the audit log besides its outcome.

use serde::Serialize;
use serde_json::value::RawValue;

/// The body of one audit record. It is kept even if the run then fails.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Note {
    /// A statement that the policy sent, or tried to send.
    Db {
        database: String,
        request: String,
        status: Status,
        duration_ms: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// A record that the policy emitted itself.
    Event { name: String, data: Box<RawValue> },
}

/// How a request to a service ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Status {
    Success,
    Error,
    Denied,
}
