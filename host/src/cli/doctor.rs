use std::path::PathBuf;

use serde_json::json;

use super::dir::Dir;
use super::{Out, Outcome};
use crate::agents::AgentRef;
use crate::agents::settings::{SettingsScope, agent_of_file};
use crate::{doctor, model::Findings};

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
    agent: Option<AgentRef>,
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
    let only = settings.as_deref().map(|path| doctor::OneFile {
        path: path.into(),
        agent: args.agent.unwrap_or_else(|| agent_of_file(path)),
    });
    let catalog = args.dir.open_or_empty();
    let project =
        SettingsScope::of_policy_dir(&catalog.dir).unwrap_or(SettingsScope::Project(std::env::current_dir()?));
    let (policies, mut findings) = (catalog.compile_all().await, Findings::default());
    doctor::check_policies(&catalog, &policies, &mut findings).await;
    catalog.save_index();
    doctor::check_enforcement(&catalog, &policies, &mut findings);
    doctor::check_databases(
        &catalog,
        &policies,
        args.dir.offline(&catalog).as_deref(),
        &mut findings,
    )
    .await;
    doctor::check_folders(&catalog, &mut findings);
    doctor::check_agents(&catalog, &policies, &project, only.as_ref(), &mut findings);
    let guarded = !findings.has_problem();
    if args.json {
        out.json(&json!({ "guarded": guarded, "dir": catalog.dir.to_string_lossy(), "findings": findings.all() }))?;
    } else {
        out.findings(&findings)?;
        out.line(
            match (
                guarded,
                findings
                    .all()
                    .iter()
                    .any(|finding| finding.topic == crate::model::Topic::Untrusted),
            ) {
                (true, false) => "\nYou are guarded.",
                (true, true) => "\nYou are guarded, but only in the agents that trust this folder.",
                (false, _) => "\nYou are not guarded until the problems above are mended.",
            },
        )?;
    }
    Ok(guarded)
}
