//! `wasmhook gate`.

use std::io;
use std::process::ExitCode;

use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::gate::{self, GateReport};

/// Print the failure gate's branch for a callback result on standard input, or for each line of them
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"hookName":"pre-bash.sh","onFailure":"block","exitCode":2,"timedOut":false}' | wasmhook gate"#)]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let mut print = |report: GateReport| {
        if args.json {
            out.json(&report)
        } else {
            out.line(report.branch.into_str())
        }
    };
    gate::run(&args.dir.open_or_empty(), io::stdin(), &mut print).await?;
    Ok(ExitCode::SUCCESS)
}
