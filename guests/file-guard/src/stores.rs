//! The folders in which tools keep credentials, such as `.ssh` and `.aws`.

use guard_kit::{Extent, WordList, below_in_any_case, could_cover};
use wasmhook_shell::{ANY_DEPTH, MARKS};

const PUBLIC_FILES: WordList =
    WordList("config known_hosts known_hosts.old authorized_keys gpg.conf gpg-agent.conf configurations");

struct Store {
    /// Found in any folder, and not only in the home folder.
    folder: &'static str,
    secrets: Secrets,
}

enum Secrets {
    /// All of the folder, but for what is plainly public.
    All,
    /// These entries, which are all that anyone would copy or search the folder for.
    Mainly(&'static [&'static str]),
    /// These entries, in a folder that has other uses.
    Only(&'static [&'static str]),
    /// The files of these names, at any depth.
    Named(&'static [&'static str]),
}

#[rustfmt::skip]
const STORES: &[Store] = &[
    Store { folder: ".ssh", secrets: Secrets::All },
    Store { folder: ".gnupg", secrets: Secrets::All },
    Store { folder: ".aws", secrets: Secrets::Mainly(&["credentials", "sso", "cli"]) },
    Store { folder: ".azure", secrets: Secrets::All },
    Store { folder: ".config/gcloud", secrets: Secrets::All },
    Store { folder: ".config/gh", secrets: Secrets::Mainly(&["hosts.yml"]) },
    Store { folder: ".kube", secrets: Secrets::Mainly(&["config"]) },
    Store { folder: ".docker", secrets: Secrets::Mainly(&["config.json"]) },
    Store { folder: ".cargo", secrets: Secrets::Only(&["credentials", "credentials.toml"]) },
    Store { folder: ".gem", secrets: Secrets::Only(&["credentials"]) },
    Store { folder: ".m2", secrets: Secrets::Only(&["settings.xml", "settings-security.xml"]) },
    Store { folder: ".composer", secrets: Secrets::Only(&["auth.json"]) },
    Store { folder: ".codex", secrets: Secrets::Only(&["auth.json"]) },
    Store { folder: ".claude", secrets: Secrets::Only(&[".credentials.json"]) },
    Store { folder: ".gemini", secrets: Secrets::Only(&["oauth_creds.json"]) },
    Store { folder: ".config/containers", secrets: Secrets::Only(&["auth.json"]) },
    Store { folder: ".config/composer", secrets: Secrets::Only(&["auth.json"]) },
    Store { folder: ".config/pypoetry", secrets: Secrets::Only(&["auth.toml"]) },
    Store { folder: ".config/git", secrets: Secrets::Only(&["credentials"]) },
    Store { folder: ".config/glab-cli", secrets: Secrets::Mainly(&["config.yml"]) },
    Store { folder: ".config/doctl", secrets: Secrets::Mainly(&["config.yaml"]) },
    Store { folder: ".config/hcloud", secrets: Secrets::Mainly(&["cli.toml"]) },
    Store { folder: ".config/stripe", secrets: Secrets::Mainly(&["config.toml"]) },
    Store { folder: ".config/github-copilot", secrets: Secrets::Only(&["apps.json", "hosts.json"]) },
    Store { folder: ".config/sops/age", secrets: Secrets::All },
    Store { folder: ".cache/huggingface", secrets: Secrets::Only(&["token", "stored_tokens"]) },
    Store { folder: ".fly", secrets: Secrets::Only(&["config.yml"]) },
    Store { folder: ".password-store", secrets: Secrets::All },
    Store { folder: ".local/share/keyrings", secrets: Secrets::All },
];

/// What Firefox, Chromium's browsers and Electron's apps keep in each profile.
const BROWSER_FILES: &[&str] = &[
    "Cookies",
    "Login Data",
    "Login Data For Account",
    "cookies.sqlite",
    "logins.json",
    "key4.db",
];

/// Those of macOS, below a folder named `Library`.
#[rustfmt::skip]
const LIBRARY_STORES: &[Store] = &[
    Store { folder: "Keychains", secrets: Secrets::Mainly(&["login.keychain-db", "System.keychain"]) },
    Store { folder: "Cookies", secrets: Secrets::Mainly(&["Cookies.binarycookies"]) },
    Store { folder: "Application Support", secrets: Secrets::Named(BROWSER_FILES) },
    Store { folder: "Application Support/Google/Chrome", secrets: Secrets::Mainly(&[]) },
    Store { folder: "Application Support/Google/Chrome/Default", secrets: Secrets::Mainly(BROWSER_FILES) },
    Store { folder: "Application Support/Firefox/Profiles", secrets: Secrets::Mainly(&[]) },
    Store { folder: "Application Support/com.vercel.cli", secrets: Secrets::Mainly(&["auth.json"]) },
    Store { folder: "Application Support/doctl", secrets: Secrets::Mainly(&["config.yaml"]) },
    Store { folder: "Application Support/glab-cli", secrets: Secrets::Mainly(&["config.yml"]) },
    Store { folder: "Application Support/pypoetry", secrets: Secrets::Only(&["auth.toml"]) },
    Store { folder: "Application Support/ngrok", secrets: Secrets::Mainly(&["ngrok.yml"]) },
    Store { folder: "Application Support/sops/age", secrets: Secrets::All },
    Store { folder: "Preferences/netlify", secrets: Secrets::Mainly(&["config.json"]) },
    Store { folder: "Preferences/.wrangler/config", secrets: Secrets::All },
];

