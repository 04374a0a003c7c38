use std::path::{Path, PathBuf};

use serde_json::json;

use super::dir::Dir;
use super::{Out, Outcome};
use crate::agents::Scope;
use crate::doctor::{self, Findings};
use crate::model::Agent;
use crate::util::disk;

/// Answer "am I guarded?", with a fix for each finding. Exits 1 if not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook doctor --settings .claude/settings.json")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// Look at this settings file, and not those of the project and the user
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Whose settings file it is [default: told from its path, else claude]
    #[arg(long, requires = "settings")]
    agent: Option<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let settings = args.settings.as_ref().map(|path| {
        path.metadata()
            .and_then(|_| std::path::absolute(path))
            .map_err(|error| disk::naming(path, &error))
    });
    let settings = settings.transpose()?;
    let only = settings
        .as_deref()
        .map(|path| (path, args.agent.unwrap_or_else(|| owner(path))));
    let catalog = args.dir.open_or_empty();
    let project = Scope::of(&catalog.dir).unwrap_or(Scope::Project(std::env::current_dir()?));
    let (policies, mut findings) = (catalog.compile_all().await, Findings::default());
    doctor::check_policies(&catalog, &policies, &mut findings).await;
    catalog.remember();
    doctor::check_dependencies(
        &catalog,
        &policies,
        args.dir.offline(&catalog).as_deref(),
        &mut findings,
    )
    .await;
    doctor::check_agents(&catalog, &policies, &project, only, &mut findings);
    let guarded = findings.are_clean();
    if args.json {
        out.json(&json!({ "guarded": guarded, "dir": catalog.dir.to_string_lossy(), "findings": findings.0 }))?;
    } else {
        out.findings(&findings)?;
        out.line(
            match (guarded, findings.0.iter().any(|finding| finding.kind == "untrusted")) {
                (true, false) => "\nYou are guarded.",
                (true, true) => "\nYou are guarded, but only in the agents that trust this folder.",
                (false, _) => "\nYou are not guarded until the problems above are mended.",
            },
        )?;
    }
    Ok(guarded)
}

fn owner(path: &Path) -> Agent {
    let folders = || path.iter().rev().skip(1).take(2);
    let named = Agent::ALL
        .into_iter()
        .find(|agent| folders().any(|folder| *folder == *format!(".{agent}")));
    named.unwrap_or(if folders().any(|folder| folder == ".github") {
        Agent::Copilot
    } else {
        Agent::Claude
    })
}
