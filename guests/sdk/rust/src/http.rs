//! Requests below the endpoints that `grants.http` names. Their secrets stay in the host.
//!
//! ```no_run
//! use wasmhook_sdk::http;
//!
//! # fn main() -> wasmhook_sdk::Result<()> {
//! let issue = http::get("tracker", &format!("issues/{}", http::encode("SHOP-7"))).send()?;
//! let is_missing = issue.status == 404;
//! # Ok(()) }
//! ```

use crate::error::from_host;
use crate::host::http;
use crate::{Error, Json, Result};

/// A request that is yet to be sent.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    inner: http::Request,
    takes_any_status: bool,
}

/// What the server answered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// False if the call is not for real, as under `explain`. The status is then 0.
    pub sent: bool,
    /// Such as 200.
    pub status: u16,
    /// Each name is in lower case.
    pub headers: Vec<(String, String)>,
    /// At most 4 MiB.
    pub body: Vec<u8>,
}

/// `path` lies below the endpoint's URL. Put each value in it through [`encode`].
pub fn request(method: &str, endpoint: &str, path: &str) -> Request {
    Request {
        inner: http::Request {
            endpoint: endpoint.into(),
            method: method.into(),
            path: path.into(),
            headers: Vec::new(),
            body: Vec::new(),
        },
        takes_any_status: false,
    }
}

/// A [`request`] with `GET`.
pub fn get(endpoint: &str, path: &str) -> Request {
    request("GET", endpoint, path)
}

/// A [`request`] with `POST`, and this body.
pub fn post(endpoint: &str, path: &str, body: &Json) -> Request {
    request("POST", endpoint, path).body("application/json", body.to_string())
}

/// Percent-encodes a value for a path or a query.
pub fn encode(value: &str) -> String {
    let mut encoded = String::new();
    for byte in value.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

impl Request {
    /// Sends this body, of this type.
    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        self.inner.headers.push(("content-type".into(), content_type.into()));
        self.inner.body = body.into();
        self
    }

    /// Asks for an answer of this type.
    pub fn accept(mut self, content_type: &str) -> Self {
        self.inner.headers.push(("accept".into(), content_type.into()));
        self
    }

    /// Has [`Request::send`] give the response whatever its status.
    pub fn any_status(mut self) -> Self {
        self.takes_any_status = true;
        self
    }

    /// Any status but 2xx, 404 and 410 is an error, so that an outage is never taken for "not found".
    #[track_caller]
    pub fn send(&self) -> Result<Response> {
        let answer = from_host(http::send(&self.inner))?;
        let response = Response {
            sent: answer.sent,
            status: answer.status,
            headers: answer.headers,
            body: answer.body,
        };
        if response.is_failure() && !self.takes_any_status {
            let http::Request {
                method, endpoint, path, ..
            } = &self.inner;
            return Err(Error::new(format!(
                "{method} {endpoint}/{path}: the server answered {}",
                response.status
            )));
        }
        Ok(response)
    }
}

impl Response {
    /// The server has said neither what it found, nor that there is no such thing.
    pub fn is_failure(&self) -> bool {
        self.sent && !matches!(self.status, 200..300 | 404 | 410)
    }

    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    /// The body as JSON, or null if the request was not sent.
    #[track_caller]
    pub fn json(&self) -> Result<Json> {
        if !self.sent {
            return Ok(Json::Null);
        }
        Ok(serde_json::from_str(self.text().trim_start_matches('\u{feff}'))?)
    }
}
