use super::out::remark;
use super::target::Target;
use super::{Out, Outcome};

/// Take wasmhook's entries out of the agents' settings. Policies and logs stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook uninstall --agent codex")]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { target }: &Args, out: &mut Out<'_>) -> Outcome {
    let (scope, _) = target.locate()?;
    let (mut changed, mut whole) = (false, true);
    for agent in crate::agents::AGENTS
        .iter()
        .copied()
        .filter(|agent| target.agents.is_empty() || target.agents.contains(agent))
    {
        for path in scope.hook_files(agent) {
            // One broken file must not keep the person from getting out of the others.
            match agent.open_settings(&path) {
                Ok(mut settings) => {
                    settings.unregister();
                    changed |= target.save(agent, &*settings, out)?;
                    for hook in settings
                        .hooks()
                        .iter()
                        .filter(|hook| hook.starts_wasmhook() && !hook.is_from_init())
                    {
                        let command = hook.command.as_deref().unwrap_or_default();
                        remark(format!("{} keeps an entry written by hand: {command}", path.display()));
                    }
                }
                Err(error) => {
                    remark(format!("{error}; the file is untouched"));
                    whole = false;
                }
            }
        }
    }
    if !changed && whole {
        out.line("There are no entries from `wasmhook init` to take out.")?;
    }
    Ok(whole)
}
