//! The command line: a file per command.

mod add;
mod allow;
mod build;
mod check;
mod db;
mod dir;
mod doctor;
mod entry_point;
mod explain;
mod gate;
mod hook;
mod init;
mod list;
mod log;
mod new;
mod out;
mod pause;
mod records;
mod replay;

mod stats;
mod target;
mod test;
mod uninstall;

use clap::{CommandFactory, Parser};

pub use entry_point::main;
pub use out::Out;

/// Sandboxed WebAssembly policies as the hook command of AI coding agents
#[derive(Parser)]
#[command(
    name = "wasmhook",
    version,
    after_help = "Example:\n  wasmhook init && wasmhook doctor"
)]
enum Command {
    Init(init::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Add(add::Args),
    List(list::Args),
    Check(check::Args),
    Allow(allow::Args),
    Pause(pause::Args),
    Log(log::Args),
    Stats(stats::Args),
    New(new::Args),
    Build(build::Args),
    Test(test::Args),
    Explain(explain::Args),
    Replay(replay::Args),
    Run(hook::RunArgs),
    Wrap(hook::WrapArgs),
    Gate(gate::Args),
    Db(db::Args),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  wasmhook completions bash > ~/.local/share/bash-completion/completions/wasmhook"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no policy {0} in this directory; `wasmhook list` shows them")]
    NoPolicy(String),
    #[error(
        "there is no .wasmhook here or above, and no policy directory of your own. Run `wasmhook init`, or give --dir"
    )]
    NoDirectory,
    #[error("no agent was found. Name one, as in `wasmhook init --agent claude`")]
    NoAgent,
    #[error("HOME is not set")]
    NoHome,
    #[error("no call {0} was blocked in the last day")]
    NoBlockedCall(String),
    #[error("{0} is neither a file nor a recorded call. Calls are recorded with `record = true` under [audit]")]
    NoRecording(String),
    #[error("there are no recordings. Calls are recorded with `record = true` under [audit] in wasmhook.toml")]
    NoRecordings,
    #[error("there are no cases in {}", .0.display())]
    NoCases(std::path::PathBuf),
    #[error("there is nothing to build in {}; `wasmhook new` starts a policy", .0.display())]
    NoSources(std::path::PathBuf),
    #[error("{0} is locked: only its TOML file can lift that")]
    Locked(String),
    #[error(transparent)]
    Name(#[from] crate::config::BadName),
    #[error(transparent)]
    Mistake(#[from] crate::util::mistake::Mistake),
    #[error(transparent)]
    Failure(#[from] crate::model::Failure),
    #[error(transparent)]
    Settings(#[from] crate::agents::settings::SettingsError),
    #[error(transparent)]
    Author(#[from] crate::author::AuthorError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// `false` ends with exit code 1, when the command has already said why.
type Outcome = Result<bool, Error>;

pub fn command(out: &mut Out<'_>) -> Outcome {
    let command = Command::parse();
    crate::util::runtime::block_on(async {
        match command {
            Command::Init(args) => init::run(args, out).await,
            Command::Uninstall(args) => uninstall::run(&args, out),
            Command::Doctor(args) => doctor::run(args, out).await,
            Command::Add(args) => add::run(args, out).await,
            Command::List(args) => list::run(args, out).await,
            Command::Check(args) => check::run(args, out).await,
            Command::Allow(args) => allow::run(&args, out),
            Command::Pause(args) => pause::run(&args, out),
            Command::Log(args) => log::run(&args, out),
            Command::Stats(args) => stats::run(&args, out),
            Command::New(args) => new::run(&args, out),
            Command::Build(args) => build::run(args, out).await,
            Command::Test(args) => test::run(args, out).await,
            Command::Explain(args) => explain::run(args, out).await,
            Command::Replay(args) => replay::run(args, out).await,
            Command::Gate(args) => gate::run(args, out).await,
            Command::Db(args) => db::run(args, out).await,
            Command::Run(_) | Command::Wrap(_) => unreachable!("main starts these as hooks"),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "wasmhook", &mut script);
                Ok(out.0.write_all(&script).map(|()| true)?)
            }
        }
    })?
}
