//! `wasmhook uninstall`.

use std::io;

use super::out::remark;
use super::shared_args::TargetArgs;
use super::{CommandResult, Out, exit_code};
use crate::commands::managed;
use crate::commands::uninstall::{self, Step};

/// Take wasmhook's entries out of the agents' settings. Policies and logs stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook uninstall --agent codex")]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let report = &mut |step| print(step, out);
    let summary = match args.target.locate_managed()? {
        Some(target) => managed::uninstall(&target, report).await?,
        None => uninstall::run(&args.target.locate()?, report).await?,
    };
    if summary.agents.is_empty() && summary.unreadable_files == 0 {
        out.line("There are no entries from `wasmhook init` to take out.")?;
    }
    Ok(exit_code(summary.unreadable_files == 0))
}

fn print(step: Step, out: &mut Out) -> io::Result<()> {
    match step {
        Step::Changed(change) => out.settings_change(&change)?,
        Step::KeptByHand { path, command } => {
            remark(format!("{} keeps an entry written by hand: {command}", path.display()))
        }
        Step::KeptForOther { path, dir } => {
            remark(format!("{} belongs to {}, and stays", path.display(), dir.display()))
        }
        Step::RemovedUsersEntry(agent) => out.line(format!(
            "{agent} has only your own entries, so it is now not guarded in any project."
        ))?,
        Step::Distrusted(dir) => out.line(format!(
            "{} is no longer trusted, so your own entry skips it too.",
            dir.display()
        ))?,
        Step::KeptManaged(dir) => remark(format!("your administrator's policies in {} stay on", dir.display())),
        Step::Warning(text) => remark(text),
        Step::Unreadable(error) => remark(format!("{error}; the file is untouched")),
    }
    Ok(())
}
