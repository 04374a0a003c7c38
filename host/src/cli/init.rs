//! `wasmhook init`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use super::shared_args::TargetArgs;
use super::{CommandResult, Out};
use crate::commands::init::{self, Options, Step};
use crate::commands::managed;

/// Make .wasmhook/ with the two built-in guards, and register the hook with your agents
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook init --agent claude --agent codex")]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// Refuse tools where wasmhook or the policies are missing. It stays until `uninstall`
    #[arg(long)]
    require: bool,
    /// Leave out shell-guard and file-guard
    #[arg(long)]
    bare: bool,
    /// With --managed: the folder in which the entries look for wasmhook, before any that the user can name
    #[arg(long, value_name = "DIR", default_value = "/usr/local/bin", requires = "managed")]
    bin_dir: PathBuf,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let options = Options {
        require: args.require,
        bare: args.bare,
    };
    let report = &mut |step| print(step, out);
    match args.target.locate_managed()? {
        Some(target) => managed::init(&target, &options, &args.bin_dir, report).await?,
        None => init::run(&args.target.locate()?, &options, report).await?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(step: Step, out: &mut Out) -> io::Result<()> {
    match step {
        Step::WroteFile(path) => out.line(format!("wrote {}", path.display())),
        Step::WouldWriteFile(path) => out.line(format!("would write {}", path.display())),
        Step::CheckedPolicies(findings) => out.findings(&findings),
        Step::NotTrusted(error) => out.line(format!("your own entry will not run this project, since {error}")),
        Step::Settings(change) => out.settings_change(&change),
        Step::UsedUsersEntry(agent) => out.line(format!(
            "{agent} has no project settings, so these are your own entries. They judge every project that you trust, \
             and each teammate needs their own."
        )),
        Step::NotRequiredBy(agent) => out.line(format!(
            "Warning: a project's --require does not reach {agent}. For every project, run \
             `wasmhook init --user --require --agent {agent}`."
        )),
        Step::NotFoundBy(agent) => out.line(format!(
            "Warning: {agent} will not run this directory, since your own entries find only one named .wasmhook."
        )),
        Step::Displaced { agent, dir } => out.line(format!(
            "Warning: {agent} has one file for the whole repository, and its entries no longer run {}. \
             To guard both projects, run `wasmhook init --user`.",
            dir.display()
        )),
        Step::Hides(hidden) => out.line(format!(
            "Warning: the new directory hides {}, whose policies will not judge agents that start here. \
             To keep them, copy them into it.",
            hidden.display()
        )),
        Step::LeftToDo(steps) => out.line(format!("\nLeft to do:\n- {}", steps.join("\n- "))),
    }
}
