use super::dir::Dir;
use super::out::remark;
use super::{Error, Out, Outcome, add};
use crate::author::{self, Source};
use crate::config::{canonical_name, check_name};

/// Build a policy from its source in src/, and swap it in
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook build no-publish")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// The policy [default: all that have source]
    name: Option<String>,
    /// Print the built file's path, as for `replay --with`, and swap nothing in
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open()?;
    let name_of = |source: &std::path::Path| canonical_name(&source.file_name().unwrap_or_default().to_string_lossy());
    let mut sources = author::sources(&catalog.dir)?;
    sources.retain(|source| {
        args.name
            .as_ref()
            .is_none_or(|name| canonical_name(name) == name_of(source))
    });
    if sources.is_empty() {
        let mut policies = catalog.all_drafts().policies;
        policies.retain(|draft| args.name.as_ref().is_none_or(|name| canonical_name(name) == draft.name));
        if policies.is_empty() {
            return Err(Error::NoSources(
                catalog.dir.join("src").join(args.name.unwrap_or_default()),
            ));
        }
        out.line("Nothing here has source in src/, and a rules policy needs no build.")?;
    }
    for source in sources {
        let name = check_name(&name_of(&source))?;
        remark(format!("building {name}"));
        let module = author::build(&source)?;
        if args.dry_run {
            out.line(module.display().to_string())?;
        } else {
            remark(format!("compiling {name} into the cache"));
            add::install(&catalog, &name, Source::File(&module), false, out).await?;
        }
        out.0.flush()?;
    }
    Ok(true)
}
