//! Where a database leads, as `wasmhook trust` shows and stores it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Database, Location, driver};
use crate::util::digest;
use crate::util::dotenv::Secrets;

/// The ends of the variables that decide which server gets the password.
const ADDRESS_SUFFIXES: [&str; 4] = ["HOST", "PORT", "SSLMODE", "SSLROOTCERT"];

impl Database {
    /// All that the policy directory `dir` says about where it connects to, and with which secrets, by key.
    /// No password is in it. Trust is stored in this form, so the keys and values never change.
    ///
    /// The directory's `.env` counts, since an agent can write to it, and so send the user's password to another server.
    pub fn destination(&self, dir: &Path) -> BTreeMap<String, String> {
        let mut keys = BTreeMap::new();
        match &self.location {
            Location::Url(url) => {
                keys.insert("url".into(), without_password(url));
            }
            Location::UrlEnv(name) => {
                keys.insert("url_env".into(), name.clone());
                for (name, url) in Secrets::in_own_file(dir, &[name]) {
                    keys.insert(format!("{name} in .env"), without_password(url.trim()));
                }
            }
            Location::EnvPrefix(prefix) => {
                keys.insert("env_prefix".into(), prefix.clone());
                let names = ADDRESS_SUFFIXES.map(|suffix| format!("{prefix}{suffix}"));
                keys.extend(Secrets::in_own_file(dir, &names));
            }
            Location::Fixture(script) => {
                keys.insert("fixture".into(), script.display().to_string());
            }
        }
        let path_text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        for (key, value) in [
            ("driver", self.driver_key.clone()),
            ("password_env", self.password_env.clone()),
            ("socket", path_text(&self.socket)),
            ("tls", self.tls.map(|tls| tls.to_string())),
            ("tls_ca", path_text(&self.tls_ca)),
            ("log_table", self.log_table.clone()),
        ] {
            if let Some(value) = value {
                keys.insert(key.into(), value);
            }
        }
        keys
    }
}

fn without_password(url: &str) -> String {
    let driver = driver::for_url(url, None).ok();
    let shown = driver.and_then(|driver| driver.without_password(url));
    shown.unwrap_or_else(|| digest::fingerprint(url))
}
