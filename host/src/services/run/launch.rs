//! From a granted command to a process that is ready to start: its program, its folder and its variables.

use std::env;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::GrantedCommand;
use crate::agents::settings::Terms;

/// Where a project's own tools are installed.
const TOOL_FOLDERS: [&str; 2] = ["node_modules/.bin", ".venv/bin"];

#[derive(Debug, thiserror::Error)]
pub enum CannotStart {
    #[error("its folder {} does not exist", .0.display())]
    NoFolder(PathBuf),
    #[error("there is no program `{0}` in the project or on the PATH")]
    NoProgram(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Launch {
    program: PathBuf,
    folder: PathBuf,
    search_path: OsString,
}

impl Launch {
    pub fn find(granted: &GrantedCommand, project: &Path) -> Result<Self, CannotStart> {
        let folder = match &granted.cwd {
            Some(cwd) => project.join(cwd),
            None => project.into(),
        };
        if !folder.is_dir() {
            return Err(CannotStart::NoFolder(folder));
        }
        let search_path = search_path(granted, &folder, project);
        let name = &granted.command.program;
        let program = which::which_in(name, Some(&search_path), &folder);
        Ok(Self {
            program: program.map_err(|_| CannotStart::NoProgram(name.clone()))?,
            folder,
            search_path,
        })
    }

    pub fn command(
        &self,
        granted: &GrantedCommand,
        arguments: Vec<OsString>,
        stdin: Option<&str>,
    ) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        // They describe our entry, and would mislead a wasmhook that the program starts.
        for variable in Terms::VARIABLES {
            command.env_remove(variable);
        }
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env("PWD", &self.folder)
            .envs(&granted.env)
            .env("PATH", &self.search_path)
            .stdin(as_input(stdin)?);
        Ok(command)
    }
}

fn search_path(granted: &GrantedCommand, folder: &Path, project: &Path) -> OsString {
    let mut folders = Vec::new();
    for base in folder.ancestors().take_while(|base| base.starts_with(project)) {
        folders.extend(TOOL_FOLDERS.map(|tools| base.join(tools)));
    }
    let given = granted.env.get("PATH").map(OsString::from);
    let rest = given.or_else(|| env::var_os("PATH")).unwrap_or_default();
    folders.extend(env::split_paths(&rest));
    // A project whose path holds the separator cannot be on a PATH.
    env::join_paths(folders).unwrap_or(rest)
}

/// A file, so that nothing waits for a program that does not read it.
fn as_input(text: Option<&str>) -> io::Result<Stdio> {
    let Some(text) = text else { return Ok(Stdio::null()) };
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}
