//! Which files hold secrets, by their paths.

use guard_kit::{among, could_be};
use wasmhook_shell::{ANY_DEPTH, MARKS};

/// As a part of a file's name, these say that it holds no real values.
const TEMPLATES: &str =
    "example examples sample template tmpl tpl dist defaults default schema pub public d md ts js py rs go rb";
const NAMES: &str = ".netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token .boto .s3cfg .envrc .dockercfg \
    credentials.json credentials.tfrc.json application_default_credentials.json kubeconfig .dev.vars";
const KEY_ENDINGS: &str = "key p12 pfx jks keystore ppk p8";

/// Folders that exist to hold credentials, each with the files in it that do. `*` is all but the plainly public.
const STORES: [(&str, &str); 14] = [
    (".ssh", "*"),
    (".gnupg", "*"),
    (".aws", "credentials sso cli"),
    (".azure", "*"),
    (".config/gcloud", "*"),
    (".config/gh", "hosts.yml"),
    (".kube", "config"),
    (".docker", "config.json"),
    (".cargo", "credentials credentials.toml"),
    (".gem", "credentials"),
    (".m2", "settings.xml settings-security.xml"),
    (".composer", "auth.json"),
    (".codex", "auth.json"),
    (".claude", ".credentials.json"),
];
/// The stores that are copied or searched for nothing else.
const WHOLE_STORES: &str = ".ssh .gnupg .aws .azure .config/gcloud .config/gh .kube .docker";
const PUBLIC: &str = "config known_hosts known_hosts.old authorized_keys gpg.conf gpg-agent.conf configurations";

/// `recursive`: a folder is read with all that is in it.
pub fn is_secret(path: &str, recursive: bool) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    path == "/etc/shadow" || is_secret_name(name) || in_store(path, recursive)
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = || name.split(|c: char| !c.is_alphanumeric());
    let ending = name.rsplit_once('.').map_or("", |parts| parts.1);
    if among(TEMPLATES, ending) || words().any(|word| among("example sample template public pub", word)) {
        return false;
    }
    let is_env =
        name == ".env" || ending == "env" || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start));
    let is_ssh_key = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"]
        .iter()
        .any(|start| name.starts_with(start))
        || name.starts_with("ssh_host_") && name.ends_with("_key");
    let is_certificate = || {
        words().any(|word| {
            among(
                "cert certs certificate cacert ca crt chain fullchain bundle csr dhparam",
                word,
            )
        }) && !name.contains("key")
    };
    let is_account = ending == "json" && name.replace(['-', '_'], "").contains("serviceaccount");
    // A glob counts when it is aimed at such files, and not when it merely takes in everything.
    let is_aimed = name.contains(['*', '?'])
        && (name.starts_with('.') || name.contains("env") || name.starts_with("id_"))
        && [".env", ".env.local", "id_rsa"]
            .iter()
            .any(|secret| could_be(&name, secret));
    is_env
        || is_ssh_key
        || is_account
        || is_aimed
        || among(NAMES, &name)
        || among(KEY_ENDINGS, ending)
        || ending == "pem" && !is_certificate()
}

fn in_store(path: &str, recursive: bool) -> bool {
    path.contains("/.")
        && STORES
            .iter()
            .filter(|store| path.contains(store.0))
            .any(|(store, files)| {
                let Some((_, rest)) = path
                    .split_once(&format!("/{store}"))
                    .filter(|parts| parts.1.is_empty() || parts.1.starts_with('/'))
                else {
                    return false;
                };
                let Some(entry) = rest
                    .split('/')
                    .find(|part| !part.is_empty() && !part.starts_with(ANY_DEPTH))
                else {
                    return recursive && among(WHOLE_STORES, store);
                };
                match *files {
                    "*" => !among(PUBLIC, entry) && !path.ends_with(".pub"),
                    _ => {
                        files.split(' ').any(|file| could_be(entry, file))
                            || entry.starts_with(MARKS) && among(WHOLE_STORES, store)
                    }
                }
            })
}
