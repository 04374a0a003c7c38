//! The `run` service: the host starts a command line that the operator has written. A policy only picks it by name.

mod binding;
pub mod command_line;
mod grant;
mod launch;
mod process;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

pub use grant::{GrantedCommand, RunGrants};
pub use launch::Launch;

use super::http::Mask;
use super::secret_files::SecretFiles;
use super::{Cap, Context, Effect, Folder, Refused, Service, Services};
use crate::model::{Note, Status};
use crate::os;
use crate::util::clock::fractional_ms;
use crate::util::text::{cut_chars, last_bytes};
use launch::CannotStart;
use process::KEPT_BYTES;

/// How many of a request's paths its audit record names.
const NOTED_PATHS: usize = 20;
/// How much of its output goes into the message about a program that has overrun.
const LAST_WORDS: usize = 1000;

#[derive(Default)]
pub struct Run;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    #[serde(rename = "run")]
    Start {
        name: String,
        /// What the name stood for, so that a replay gives no answer of one program for another.
        command: Option<String>,
        paths: Vec<String>,
        text: Option<String>,
        stdin: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Outcome(Outcome),
}

/// The default is that of a command which was not started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    started: bool,
    exit_code: i32,
    output: String,
    stdout: String,
    truncated: bool,
}

/// What a test case says that a command does. One that it leaves out succeeds in silence.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunFixture {
    exit: i32,
    output: String,
    /// Why it cannot be started.
    error: Option<String>,
    timeout: bool,
}

impl Service for Run {
    type Grant = RunGrants;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap {
        limit: 64,
        what: "programs",
    };
    const WAITS_FOR: &str = "a program";
    const HAS_FIXTURES: bool = true;
    const REPLAYS_EFFECTS: bool = true;

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::run::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn effect(_request: &Request) -> Effect<Response> {
        Effect::Outside {
            stand_in: Response::Outcome(Outcome::default()),
        }
    }

    fn complete(request: &mut Request, grants: &RunGrants) {
        let Request::Start { name, command, .. } = request;
        *command = grants
            .by_name
            .get(name)
            .map(|granted| granted.command.as_written.clone());
    }

    /// The endpoints' secrets are masked in a program's output.
    fn secret_variables(context: &Context) -> Vec<String> {
        super::http::Http::secret_variables(context)
    }

    fn authorize(request: &Request, grants: &RunGrants, context: &Context) -> Result<(), Refused> {
        let Request::Start { name, paths, .. } = request;
        if find_command(name, grants, context)?.command.takes_paths() {
            project_files(paths, context)?;
        }
        Ok(())
    }

    async fn answer(&mut self, request: &Request, grants: &RunGrants, context: &Context) -> Result<Response, Refused> {
        let Request::Start { name, paths, .. } = request;
        let granted = find_command(name, grants, context)?;
        let mut files = Vec::new();
        if granted.command.takes_paths() {
            files = project_files(paths, context)?;
            files.retain(|file| context.fixtures().is_some() || file.is_file());
            // With no path, many a formatter would take the whole project.
            if files.is_empty() {
                return Ok(Response::Outcome(Outcome::default()));
            }
        }
        let outcome = match context.fixtures() {
            Some(fixtures) => fixtures.programs.get(name).cloned().unwrap_or_default().outcome(name)?,
            None => start(request, granted, &files, context).await?,
        };
        Ok(Response::Outcome(outcome))
    }

    fn note(
        request: &Request,
        grants: &RunGrants,
        answer: Result<&Response, &Refused>,
        duration: Duration,
    ) -> Option<Note> {
        let Request::Start { name, paths, .. } = request;
        let granted = grants.by_name.get(name);
        let (status, exit_code) = match answer {
            Ok(Response::Outcome(outcome)) if !outcome.started => (Status::Skipped, None),
            Ok(_) if granted.is_some_and(|granted| granted.background) => (Status::Success, None),
            Ok(Response::Outcome(outcome)) => (Status::Success, Some(outcome.exit_code)),
            Err(refused) => (refused.status(), None),
        };
        let noted_paths = paths
            .iter()
            .take(if grants.takes_paths(name) { NOTED_PATHS } else { 0 });
        Some(Note::Run {
            name: cut_chars(name, 100).into(),
            command: granted.map(|granted| granted.command.as_written.clone()),
            paths: noted_paths.map(|path| cut_chars(path, 500).into()).collect(),
            status,
            exit_code,
            duration_ms: fractional_ms(duration),
            error: answer.err().map(Refused::to_string),
        })
    }
}

