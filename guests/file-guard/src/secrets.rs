//! Which files hold secrets, by their names.

use guard_kit::{Extent, WordList, could_cover, short_form};
use wasmhook_shell::ANY_DEPTH;

use crate::stores;

const SECRET_NAMES: WordList = WordList(
    ".netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token .boto .s3cfg .envrc .dockercfg \
     credentials.json credentials.tfrc.json application_default_credentials.json kubeconfig .dev.vars \
     .htpasswd .mylogin.cnf .pg_service.conf .terraformrc .databrickscfg .authinfo rclone.conf",
);
/// What a glob is tried against.
const USUAL_SECRETS: [&str; 3] = [".env", ".env.local", "id_rsa"];
const KEY_EXTENSIONS: WordList = WordList("key p12 pfx jks keystore ppk p8 keychain keychain-db binarycookies");
/// The extensions of templates, public keys, documents and source code.
const HARMLESS_EXTENSIONS: WordList = WordList(
    "example examples sample template tmpl tpl dist defaults default schema pub public d md ts js py rs go rb",
);
/// Anywhere in a name, these say that a `.pem` file holds no private key.
const CERTIFICATE_WORDS: WordList = WordList("cert certs certificate cacert ca crt chain fullchain bundle csr dhparam");

/// With [`Extent::Recursive`], a folder that exists to hold credentials is secret too.
pub fn is_secret(path: &str, extent: Extent) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    is_secret_of_system(path) || is_secret_name(&name.to_lowercase()) || stores::hold_secret_at(path, extent)
}

/// A file of `NAME=value` lines.
pub fn is_dotenv(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.ends_with(".env") || is_dotenv_variant(name) || matches!(name, ".envrc" | ".dev.vars")
}

fn is_secret_of_system(path: &str) -> bool {
    let path = short_form(path);
    // Only `/etc`, `/run` and `/var` hold any. The first letter rules out most paths, for much less fuel.
    if !matches!(path.as_bytes(), [b'/', b'e' | b'E' | b'r' | b'v', ..]) {
        return false;
    }
    let path = &path.to_ascii_lowercase();
    let Some(name) = path.strip_prefix("/etc/") else {
        let in_run = path.strip_prefix("/var").unwrap_or(path).strip_prefix("/run/");
        return in_run.is_some_and(|name| name.starts_with("secrets/") || name.ends_with("/containers/auth.json"));
    };
    let is_in = |folder: &str| name.strip_prefix(folder).is_some_and(|rest| !rest.contains('/'));
    matches!(
        name,
        "shadow" | "shadow-" | "gshadow" | "master.passwd" | "krb5.keytab" | "mysql/debian.cnf"
    ) || matches!(name, "rancher/k3s/k3s.yaml" | "rancher/rke2/rke2.yaml")
        || (name.ends_with(".conf") && (is_in("kubernetes/") || is_in("wireguard/")))
        || is_in("ssl/private/")
}

/// Takes a file's name in lower case, as do the functions below.
fn is_secret_name(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_stem, extension)| extension);
    if HARMLESS_EXTENSIONS.contains(extension) || is_template_or_public(name) {
        return false;
    }
    match extension {
        "env" => true,
        "pem" if !is_certificate(name) => true,
        "json" if name.replace(['-', '_'], "").contains("serviceaccount") => true,
        _ => {
            is_dotenv_variant(name)
                || is_ssh_key(name)
                || is_glob_for_secrets(name)
                || SECRET_NAMES.contains(name)
                || KEY_EXTENSIONS.contains(extension)
        }
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric())
}

fn is_template_or_public(name: &str) -> bool {
    words(name).any(|word| matches!(word, "example" | "sample" | "template" | "public" | "pub"))
}

fn is_certificate(name: &str) -> bool {
    words(name).any(|word| CERTIFICATE_WORDS.contains(word)) && !name.contains("key")
}

/// Such as `.env.local`.
fn is_dotenv_variant(name: &str) -> bool {
    name.strip_prefix(".env")
        .is_some_and(|rest| rest.starts_with(['.', '-', '_']))
}

fn is_ssh_key(name: &str) -> bool {
    let is_user_key = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"]
        .iter()
        .any(|start| name.starts_with(start));
    let is_host_key = name.starts_with("ssh_host_") && name.ends_with("_key");
    is_user_key || is_host_key
}

/// A glob counts when it is aimed at secret files, and not when it merely takes in everything.
fn is_glob_for_secrets(name: &str) -> bool {
    is_aimed_glob(name) && USUAL_SECRETS.iter().any(|secret| could_cover(name, secret))
}

/// The same for a search's glob, whose wildcards match a leading dot as the shell's do not.
pub fn is_search_for_secrets(glob: &str) -> bool {
    let name = glob.rsplit('/').next().unwrap_or_default().to_lowercase();
    let with_dot_files = format!("{ANY_DEPTH}/{name}");
    is_aimed_glob(&name) && USUAL_SECRETS.iter().any(|secret| could_cover(&with_dot_files, secret))
}

fn is_aimed_glob(name: &str) -> bool {
    name.contains(['*', '?', '['])
        && (name.starts_with('.') || name.starts_with("id_") || name.contains("env") || name.ends_with(".local"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(secret: &[&str], harmless: &[&str]) {
        for name in secret {
            assert!(is_secret(&format!("/shop/{name}"), Extent::Single), "{name} is secret");
        }
        for name in harmless {
            assert!(
                !is_secret(&format!("/shop/{name}"), Extent::Single),
                "{name} is harmless"
            );
        }
    }

    #[test]
    fn environment_files() {
        check(
            &[".env", ".ENV", ".env.local", ".env-live", "live.env", ".envrc"],
            &[
                ".env.example",
                ".env.sample.local",
                "env.ts",
                ".environment",
                ".env/bin/python",
            ],
        );
    }

    #[test]
    fn keys() {
        check(
            &[
                "id_rsa",
                "id_ed25519_work",
                "ssh_host_rsa_key",
                "a.key",
                "a.p12",
                "server.pem",
                "ca-key.pem",
            ],
            &["id_rsa.pub", "public.key", "fullchain.pem", "ca.pem", "key.rs"],
        );
    }

    #[test]
    fn credentials_of_tools() {
        check(
            &[".npmrc", ".netrc", "credentials.json", "my-service_account.json"],
            &["package.json", "credentials.md"],
        );
    }

    #[test]
    fn globs() {
        check(
            &[".env*", ".*", "*.env", "id_*", "*.key", ".en[a-z]"],
            &["*", "*.json", ".git*", "*env*"],
        );
    }

    #[test]
    fn a_search_matches_dot_files() {
        for glob in ["*env*", "?env", "src/**/*.local"] {
            assert!(is_search_for_secrets(glob), "{glob}");
        }
        for glob in ["*", "*.*", "*env*.ts", "env/*"] {
            assert!(!is_search_for_secrets(glob), "{glob}");
        }
    }

    #[test]
    fn files_of_the_system() {
        for (path, expected) in [
            ("/etc/shadow", true),
            ("/private/ETC/Master.passwd", true),
            ("/System/Volumes/Data/private/etc/master.passwd", true),
            ("/private/etc/hosts", false),
        ] {
            assert_eq!(is_secret(path, Extent::Single), expected, "{path}");
        }
    }
}
