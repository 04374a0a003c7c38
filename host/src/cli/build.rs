//! `wasmhook build`.

use std::io;
use std::process::ExitCode;

use super::add::print_installed;
use super::out::remark;
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::build::{self, Options, Step};

/// Build a policy from its source in src/, and swap it in
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook build no-publish")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// The policy [default: all that have source]
    name: Option<String>,
    /// Print the built file's path, as for `replay --with`, and swap nothing in
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let options = Options {
        name: args.name,
        dry_run: args.dry_run,
    };
    build::run(&args.dir.open()?, &options, &mut |step| print(step, out)).await?;
    Ok(ExitCode::SUCCESS)
}

fn print(step: Step, out: &mut Out) -> io::Result<()> {
    match step {
        Step::NothingToBuild => out.line("Nothing here has source in src/, and a rules policy needs no build.")?,
        Step::Building(name) => remark(format!("building {name}")),
        Step::Built(module) => out.line(module.display())?,
        Step::Compiling(name) => remark(format!("compiling {name} into the cache")),
        Step::Installed(installed) => print_installed(&installed, out)?,
    }
    out.flush()
}