pub fn hold_secret_at(path: &str, extent: Extent) -> bool {
    let names = path
        .as_bytes()
        .windows(2)
        .enumerate()
        .filter(|(_, pair)| pair[0] == b'/');
    // The first byte of a name rules out nearly every store, for much less fuel.
    for (slash, pair) in names {
        let holds_secret = match pair[1] {
            b'.' => STORES
                .iter()
                .any(|store| store.holds_secret_at(&path[slash + 1..], extent)),
            b'L' | b'l' => below_in_any_case(&path[slash + 1..], "Library").is_some_and(|below| {
                let below = below.trim_start_matches('/');
                LIBRARY_STORES.iter().any(|store| store.holds_secret_at(below, extent))
            }),
            b'w' | b's' => holds_snapshots(path, slash, extent),
            _ => false,
        };
        if holds_secret {
            return true;
        }
    }
    false
}

/// Snapshots hold copies of any file, in `wasmhook/snapshots` below the user's state folder.
fn holds_snapshots(path: &str, slash: usize, extent: Extent) -> bool {
    let (before, from_name) = path.split_at(slash);
    let Some(rest) = from_name.strip_prefix("/wasmhook") else {
        // The state folder can be a link to one of any name.
        return from_name.starts_with("/snapshots/") && from_name.ends_with(".snapshot");
    };
    let is_state_folder = before.ends_with("state");
    match rest.strip_prefix('/').and_then(|below| below.split('/').next()) {
        Some("snapshots") => true,
        Some(name) => is_state_folder && could_cover(name, "snapshots"),
        None => is_state_folder && rest.is_empty() && extent == Extent::Recursive,
    }
}

impl Store {
    /// `path` starts at one of its dot folders, or just below its `Library`.
    fn holds_secret_at(&self, path: &str, extent: Extent) -> bool {
        let Some(below) = self.path_below(path) else {
            return false;
        };
        let mut names = below.split('/');
        let Some(entry) = names.find(|name| !name.is_empty() && !name.starts_with(ANY_DEPTH)) else {
            // The path is the store itself.
            return extent == Extent::Recursive && matches!(self.secrets, Secrets::All | Secrets::Mainly(_));
        };
        let could_be_one_of = |secrets: &[&str]| secrets.iter().any(|secret| could_cover(entry, secret));
        match self.secrets {
            Secrets::All => !PUBLIC_FILES.contains(entry) && !path.ends_with(".pub"),
            Secrets::Mainly(secrets) => could_be_one_of(secrets) || entry.starts_with(MARKS),
            Secrets::Only(secrets) => could_be_one_of(secrets),
            Secrets::Named(secrets) => {
                let name = below.rsplit('/').next().unwrap_or_default();
                secrets.iter().any(|secret| secret.eq_ignore_ascii_case(name))
            }
        }
    }

    /// What follows this store's folder, if the path starts with it.
    fn path_below<'a>(&self, path: &'a str) -> Option<&'a str> {
        if !path.as_bytes().get(1)?.eq_ignore_ascii_case(&self.folder.as_bytes()[1]) {
            return None;
        }
        below_in_any_case(path, self.folder)
    }
}

#[cfg(test)]
mod tests {
    use guard_kit::Extent::{self, Recursive, Single};

    #[track_caller]
    fn check(extent: Extent, secret: &[&str], harmless: &[&str]) {
        let holds_secret = |path| super::hold_secret_at(&format!("/home/dev/{path}"), extent);
        for path in secret {
            assert!(holds_secret(path), "{path} is secret");
        }
        for path in harmless {
            assert!(!holds_secret(path), "{path} is harmless");
        }
    }

    #[test]
    fn files_in_a_store() {
        check(
            Single,
            &[".ssh/work", ".ssh/*"],
            &[".ssh/config", ".ssh/work.pub", ".sshd/work"],
        );
        check(
            Single,
            &[".aws/credentials", ".aws/sso/cache/a", ".aws/*"],
            &[".aws/config"],
        );
        check(Single, &[".SSH/work", ".Aws/CREDENTIALS"], &[".SSH/config"]);
        check(Single, &[".cargo/credentials.toml"], &[".cargo/config.toml"]);
        check(
            Recursive,
            &["state/wasmhook", "state/wasmhook/*/*", "a/wasmhook/snapshots/b"],
            &["state/wasmhook/audit/*", "src/wasmhook/*"],
        );
    }

    #[test]
    fn a_store_as_a_whole() {
        check(Recursive, &[".ssh", ".aws", ".config/gh"], &[".cargo", ".config"]);
        check(Single, &[], &[".ssh", ".aws"]);
    }

    #[test]
    fn the_library_of_macos() {
        check(
            Recursive,
            &[
                "Library/Keychains",
                "library/keychains/*",
                "Library/Application Support/Arc/User Data/Profile 1/Login Data",
                "Library/Application Support/Google/Chrome/Default",
                "Library/Application Support/com.vercel.cli/auth.json",
            ],
            &[
                "Library",
                "Library/Application Support",
                "Library/Application Support/Shop/*",
                "Library/Application Support/Google/Chrome/Default/Bookmarks",
                "shop/Library/Cookies/Jar.swift",
            ],
        );
    }
}
