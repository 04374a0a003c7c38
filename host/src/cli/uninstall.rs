use super::out::remark;
use super::target::Target;
use super::{Out, Outcome};
use crate::agents::Settings;
use crate::model::Agent;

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
    for agent in Agent::ALL
        .into_iter()
        .filter(|agent| target.agents.is_empty() || target.agents.contains(agent))
    {
        for path in scope.files(agent) {
            // One broken file must not keep the person from getting out of the others.
            match Settings::read(&path, agent) {
                Ok(settings) => {
                    settings.unregister();
                    changed |= target.save(&settings, out)?;
                    for hook in settings
                        .hooks()
                        .iter()
                        .filter(|hook| hook.needs_wasmhook() && !hook.is_from_init())
                    {
                        let command = hook.command().unwrap_or_default();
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
