//! A `[sources.NAME]` table of `wasmhook.toml`: a policy directory in a git repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{canonical_name, check_name};
use crate::model::source_names::{source_of, unqualified};
use crate::util::units::read_optional_duration;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceConfig {
    /// Anything that `git fetch` takes. A relative path starts at the policy directory.
    #[serde(deserialize_with = "read_address")]
    pub git: String,
    /// A branch, a tag or a commit.
    #[serde(rename = "ref", deserialize_with = "read_ref")]
    pub reference: String,
    /// The policy directory within the repository. Empty for its top.
    #[serde(default, deserialize_with = "read_path")]
    pub path: String,
    /// SSH public keys, each as its type and its Base64. With none, no signature is checked.
    #[serde(default, deserialize_with = "read_signers")]
    pub signers: BTreeSet<String>,
    /// How often to follow `ref`. Without it, the lock file says which commit runs.
    #[serde(default, deserialize_with = "read_optional_duration")]
    pub refresh: Option<Duration>,
    #[serde(default, deserialize_with = "read_skip")]
    pub skip: Vec<String>,
}

impl SourceConfig {
    /// The address as it may be shown and stored.
    pub fn address(&self) -> String {
        self.without_credentials(&self.git)
    }

    /// Any text, with the address's password hidden. Over HTTP, a token can stand in the user's place too.
    pub fn without_credentials(&self, text: &str) -> String {
        let Some((scheme, rest)) = self.git.split_once("://") else {
            return text.into();
        };
        let authority = rest.split('/').next().unwrap_or_default();
        let Some((credentials, _host)) = authority.rsplit_once('@') else {
            return text.into();
        };
        if !scheme.starts_with("http") && !credentials.contains(':') {
            return text.into();
        }
        let user = credentials.split(':').next().unwrap_or_default();
        let hide = |text: &str, secret: &str| text.replace(&format!("//{secret}@"), "//***@");
        hide(&hide(text, credentials), user)
    }
}

/// By their canonical names.
pub(super) fn read_sources<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, SourceConfig>, D::Error> {
    let mut sources = BTreeMap::new();
    for (written, mut source) in BTreeMap::<String, SourceConfig>::deserialize(from)? {
        let name = check_name(&written).map_err(|rule| D::Error::custom(format!("the source `{written}`: {rule}")))?;
        // Messages give a policy's full name, so people write that too.
        for skipped in &mut source.skip {
            if source_of(skipped) == Some(&name) {
                *skipped = unqualified(skipped).into();
            }
        }
        if sources.insert(name, source).is_some() {
            return Err(D::Error::custom(format!(
                "two sources are named `{written}`, since `_` equals `-`"
            )));
        }
    }
    Ok(sources)
}

fn read_address<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let address = String::deserialize(from)?;
    if address.is_empty() || address.starts_with('-') || address.contains(char::is_control) {
        return Err(D::Error::custom("expected the address of a git repository"));
    }
    Ok(address)
}

fn read_ref<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let name = String::deserialize(from)?;
    let is_expression = name.contains(['~', '^', ':', '*', '{']) || name.contains("..");
    if name.is_empty() || name.starts_with('-') || name.contains(char::is_whitespace) || is_expression {
        return Err(D::Error::custom("expected the name of a branch or a tag, or a commit"));
    }
    Ok(name)
}

fn read_path<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let written = String::deserialize(from)?;
    let mut names = Vec::new();
    for part in Path::new(&written).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) => names.push(name.to_string_lossy()),
            _ => return Err(D::Error::custom("expected a folder in the repository, from its top")),
        }
    }
    Ok(names.join("/"))
}

fn read_signers<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeSet<String>, D::Error> {
    let written = Vec::<String>::deserialize(from)?;
    // An empty list would read as a strict setting, and check nothing.
    if written.is_empty() {
        return Err(D::Error::custom("name at least one key, or leave `signers` out"));
    }
    let keys: Option<BTreeSet<String>> = written.iter().map(|line| public_key(line)).collect();
    keys.ok_or_else(|| D::Error::custom("expected SSH public keys, each as in a .pub file: \"ssh-ed25519 AAAA…\""))
}

/// A line of a `.pub` file, without its comment.
fn public_key(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let (kind, key) = (words.next()?, words.next()?);
    let is_kind = ["ssh-", "ecdsa-", "sk-"].iter().any(|start| kind.starts_with(start));
    let is_base64 = key.chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    (is_kind && key.starts_with("AAAA") && is_base64).then(|| format!("{kind} {key}"))
}

fn read_skip<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let written = Vec::<String>::deserialize(from)?;
    Ok(written.iter().map(|name| canonical_name(name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(keys: &str) -> Result<SourceConfig, String> {
        let mut table: toml::Table = "git = 'a'\nref = 'main'".parse().unwrap();
        table.extend(keys.parse::<toml::Table>().unwrap());
        table.try_into().map_err(|error: toml::de::Error| error.to_string())
    }

    #[test]
    fn what_could_mislead_git_is_refused() {
        for (keys, problem) in [
            ("git = '--upload-pack=x'", "address"),
            ("git = ''", "address"),
            ("ref = '-x'", "branch"),
            ("ref = 'main~1'", "branch"),
            ("path = '../x'", "folder"),
            ("path = '/x'", "folder"),
            ("signers = []", "at least one"),
            ("signers = ['ana@example.com ssh-ed25519 AAAAC3']", "public keys"),
            ("signers = ['ssh-ed25519 AAAA…']", "public keys"),
            ("refresh = 5", "a time"),
        ] {
            let error = parse(keys).unwrap_err();
            assert!(error.contains(problem), "{keys}: {error}");
        }
    }

    #[test]
    fn values_are_tidied() {
        let keys = "git = 'https://ana:hunter2@example.com/p.git'\npath = './a//b/'\nskip = ['use_pnpm']\n\
                    signers = [\"ssh-ed25519 AAAAC3 ana@laptop\\n\"]";
        let source = parse(keys).unwrap();
        assert_eq!(source.address(), "https://***@example.com/p.git");
        assert_eq!((&*source.path, &*source.skip[0]), ("a/b", "use-pnpm"));
        assert_eq!(source.signers, ["ssh-ed25519 AAAAC3".to_owned()].into());
    }
}
