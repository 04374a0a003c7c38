use console::Color;
use serde_json::json;

use super::dir::Dir;
use super::out::{joined, remark};
use super::{Out, Outcome};

use crate::util::clock;

/// Show each policy's triggers, mode, grants, digest and health
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook list --json")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open()?;
    let (policies, pauses, mut listed) = (
        catalog.compile_all().await,
        crate::state_folder::pauses::active(&catalog.dir),
        Vec::new(),
    );
    catalog.save_index();
    catalog.host_stale.iter().for_each(remark);
    for crate::catalog::Compiled { policy, .. } in &policies {
        let (name, config, description) = (
            &policy.name,
            &policy.config,
            policy.description.clone().unwrap_or_default(),
        );
        let (health, color) = match (&policy.stale, &policy.module) {
            (None, Ok(_)) => ("ok", Color::Green),
            (Some(_), Ok(_)) => ("stale", Color::Yellow),
            (_, Err(_)) => ("broken", Color::Red),
        };
        let paused = pauses
            .iter()
            .filter(|pause| pause.covers(name) && !config.locked)
            .map(|pause| pause.until)
            .max()
            .map(clock::rfc3339);
        let (sha256, problem) = (
            policy.module.as_ref().ok().map(|module| &module.sha256),
            policy.problem().map(ToString::to_string),
        );
        if args.json {
            listed.push(json!({
                "name": name, "summary": description.summary, "triggers": description.triggers, "tools": config.tools,
                "mode": config.mode, "onFailure": config.on_failure.unwrap_or(catalog.host.on_failure), "locked": config.locked,
                "pausedUntil": paused, "grants": config.grants, "sha256": sha256, "pinned": config.sha256.is_some(),
                "health": health, "problem": problem,
            }));
            continue;
        }
        let flags = [
            (config.blocks_on_failure(&catalog.host), "blocks on failure"),
            (config.locked, "locked"),
            (config.sha256.is_some(), "pinned"),
        ];
        let flags = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned());
        let narrowed = (!config.tools.is_empty()).then(|| format!("only for {}", config.tools.join(", ")));
        out.labelled(name, color, &description.summary)?;
        out.field(
            "triggers",
            joined(description.triggers.iter().map(ToString::to_string).chain(narrowed)),
        )?;
        out.field(
            "mode",
            joined(
                [config.mode.into_str().to_owned()]
                    .into_iter()
                    .chain(flags)
                    .chain(paused.map(|until| format!("paused until {until}"))),
            ),
        )?;
        out.field("grants", joined(config.grants.summary()))?;
        out.field("sha256", joined(sha256))?;
        out.field(
            "health",
            problem.map_or(health.into(), |problem| format!("{health}: {problem}")),
        )?;
    }
    if args.json {
        out.json(&listed)?;
    } else if policies.is_empty() {
        out.line("There are no policies here.")?;
    }
    Ok(true)
}
