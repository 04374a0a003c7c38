use serde_json::json;

use super::dir::Dir;
use super::{Out, Outcome};
use crate::{doctor::check_policies, model::Findings};

/// Load and compile every policy, and exit 1 on a mistake. Needs no database or agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook check --dir .wasmhook")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open()?;
    let (policies, mut findings) = (catalog.compile_all().await, Findings::default());
    check_policies(&catalog, &policies, &mut findings).await;
    catalog.save_index();
    match args.json {
        true => out.json(
            &json!({ "ok": !findings.has_problem(), "dir": catalog.dir.to_string_lossy(), "findings": findings.all() }),
        ),
        false if findings.all().is_empty() => out.line("There are no policies here."),
        false => out.findings(&findings),
    }?;
    Ok(!findings.has_problem())
}
