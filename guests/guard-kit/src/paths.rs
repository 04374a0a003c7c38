//! Paths that may hold globs and the shell library's marks.

use std::path::Path;

use fast_glob::glob_match;
use wasmhook_sdk::files::{self, Folder};
use wasmhook_sdk::{Event, Result};
use wasmhook_shell::{ANY_DEPTH, Context, MARKS};
use wildmatch::WildMatch;

#[derive(Default)]
pub struct Folders {
    pub home: Option<String>,
    pub temp: Option<String>,
    pub project: Option<String>,
}

impl Folders {
    pub fn locate() -> Result<Self> {
        Ok(Self {
            home: files::locate(Folder::Home)?,
            temp: files::locate(Folder::Temp)?,
            project: files::locate(Folder::Project)?,
        })
    }

    pub fn context(&self, event: &Event) -> Context {
        let mut context = Context::default();
        context.cwd = event.cwd().or(self.project.clone());
        (context.home, context.temp, context.project) = (self.home.clone(), self.temp.clone(), self.project.clone());
        context
    }

    /// A relative glob matches from any folder down, but never on the names of the project and the folders above it.
    pub fn fits(&self, glob: &str, path: &str) -> bool {
        let glob = self.expand(glob);
        if glob.starts_with('/') {
            return glob_match(glob, path);
        }
        let mut above = self.project.iter().flat_map(|project| Path::new(project).ancestors());
        let below = above.find_map(|folder| Path::new(path).strip_prefix(folder).ok()?.to_str());
        glob_match(format!("**/{glob}"), below.unwrap_or(path))
    }

    /// Whether a folder lies above all that a glob names, taken from the project's root.
    pub fn encloses(&self, folder: &str, glob: &str) -> bool {
        let glob = Path::new(self.project.as_deref().unwrap_or("/")).join(self.expand(glob));
        glob.to_str()
            .and_then(|glob| glob.split(['*', '?', '[', '{']).next())
            .is_some_and(|fixed| {
                fixed
                    .rsplit_once('/')
                    .is_some_and(|(parent, _)| could_be(folder, parent))
            })
    }

    fn expand(&self, glob: &str) -> String {
        let (start, rest) = match (glob.strip_prefix('~'), &self.home) {
            (Some(rest), Some(home)) if rest.starts_with('/') => (home.as_str(), rest),
            _ => ("", glob.trim_start_matches("./")),
        };
        format!("{start}{rest}{}", if rest.ends_with('/') { "**" } else { "" })
    }

    /// Follows symlinks in as much of an absolute path as is known. `whole` follows one at its end too.
    pub fn resolve(path: &str, whole: bool) -> Result<String> {
        let vague = path
            .find(|c| MARKS.contains(&c) || "*?[".contains(c))
            .or((!whole).then_some(path.len()));
        let (known, rest) = path.split_at(vague.map_or(path.len(), |at| path[..at].rfind('/').unwrap_or(0)));
        // No program can open so long a path.
        if !known.starts_with('/') || known.len() > 4096 {
            return Ok(path.into());
        }
        match files::resolve(known) {
            Ok(real) => Ok(if real == "/" && !rest.is_empty() {
                rest.into()
            } else {
                real + rest
            }),
            Err(error) if error.is_denied() => Err(error),
            // A loop of links leads nowhere.
            Err(_) => Ok(path.into()),
        }
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a path, as the shell or `find` would expand it, could be `target` or a folder above it.
pub fn could_be(path: &str, target: &str) -> bool {
    let mut names = target.split('/').filter(|name| !name.is_empty());
    let mut walks = false;
    path.split('/').filter(|part| !part.is_empty()).all(|part| {
        if part.starts_with(ANY_DEPTH) {
            walks = true;
            return true;
        }
        // The shell's globs leave dot files out, and find's do not.
        names.next().is_some_and(|name| {
            name == part || glob_match(part, name) && (walks || !name.starts_with('.') || part.starts_with('.'))
        })
    })
}

/// Text against a pattern in which `*` is any run of characters.
pub fn fits_words(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}
