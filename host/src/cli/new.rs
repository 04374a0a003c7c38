//! `wasmhook new`.

use std::process::ExitCode;

use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::author::Language;
use crate::commands::new;
use crate::config::check_name;

/// Write a small working policy, with its test cases
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook new no-publish --lang python")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    name: String,
    /// `rules` is a TOML file alone, and needs no build
    #[arg(long)]
    lang: Language,
}

pub fn run(args: Args, out: &mut Out) -> CommandResult {
    let name = check_name(&args.name)?;
    for path in new::run(&args.dir.open_or_create_project()?, &name, args.lang)? {
        out.line(format!("wrote {}", path.display()))?;
    }
    if args.lang == Language::Rules {
        out.line(format!("\nNext: wasmhook test {name}"))?;
    } else {
        out.line(format!("\nNext: wasmhook build {name} && wasmhook test {name}"))?;
    }
    Ok(ExitCode::SUCCESS)
}
