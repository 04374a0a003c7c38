//! The command line. Each command's file holds its arguments, and prints the report that `commands` makes.

mod add;
mod allow;
mod build;
mod check;
mod db;
mod doctor;
mod explain;
mod forward;
mod gate;
mod hook;
mod init;
mod list;
mod log;
mod new;
mod pause;
mod replay;
mod report;
mod stats;
mod sync;
mod test;
mod trust;
mod undo;
mod uninstall;

mod breakdown;
mod out;
mod shared_args;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::audit;
use crate::catalog;
use crate::commands::CommandError;
use crate::util::runtime::block_on;
use out::{Out, remark};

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
    Trust(trust::Args),
    Sync(sync::Args),
    Doctor(doctor::Args),
    Add(add::Args),
    List(list::Args),
    Check(check::Args),
    Allow(allow::Args),
    Pause(pause::Args),
    Undo(undo::Args),
    Log(log::Args),
    Stats(stats::Args),
    Report(report::Args),
    Forward(forward::Args),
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

impl Command {
    /// Whether its output is all that it is run for, so that a reader who has seen enough may close the pipe.
    fn only_lists(&self) -> bool {
        matches!(
            self,
            Self::List(_)
                | Self::Log(_)
                | Self::Stats(_)
                | Self::Report(_)
                | Self::Explain(_)
                | Self::Gate(_)
                | Self::Db(_)
                | Self::Completions { .. }
        )
    }
}

/// A command that ends with `ExitCode::FAILURE` has already said why.
type CommandResult = Result<ExitCode, CommandError>;

/// The binary has three roles: an agent's hook, a worker that a hook has started, and a person's commands.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    if hook::is_hook_call(&arguments) {
        crate::hook::serve(|| hook::read_request(&arguments));
    }
    if let [command, cache_root, sha256] = arguments.as_slice()
        && command == catalog::WORKER_COMMAND
    {
        return catalog::run_worker(cache_root.into(), &sha256.to_string_lossy()).into();
    }
    if let [command, rest @ ..] = arguments.as_slice()
        && command == audit::EXPIRY_COMMAND
    {
        audit::run_expiry_worker(rest);
        return ExitCode::SUCCESS;
    }
    if let [command, dir] = arguments.as_slice()
        && command == crate::sync::SYNC_COMMAND
    {
        crate::sync::run_sync_worker(dir.as_ref());
        return ExitCode::SUCCESS;
    }
    if let [command, dir] = arguments.as_slice()
        && command == crate::forward::FORWARD_COMMAND
    {
        crate::forward::run_forward_worker(dir.as_ref());
        return ExitCode::SUCCESS;
    }
    match run_command() {
        Ok(exit_code) => exit_code,
        Err(error) => {
            remark(error);
            ExitCode::FAILURE
        }
    }
}

/// Not inlined, or every hook call would fault in its 40 KiB of stack.
#[inline(never)]
fn run_command() -> CommandResult {
    let command = Command::parse();
    let only_lists = command.only_lists();
    let mut out = Out::stdout();
    let result = block_on(dispatch(command, &mut out))?;
    // Also after an error, so that it comes last.
    let flushed = out.flush();
    match result {
        // Any other command that is cut short has not succeeded.
        Err(CommandError::Io(error)) if is_closed_pipe(&error) => Ok(exit_code(only_lists)),
        Err(error) => Err(error),
        Ok(code) => match flushed {
            Err(error) if !is_closed_pipe(&error) => Err(error.into()),
            _ => Ok(code),
        },
    }
}

/// As when the output goes to `head`.
fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == ErrorKind::BrokenPipe
}

async fn dispatch(command: Command, out: &mut Out) -> CommandResult {
    match command {
        Command::Init(args) => init::run(args, out).await,
        Command::Uninstall(args) => uninstall::run(args, out).await,
        Command::Trust(args) => trust::run(args, out),
        Command::Sync(args) => sync::run(args, out).await,
        Command::Doctor(args) => doctor::run(args, out).await,
        Command::Add(args) => add::run(args, out).await,
        Command::List(args) => list::run(args, out).await,
        Command::Check(args) => check::run(args, out).await,
        Command::Allow(args) => allow::run(args, out),
        Command::Pause(args) => pause::run(args, out).await,
        Command::Undo(args) => undo::run(args, out).await,
        Command::Log(args) => log::run(args, out).await,
        Command::Stats(args) => stats::run(args, out).await,
        Command::Report(args) => report::run(args, out).await,
        Command::Forward(args) => forward::run(args, out).await,
        Command::New(args) => new::run(args, out),
        Command::Build(args) => build::run(args, out).await,
        Command::Test(args) => test::run(args, out).await,
        Command::Explain(args) => explain::run(args, out).await,
        Command::Replay(args) => replay::run(args, out).await,
        Command::Gate(args) => gate::run(args, out).await,
        Command::Db(args) => db::run(args, out).await,
        Command::Run(_) | Command::Wrap(_) => unreachable!("main starts these as hooks"),
        Command::Completions { shell } => {
            print_completions(shell, out)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn print_completions(shell: clap_complete::Shell, out: &mut Out) -> io::Result<()> {
    // Through a buffer, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "wasmhook", &mut script);
    out.verbatim(&script)
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
