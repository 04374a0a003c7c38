//! `wasmhook add`.

use std::io;
use std::process::ExitCode;

use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::author::{Installed, Pin};
use crate::commands::add::{self, Addition};
use crate::model::Mode;
use crate::util::text::list_or_none;

/// Validate, compile and install a policy. It is granted nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook add target/no_force_push.wasm --pin")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// A .wasm file, or the name of a built-in policy
    #[arg(value_name = "FILE|BUILTIN")]
    source: String,
    /// The name to install it under [default: the file's or the built-in's]
    #[arg(long)]
    name: Option<String>,
    /// Let no other bytes run under this name
    #[arg(long)]
    pin: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let addition = Addition::parse(&args.source, args.name.as_deref())?;
    let pin = if args.pin { Pin::Set } else { Pin::Keep };
    print_installed(&add::run(&args.dir.open_or_create()?, &addition, pin).await?, out)?;
    Ok(ExitCode::SUCCESS)
}

pub fn print_installed(installed: &Installed, out: &mut Out) -> io::Result<()> {
    let name = &installed.name;
    out.line(format!(
        "Installed {name} in {} ({})",
        installed.dir.display(),
        installed.mode.into_str()
    ))?;
    out.field("triggers", list_or_none(&installed.description.triggers))?;
    out.field("needs", list_or_none(installed.description.needs.summary()))?;
    out.field("sha256", &installed.sha256)?;
    if let Some(missing) = &installed.missing_grants {
        out.line(format!(
            "\nIt is off until it has its grants. To turn it on, replace the `mode` line of {name}.toml with:"
        ))?;
        out.line(format!("\nmode = \"enforce\"\n\n{}", missing.toml))?;
        if missing.has_placeholder {
            out.line("\nDATABASE stands for the name of a [databases.NAME] table in wasmhook.toml.")?;
        }
    } else if installed.mode == Mode::Off {
        out.line(format!("\nTo turn it on, set mode = \"enforce\" in {name}.toml."))?;
    }
    Ok(())
}
