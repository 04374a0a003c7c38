use super::dir::Dir;
use super::{Out, Outcome};
use crate::author::{self, AuthorError, Language};
use crate::config::check_name;

/// Write a small working policy, with its test cases
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook new no-publish --lang python")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    name: String,
    /// `rules` is a TOML file alone, and needs no build
    #[arg(long)]
    lang: Language,
}

pub fn run(args: &Args, out: &mut Out<'_>) -> Outcome {
    let name = check_name(&args.name)?;
    let catalog = args.dir.open_or_create(false)?;
    if let Some(taken) = catalog
        .draft(&name)
        .and_then(|draft| draft.files.wasm.or(draft.files.toml))
    {
        return Err(AuthorError::Exists(taken).into());
    }
    for path in author::create(&catalog.dir, &name, args.lang)? {
        out.line(format!("wrote {}", path.display()))?;
    }
    let build = if args.lang == Language::Rules {
        String::new()
    } else {
        format!("wasmhook build {name} && ")
    };
    out.line(format!("\nNext: {build}wasmhook test {name}"))?;
    Ok(true)
}
