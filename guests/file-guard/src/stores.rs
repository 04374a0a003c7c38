//! The folders in which tools keep credentials, such as `.ssh` and `.aws`.

use guard_kit::{Extent, WordList, could_cover};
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
];

pub fn hold_secret_at(path: &str, extent: Extent) -> bool {
    // Every store is a dot folder, and most paths have none.
    let mut from_dot_folders = path.match_indices("/.").map(|(slash, _)| &path[slash + 1..]);
    from_dot_folders.any(|rest| STORES.iter().any(|store| store.holds_secret_at(rest, extent)))
}

impl Store {
    /// `path` starts at one of its dot folders.
    fn holds_secret_at(&self, path: &str, extent: Extent) -> bool {
        let Some(below) = self.path_below(path) else {
            return false;
        };
        let mut names = below.split('/');
        let Some(entry) = names.find(|name| !name.is_empty() && !name.starts_with(ANY_DEPTH)) else {
            // The path is the store itself.
            return extent == Extent::Recursive && !matches!(self.secrets, Secrets::Only(_));
        };
        let could_be_one_of = |secrets: &[&str]| secrets.iter().any(|secret| could_cover(entry, secret));
        match self.secrets {
            Secrets::All => !PUBLIC_FILES.contains(entry) && !path.ends_with(".pub"),
            Secrets::Mainly(secrets) => could_be_one_of(secrets) || entry.starts_with(MARKS),
            Secrets::Only(secrets) => could_be_one_of(secrets),
        }
    }

    /// What follows this store's folder, if the path starts with it.
    fn path_below<'a>(&self, path: &'a str) -> Option<&'a str> {
        let below = path.strip_prefix(self.folder)?;
        (below.is_empty() || below.starts_with('/')).then_some(below)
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
        check(Single, &[".cargo/credentials.toml"], &[".cargo/config.toml"]);
    }

    #[test]
    fn a_store_as_a_whole() {
        check(Recursive, &[".ssh", ".aws", ".config/gh"], &[".cargo", ".config"]);
        check(Single, &[], &[".ssh", ".aws"]);
    }
}