fn find_command<'a>(name: &str, grants: &'a RunGrants, context: &Context) -> Result<&'a GrantedCommand, Refused> {
    let lacks = || format!("{} has no grant to run `{}`", context.policy, cut_chars(name, 100));
    grants.by_name.get(name).ok_or_else(|| Refused::Denied(lacks()))
}

/// Where the paths really lead, each once.
fn project_files(paths: &[String], context: &Context) -> Result<Vec<PathBuf>, Refused> {
    let project = project(context)?;
    let secret_files = SecretFiles::locate(context);
    let mut files = Vec::new();
    for path in paths {
        let real = context.resolve(path)?;
        if !real.starts_with(&project) {
            return Err(Refused::Denied(format!("{path} is not inside the project")));
        }
        secret_files.refuse(&real, path)?;
        files.push(real);
    }
    files.sort();
    files.dedup();
    Ok(files)
}

fn project(context: &Context) -> Result<PathBuf, Refused> {
    let project = context.locate(Folder::Project);
    project.ok_or_else(|| Refused::error("the call has no project to run a program in"))
}

async fn start(
    request: &Request,
    granted: &GrantedCommand,
    files: &[PathBuf],
    context: &Context,
) -> Result<Outcome, Refused> {
    let Request::Start { name, .. } = request;
    let cannot_start = |cause: CannotStart| Refused::Error(format!("cannot run `{name}`: {cause}"));
    let mut command = prepare(request, granted, files, &project(context)?).map_err(cannot_start)?;
    if granted.background {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        os::group::start_detached(&mut command, granted.timeout).map_err(|error| cannot_start(error.into()))?;
        return Ok(Outcome {
            started: true,
            ..Outcome::default()
        });
    }

    let timeout = granted.timeout_or_default();
    let pause = context.deadline.pause(&context.environment.clock, timeout);
    let ended = process::run(command, pause.allowed).await;
    let ended = ended.map_err(|error| cannot_start(error.into()))?;

    let mask = Mask::of_all(&context.environment);
    let output = readable(&ended.output, &mask);
    let Some(exit_code) = ended.exit_code else {
        return Err(overran(name, timeout, pause.allowed, &output, context));
    };
    Ok(Outcome {
        started: true,
        exit_code,
        truncated: ended.output.len().max(output.len()) > KEPT_BYTES,
        output: last_bytes(&output, KEPT_BYTES).into(),
        stdout: last_bytes(&readable(&ended.stdout, &mask), KEPT_BYTES).into(),
    })
}

fn prepare(
    request: &Request,
    granted: &GrantedCommand,
    files: &[PathBuf],
    project: &Path,
) -> Result<Command, CannotStart> {
    let Request::Start { text, stdin, .. } = request;
    let arguments = granted.command.arguments(files, text.as_deref().unwrap_or_default());
    Ok(Launch::find(granted, project)?.command(granted, arguments, stdin.as_deref())?)
}

/// Without colours, and without any endpoint's secret that the program has printed.
fn readable(output: &[u8], mask: &Mask) -> String {
    mask.text(&console::strip_ansi_codes(&String::from_utf8_lossy(output)))
}

fn overran(name: &str, timeout: Duration, allowed: Duration, output: &str, context: &Context) -> Refused {
    let written = humantime::format_duration(timeout);
    let ended_early = format!(
        "`{name}` was ended after {:.1} s of its {written}",
        allowed.as_secs_f64()
    );
    let mut message = if allowed == timeout {
        format!("`{name}` timed out after {written}")
    } else if context.environment.clock.knows_its_limit() {
        format!("{ended_early}, since the agent waits no longer for a hook")
    } else {
        format!("{ended_early}. Run `wasmhook init` again, so that the hook entry lets it take longer")
    };
    let last_words = last_bytes(output.trim(), LAST_WORDS);
    if !last_words.is_empty() {
        message += &format!(". Its output ends:\n{last_words}");
    }
    if allowed == timeout {
        Refused::Overran(message)
    } else {
        Refused::CutShort(message)
    }
}

impl RunFixture {
    fn outcome(self, name: &str) -> Result<Outcome, Refused> {
        if let Some(cause) = self.error {
            return Err(Refused::Error(format!("cannot run `{name}`: {cause}")));
        }
        if self.timeout {
            return Err(Refused::Overran(format!("`{name}` timed out")));
        }
        Ok(Outcome {
            started: true,
            exit_code: self.exit,
            stdout: self.output.clone(),
            output: self.output,
            truncated: false,
        })
    }
}
