//! Sends one request. The proxy comes from the usual variables, and no redirect is followed.

use std::error::Error;
use std::io;
use std::path::Path;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue, SET_COOKIE};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client};
use url::Url;

use super::endpoint::Resolved;
use super::path::split_query;
use super::patience::time_to_connect;
use super::{Endpoint, Outgoing, Reply};
use crate::os;
use crate::services::Deadline;
use crate::util::disk;

pub const MAX_BODY: usize = 4 << 20;
const USER_AGENT: &str = concat!("wasmhook/", env!("CARGO_PKG_VERSION"));

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("the server answered {0}, a redirect, which is not followed")]
    Redirect(u16),
    #[error("the answer is larger than 4 MiB")]
    TooLarge,
    #[error("the header {0} holds a character that no header may")]
    Header(String),
    #[error("`tls_ca` cannot be read: {0}")]
    Authorities(#[from] io::Error),
    #[error("no connection was made in time")]
    NoConnection,
    #[error("{0}")]
    Transport(String),
}

/// With its causes, since reqwest's own words are only "error sending request". The URL may hold a secret.
impl From<reqwest::Error> for ClientError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() && error.is_timeout() {
            return Self::NoConnection;
        }
        let error = error.without_url();
        let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        Self::Transport(chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}

pub fn build(endpoint: &Endpoint, url: &Url, dir: &Path, deadline: &Deadline) -> Result<Client, ClientError> {
    let mut builder = Client::builder().redirect(Policy::none()).user_agent(USER_AGENT);
    // Reading the system's roots takes longer than a whole call to a plain server.
    if url.scheme() == "https" {
        for root in roots(endpoint, dir)? {
            builder = builder.add_root_certificate(root);
        }
    }
    let connect_timeout = time_to_connect(deadline.time_for_lookup());
    Ok(builder.connect_timeout(connect_timeout).build()?)
}

fn roots(endpoint: &Endpoint, dir: &Path) -> Result<Vec<Certificate>, ClientError> {
    let Some(path) = endpoint.authorities_file(dir) else {
        let system = os::certificates::roots();
        return Ok(system.iter().flat_map(|root| Certificate::from_der(root)).collect());
    };
    let pem = disk::read_text(&path).map_err(|error| disk::naming(&path, &error))?;
    let roots = Certificate::from_pem_bundle(pem.as_bytes())?;
    if roots.is_empty() {
        return Err(disk::naming(&path, &io::Error::other("it holds no PEM certificate")).into());
    }
    Ok(roots)
}

/// The request's path and method have been checked.
pub async fn send(client: &Client, endpoint: &Resolved, request: &Outgoing) -> Result<Reply, ClientError> {
    let method = request.method.parse().unwrap_or_default();
    let mut response = client
        .request(method, join(&endpoint.url, &request.path))
        .headers(headers(request.headers.iter().chain(&endpoint.headers))?)
        .body(request.body.clone())
        .send()
        .await?;
    let status = response.status();
    if status.is_redirection() {
        return Err(ClientError::Redirect(status.as_u16()));
    }
    let mut reply = Reply {
        status: status.as_u16(),
        ..Reply::default()
    };
    // A cookie would let its holder in as the token does.
    for (name, value) in response.headers().iter().filter(|(name, _)| *name != SET_COOKIE) {
        let value = String::from_utf8_lossy(value.as_bytes());
        reply.headers.push((name.to_string(), value.into()));
    }
    while let Some(chunk) = response.chunk().await? {
        reply.body.extend_from_slice(&chunk);
        if reply.body.len() > MAX_BODY {
            return Err(ClientError::TooLarge);
        }
    }
    Ok(reply)
}

/// Of two with one name, the later stands.
fn headers<'a>(pairs: impl Iterator<Item = &'a (String, String)>) -> Result<HeaderMap, ClientError> {
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        let (Ok(parsed_name), Ok(value)) = (name.parse::<HeaderName>(), HeaderValue::from_str(value)) else {
            return Err(ClientError::Header(name.clone()));
        };
        headers.insert(parsed_name, value);
    }
    Ok(headers)
}

/// Unlike `Url::join`, it keeps the last segment and the query of the endpoint's own URL.
fn join(base: &Url, path_and_query: &str) -> Url {
    let (path, query) = split_query(path_and_query);
    let mut url = base.clone();
    if !path.is_empty() {
        url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    }
    let queries: Vec<&str> = base.query().into_iter().chain(query).collect();
    if !queries.is_empty() {
        url.set_query(Some(&queries.join("&")));
    }
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_goes_below_the_whole_url() {
        for (base, path, expected) in [
            ("https://a.example/api/", "issues/7", "https://a.example/api/issues/7"),
            (
                "https://a.example/api",
                "issues?n=1",
                "https://a.example/api/issues?n=1",
            ),
            (
                "https://a.example/hook?key=k",
                "?n=1",
                "https://a.example/hook?key=k&n=1",
            ),
            ("https://a.example", "mailto:b", "https://a.example/mailto:b"),
        ] {
            assert_eq!(join(&base.parse().unwrap(), path).as_str(), expected);
        }
    }
}
