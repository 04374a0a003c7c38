//! Paths that may hold globs and the shell library's marks.

use fast_glob::glob_match;
use wasmhook_sdk::files::{self, Folder};
use wasmhook_sdk::{Event, Result};
use wasmhook_shell::{ANY_DEPTH, Context, MARKS};
use wildmatch::WildMatch;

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

    /// Follows symlinks in as much of an absolute path as is known. `whole` follows one at its end too.
    pub fn resolve(path: &str, whole: bool) -> Result<String> {
        let vague = path.find(|c| MARKS.contains(&c) || "*?[".contains(c)).or((!whole).then_some(path.len()));
        let (known, rest) = path.split_at(vague.map_or(path.len(), |at| path[..at].rfind('/').unwrap_or(0)));
        // No program can open so long a path.
        if !known.starts_with('/') || known.len() > 4096 {
            return Ok(path.into());
        }
        match files::resolve(known) {
            Ok(real) => Ok(if real == "/" && !rest.is_empty() { rest.into() } else { real + rest }),
            Err(error) if error.is_denied() => Err(error),
            // A loop of links leads nowhere.
            Err(_) => Ok(path.into()),
        }
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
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

/// A glob that does not start with `/` may match from any folder down.
pub fn fits_glob(glob: &str, path: &str) -> bool {
    let glob = glob.trim_start_matches("./");
    let tail = if glob.ends_with('/') { "**" } else { "" };
    glob_match(format!("{}{glob}{tail}", if glob.starts_with('/') { "" } else { "**/" }), path)
}

/// Text against a pattern in which `*` is any run of characters.
pub fn fits_words(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}
