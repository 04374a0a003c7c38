//! `[endpoints.NAME]` in `wasmhook.toml`: where a server is, and the headers that let us in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reqwest::header::HeaderName;
use serde::Deserialize;
use url::Url;

use crate::util::dotenv::Secrets;
use crate::util::mistake::Mistake;
use crate::util::{digest, disk};

/// A header with one of these in its name holds a secret, even if that is written out.
const SECRET_HEADER_WORDS: [&str; 5] = ["auth", "cookie", "token", "key", "secret"];

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    #[serde(deserialize_with = "read_url")]
    url: String,
    #[serde(default, deserialize_with = "read_headers")]
    headers: BTreeMap<String, String>,
    /// The only authorities to trust, in a PEM file.
    tls_ca: Option<PathBuf>,
    /// The folder of the source that defines it, where that file's path starts.
    #[serde(skip)]
    pub source_folder: Option<PathBuf>,
}

/// An endpoint with its variables filled in.
pub struct Resolved {
    pub url: Url,
    pub headers: Vec<(String, String)>,
}

/// None of these quotes a value.
#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error("the variable {0} is not set in the environment or in .env")]
    Unset(String),
    #[error("`url` must be an http:// or https:// address with no user or password; those go in a header")]
    Url,
    #[error(transparent)]
    EnvFile(#[from] Mistake),
}

impl Endpoint {
    /// The names in its `${NAME}`s.
    pub fn variables(&self) -> Vec<&str> {
        let texts = self.headers.values().chain([&self.url]);
        texts.flat_map(|text| variables_in(text)).collect()
    }

    /// Where `tls_ca` leads, in the policy directory `dir` or in the source.
    pub fn authorities_file(&self, dir: &Path) -> Option<PathBuf> {
        Some(self.source_folder.as_deref().unwrap_or(dir).join(self.tls_ca.as_ref()?))
    }

    pub fn resolve(&self, secrets: &Secrets) -> Result<Resolved, EndpointError> {
        let mut headers = Vec::new();
        for (name, value) in &self.headers {
            headers.push((name.clone(), fill(value, secrets)?));
        }
        Ok(Resolved {
            url: parse_url(&fill(&self.url, secrets)?)?,
            headers,
        })
    }

    /// The texts that no guest, record or message may hold.
    pub fn secret_values(&self, secrets: &Secrets) -> Vec<String> {
        let of_variables = self.variables().into_iter().filter_map(|name| secrets.get(name).ok()?);
        let mut values = Vec::new();
        for value in of_variables.chain(self.written_secrets().cloned()) {
            // A server may repeat it without its scheme, such as `Bearer`.
            values.extend(value.split_whitespace().next_back().map(String::from));
            values.push(value);
        }
        values
    }

    /// Whether `wasmhook.toml` itself holds a secret of it.
    pub fn has_written_secret(&self) -> bool {
        self.written_secrets().next().is_some()
    }

    fn written_secrets(&self) -> impl Iterator<Item = &String> {
        let headers = self.headers.iter();
        headers.filter_map(|(name, value)| is_written_secret(name, value).then_some(value))
    }

    /// What `trust` shows and stores. It changes whenever a request would go elsewhere or carry something else.
    pub fn destination(&self, dir: &Path) -> BTreeMap<String, String> {
        let mut keys = BTreeMap::from([("url".to_owned(), self.url.clone())]);
        // An agent that can write to the directory can write to its `.env` too.
        for (name, value) in Secrets::in_own_file(dir, &variables_in(&self.url)) {
            keys.insert(format!("{name} in .env"), digest::fingerprint(&value));
        }
        for (name, value) in &self.headers {
            let shown = if is_written_secret(name, value) {
                digest::fingerprint(value)
            } else {
                value.clone()
            };
            keys.insert(format!("headers.{name}"), shown);
        }
        if let (Some(file), Some(path)) = (&self.tls_ca, self.authorities_file(dir)) {
            // Whoever can add an authority to the file can pose as the server.
            let authorities = disk::read_text(&path).unwrap_or_default();
            let shown = format!("{} (with sha256 {})", file.display(), digest::short(&authorities));
            keys.insert("tls_ca".into(), shown);
        }
        keys
    }
}

fn is_written_secret(header: &str, value: &str) -> bool {
    let header = header.to_lowercase();
    variables_in(value).is_empty() && SECRET_HEADER_WORDS.iter().any(|word| header.contains(word))
}

fn variables_in(text: &str) -> Vec<&str> {
    let after_each_opening = text.split("${").skip(1);
    after_each_opening
        .filter_map(|rest| Some(rest.split_once('}')?.0))
        .collect()
}

fn fill(text: &str, secrets: &Secrets) -> Result<String, EndpointError> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, opened)) = rest.split_once("${")
        && let Some((name, after)) = opened.split_once('}')
    {
        // A tracker may answer an empty token with "not found".
        let value = secrets.get(name)?.filter(|value| !value.trim().is_empty());
        filled += before;
        filled += value.ok_or_else(|| EndpointError::Unset(name.into()))?.trim();
        rest = after;
    }
    Ok(filled + rest)
}

fn parse_url(text: &str) -> Result<Url, EndpointError> {
    let url = Url::parse(text).or(Err(EndpointError::Url))?;
    let has_account = !url.username().is_empty() || url.password().is_some();
    if !matches!(url.scheme(), "http" | "https") || has_account {
        return Err(EndpointError::Url);
    }
    Ok(url)
}

fn read_url<'de, D: serde::Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let text = String::deserialize(from)?;
    if variables_in(&text).is_empty() {
        parse_url(&text).map_err(serde::de::Error::custom)?;
    }
    Ok(text)
}

fn read_headers<'de, D: serde::Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    let headers = BTreeMap::<String, String>::deserialize(from)?;
    match headers.keys().find(|name| name.parse::<HeaderName>().is_err()) {
        Some(name) => Err(serde::de::Error::custom(format!(
            "`{name}` is not the name of a header"
        ))),
        None => Ok(headers),
    }
}
