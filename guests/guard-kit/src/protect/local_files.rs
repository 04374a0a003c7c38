//! The files that people keep out of git on purpose, and that no build makes again.

use crate::WordList;

const EXTENSIONS: WordList = WordList("env pem key p12 pfx jks keystore sqlite sqlite3 db tfstate tfvars local");
const NAMES: WordList = WordList(".envrc .npmrc .dev.vars credentials.json local_settings.py");

/// Overwriting any other file is the agent's everyday work, and is not looked into.
pub fn is_kept_out_of_git(path: &str) -> bool {
    let name = &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..];
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return is_kept_out_of_git(&name.to_ascii_lowercase());
    }
    let Some(dot) = name.bytes().rposition(|byte| byte == b'.') else {
        return false;
    };
    let (stem, extension) = (&name[..dot], &name[dot + 1..]);
    if matches!(extension, "example" | "sample" | "template" | "dist") {
        return false;
    }
    name.starts_with(".env")
        || stem.ends_with(".local")
        || stem == "secrets"
        || EXTENSIONS.contains(extension)
        || NAMES.contains(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn settings_keys_and_databases_are_kept_out() {
        for name in [
            ".env",
            ".ENV",
            ".env.production",
            "a.env",
            "a.key",
            "dev.sqlite3",
            "config.local.yml",
            "secrets.toml",
        ] {
            assert!(super::is_kept_out_of_git(&format!("/shop/{name}")), "{name}");
        }
        for name in [".env.example", "a.py", "db", "local.rs", "a.db/b"] {
            assert!(!super::is_kept_out_of_git(&format!("/shop/{name}")), "{name}");
        }
    }
}
