//! `wasmhook add`.

use std::io;
use std::process::ExitCode;

use console::Color;

use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::author::{Installed, Pin, Recipe};
use crate::catalog::Module;
use crate::commands::add::{self, Added, Addition};
use crate::model::Mode;
use crate::util::text::{list_or_none, one_line};

/// Install a recipe or a policy, once it is known to load. With no argument, list the recipes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook add format\n  wasmhook add target/no_force_push.wasm --pin")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// A .toml or .wasm file, or the name of a recipe or a built-in policy
    #[arg(value_name = "FILE|NAME")]
    source: Option<String>,
    /// The name to install it under [default: its own]
    #[arg(long, requires = "source")]
    name: Option<String>,
    /// Let no other bytes run under this name
    #[arg(long, requires = "source")]
    pin: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let Some(source) = &args.source else {
        print_offers(out)?;
        return Ok(ExitCode::SUCCESS);
    };
    let addition = Addition::parse(source, args.name.as_deref())?;
    let pin = if args.pin { Pin::Set } else { Pin::Keep };
    let added = add::run(&args.dir.open_or_create()?, &addition, pin).await?;
    print_installed(&added.installed, out)?;
    print_trust(&added, out)?;
    Ok(ExitCode::SUCCESS)
}

fn print_offers(out: &mut Out) -> io::Result<()> {
    out.line("Recipes, which `wasmhook add NAME` installs with their test cases:")?;
    for recipe in Recipe::all() {
        out.labelled(&format!("  {:<18}", recipe.name), Color::Cyan, recipe.summary())?;
    }
    out.line(format!(
        "\nBuilt-in policies: {}",
        Module::builtin_policies().join(", ")
    ))
}

fn print_trust(added: &Added, out: &mut Out) -> io::Result<()> {
    if !added.trusted.is_empty() {
        out.line("\nThe recipe's own grants are now trusted. It may:")?;
    }
    for permit in &added.trusted {
        out.line(one_line(&format!("  {permit}")))?;
    }
    if !added.withheld.is_empty() {
        out.line("\nUntil you run `wasmhook trust`, it may not:")?;
    }
    for withheld in &added.withheld {
        out.line(one_line(&format!("  {}", withheld.permit)))?;
    }
    Ok(())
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
    } else if let Some(table) = &installed.undefined {
        out.line(format!(
            "\nIt is off until wasmhook.toml has {table}. Add that with its `url`, then set mode = \"enforce\" in {name}.toml."
        ))?;
    } else if installed.mode == Mode::Off {
        out.line(format!("\nTo turn it on, set mode = \"enforce\" in {name}.toml."))?;
    }
    Ok(())
}
