use std::path::Path;

use super::dir::Dir;
use super::out::joined;
use super::{Out, Outcome};
use crate::author::{self, Installed, Source};
use crate::catalog::{BUILTINS, Catalog};
use crate::config::{canonical_name, check_name};
use crate::model::Mode;

/// Validate, compile and install a policy. It is granted nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook add target/no_force_push.wasm --pin")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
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

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let (file, builtin) = (
        Path::new(&args.source),
        canonical_name(args.source.trim_start_matches("builtin:")),
    );
    let is_builtin =
        args.source.starts_with("builtin:") || !file.is_file() && BUILTINS.iter().any(|known| known.name == builtin);
    let source = if is_builtin {
        Source::Builtin(&builtin)
    } else {
        Source::File(file)
    };
    let stem = if is_builtin {
        builtin.clone()
    } else {
        file.file_stem().unwrap_or_default().to_string_lossy().into()
    };
    let name = check_name(&args.name.unwrap_or(stem))?;
    install(&args.dir.open_or_create(true)?, &name, source, args.pin, out).await
}

pub async fn install(catalog: &Catalog, name: &str, source: Source<'_>, pin: bool, out: &mut Out<'_>) -> Outcome {
    let Installed {
        sha256,
        description,
        mode,
        lacking,
    } = author::install(catalog, name, source, pin).await?;
    // Loaded as a call will find it, so that it is the last good version from now on.
    let after = Catalog::open(&catalog.dir);
    after.compile(&super::dir::draft(&after, name)?).await;
    after.save_index();

    out.line(format!(
        "Installed {name} in {} ({})",
        catalog.dir.display(),
        mode.into_str()
    ))?;
    out.field("triggers", joined(&description.triggers))?;
    out.field("needs", joined(description.needs.summary()))?;
    out.field("sha256", sha256)?;
    if let Some(lines) = lacking {
        out.line(format!("\nIt is off until it has its grants. To turn it on, replace the `mode` line of {name}.toml with:\n\nmode = \"enforce\"\n\n{lines}"))?;
        if lines.contains("DATABASE") {
            out.line("\nDATABASE stands for the name of a [databases.NAME] table in wasmhook.toml.")?;
        }
    } else if mode == Mode::Off {
        out.line(format!("\nTo turn it on, set mode = \"enforce\" in {name}.toml."))?;
    }
    Ok(true)
}
