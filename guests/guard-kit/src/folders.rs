//! The folders that a call's paths, and the globs in a policy's settings, are read against.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use wasmhook_sdk::files::{self, Folder};
use wasmhook_sdk::{Event, Result, git};
use wasmhook_shell::Context;

use crate::{Case, FinalSymlink, Glob, is_within, resolve};

#[derive(Default)]
pub struct Folders {
    pub home: Option<String>,
    pub temp: Option<String>,
    pub project: Option<String>,
    /// The host has answered, so it will follow links too.
    is_located: bool,
    /// By their text in the settings.
    globs: RefCell<BTreeMap<Case, BTreeMap<String, Rc<Glob>>>>,
    trees: OnceCell<Vec<String>>,
}

impl Folders {
    pub fn locate() -> Result<Self> {
        Ok(Self {
            home: files::locate(Folder::Home)?,
            temp: files::locate(Folder::Temp)?,
            project: files::locate(Folder::Project)?,
            is_located: true,
            ..Self::default()
        })
    }

    /// Folders that are taken to hold no links, so that nothing is asked of the host.
    pub fn assumed(home: &str, temp: &str, project: &str) -> Self {
        Self {
            home: Some(home.into()),
            temp: Some(temp.into()),
            project: Some(project.into()),
            ..Self::default()
        }
    }

    /// What the shell library is told before it reads the event's command line.
    pub fn shell_context(&self, event: &Event) -> Context {
        let mut context = Context::default();
        context.cwd = event.cwd().or_else(|| self.project.clone());
        context.home = self.home.clone();
        context.temp = self.temp.clone();
        context.project = self.project.clone();
        context.uses_usual_names = true;
        context
    }

    /// The tops of the repository's working trees. Few calls need them. Empty without the `git` grant.
    pub fn trees(&self) -> &[String] {
        self.trees.get_or_init(|| git::project_trees().unwrap_or_default())
    }

    /// The top of the working tree that a path lies in.
    pub fn tree_around(&self, path: &str) -> Option<&str> {
        self.trees()
            .iter()
            .map(String::as_str)
            .find(|tree| is_within(path, tree))
    }

    /// Whether a path lies in the project's own folder, by their text alone.
    pub fn is_in_project(&self, path: &str) -> bool {
        self.project.as_deref().is_some_and(|project| is_within(path, project))
    }

    /// Where a path leads through links.
    pub fn real_path(&self, path: &str, final_symlink: FinalSymlink) -> String {
        // `resolve` fails only for lack of the grant with which the folders were located.
        let real = self.is_located.then(|| resolve(path, final_symlink).ok());
        real.flatten().unwrap_or_else(|| path.into())
    }

    /// A glob of the settings. Each is read once, since that takes a lookup.
    pub fn glob(&self, text: &str, case: Case) -> Rc<Glob> {
        let mut by_case = self.globs.borrow_mut();
        let globs = by_case.entry(case).or_default();
        if let Some(known) = globs.get(text) {
            return Rc::clone(known);
        }
        let glob = Rc::new(Glob::new(text, case, self));
        globs.insert(text.into(), Rc::clone(&glob));
        glob
    }

    pub fn glob_matches(&self, glob: &str, path: &str) -> bool {
        self.glob(glob, Case::Exact).matches(path)
    }
}
