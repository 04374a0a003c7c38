use std::path::Path;

use super::dir;
use super::target::Target;
use super::{Error, Out, Outcome};
use crate::agents::AgentRef;
use crate::agents::settings::Registration;
use crate::catalog::Catalog;
use crate::config::HOST_FILE;

use crate::{doctor::check_policies, model::Findings};

use crate::util::disk;

const HOST_TOML: &str = include_str!("../../assets/init/wasmhook.toml");
const GUARDS: [(&str, &str); 2] = [
    ("shell-guard", include_str!("../../assets/init/shell-guard.toml")),
    ("file-guard", include_str!("../../assets/init/file-guard.toml")),
];

/// Make .wasmhook/ with the two built-in guards, and register the hook with your agents
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook init --agent claude --agent codex")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Refuse tools on a machine that lacks wasmhook. It stays until `uninstall`
    #[arg(long)]
    require: bool,
    /// Leave out shell-guard and file-guard
    #[arg(long)]
    bare: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let (target, (scope, dir)) = (&args.target, args.target.locate()?);
    let chosen = |agent: &AgentRef| target.agents.contains(agent) || target.agents.is_empty() && scope.uses(*agent);
    let read = |agent: AgentRef| {
        Ok::<_, Error>((
            agent,
            agent.open_settings(&scope.entries_file(agent).ok_or(Error::NoHome)?)?,
        ))
    };
    // All are read before any is written, so that a file which cannot be parsed leaves nothing half done.
    let mut files = crate::agents::AGENTS
        .iter()
        .copied()
        .filter(chosen)
        .map(read)
        .collect::<Result<Vec<_>, Error>>()?;
    if files.is_empty() {
        return Err(Error::NoAgent);
    }
    let before = Catalog::open_if_present(&dir);
    let policies = before.all_drafts().policies;
    // Only a first `init` adds the guards: later, their absence is somebody's choice.
    let is_first = !dir.join(HOST_FILE).exists()
        || crate::agents::AGENTS
            .iter()
            .copied()
            .filter_map(|agent| read(agent).ok())
            .all(|(_, settings)| !settings.hooks().iter().any(|hook| hook.is_from_init()));
    let guards: Vec<_> = GUARDS
        .iter()
        .filter(|guard| is_first && !args.bare && policies.iter().all(|draft| draft.name != guard.0))
        .collect();
    let fail_closed = !guards.is_empty()
        || policies
            .iter()
            .any(|draft| draft.config.blocks_on_failure(&before.host));
    for (agent, settings) in &mut files {
        let (agent, deadline) = (*agent, before.host.deadline);
        settings.register(&Registration {
            agent,
            scope: &scope,
            dir: &dir,
            deadline,
            fail_closed,
            require: args.require || settings.hooks().iter().any(|hook| hook.requires_binary()),
        })?;
    }
    for (name, text) in guards.into_iter().chain(&[("wasmhook", HOST_TOML)]) {
        let path = dir.join(format!("{name}.toml"));
        if !path.exists() && target.dry_run {
            out.line(format!("would write {}", path.display()))?;
        } else if !path.exists() {
            disk::publish(&path, text.as_bytes()).map_err(|error| disk::naming(&path, &error))?;
            out.line(format!("wrote {}", path.display()))?;
        }
    }
    if !target.dry_run {
        warm(&dir, out).await?;
    }
    for (agent, settings) in &files {
        if !target.save(*agent, &**settings, out)? {
            out.line(format!(
                "{}: already registered in {}",
                agent,
                settings.path().display()
            ))?;
        }
    }
    out.line("\nLeft to do:")?;
    let unfound = which::which("wasmhook")
        .is_err()
        .then_some("Put wasmhook on your PATH: the entries start it by name.");
    let steps = unfound
        .into_iter()
        .chain(files.iter().filter_map(|(agent, _)| agent.step_after_init(&scope)));
    steps
        .chain(["Run `wasmhook doctor` to see that you are guarded."])
        .try_for_each(|step| out.line(format!("- {step}")))?;
    Ok(true)
}

/// Compiles the policies now, so that the agent's first call does not wait for that.
async fn warm(dir: &Path, out: &mut Out<'_>) -> std::io::Result<()> {
    dir::create(dir)?;
    let (catalog, mut findings) = (Catalog::open(dir), Findings::default());
    crate::state_folder::used::mark(&catalog.dir);
    check_policies(&catalog, &catalog.compile_all().await, &mut findings).await;
    catalog.save_index();
    out.findings(&findings)
}
