//! What can keep an agent from running a hook: a mistake in its settings, an off switch, or a lack of trust.

use std::path::{Path, PathBuf};

use super::{Hook, HookId, Origin};
use crate::agents::AgentRef;
use crate::model::{Finding, Topic};

#[derive(Clone)]
pub struct Obstacle {
    pub finding: Finding,
    pub reach: Reach,
    /// If not, the hooks in its reach still run, though perhaps not as their author meant.
    pub stops_hooks: bool,
}

/// The hooks that an obstacle is about.
#[derive(Clone)]
pub enum Reach {
    All,
    /// All but the administrator's.
    Unmanaged,
    Project,
    /// Those at one event, in any file.
    Event(String),
    File(PathBuf),
    Hooks(Vec<HookId>),
    /// A part of a file that cannot be read as hooks at all.
    Unread {
        mentions_wasmhook: bool,
    },
}

impl Obstacle {
    pub fn stopping(reach: Reach, finding: Finding) -> Self {
        Self {
            finding,
            reach,
            stops_hooks: true,
        }
    }

    pub fn remark(reach: Reach, finding: Finding) -> Self {
        Self {
            finding,
            reach,
            stops_hooks: false,
        }
    }

    /// A `setting` in `file` that turns hooks off.
    pub fn switch(agent: AgentRef, file: &Path, setting: &str, reach: Reach) -> Self {
        let message = format!("{}: `{setting}` turns {}", file.display(), reach.switched_off_in(agent));
        let fix = format!("Remove `{setting}` there, or ask whoever manages the file to.");
        Self::stopping(reach, Finding::problem(Topic::Disabled, message, &fix))
    }

    /// A variable of the environment that turns hooks off.
    pub fn variable(agent: AgentRef, name: &str, reach: Reach) -> Self {
        let message = format!("the variable {name} turns {}", reach.switched_off_in(agent));
        Self::stopping(reach, Finding::problem(Topic::Disabled, message, "Unset it."))
    }

    /// An administrator's `setting` that lets no hooks run but theirs.
    pub fn managed_only(agent: AgentRef, file: &Path, setting: &str) -> Self {
        let mut obstacle = Self::switch(agent, file, setting, Reach::Unmanaged);
        obstacle.finding.fix = Some("Ask your administrator to add wasmhook's entries to the managed settings.".into());
        obstacle
    }

    /// The agent runs a project's hooks only in a folder that the person has trusted.
    pub fn untrusted_folder(agent: AgentRef, reach: Reach) -> Self {
        let message =
            format!("{agent} has not been told to trust this folder, and skips the project's hooks until then");
        let fix = format!("Start {agent} here, and trust the folder for good when it asks.");
        Self::stopping(reach, Finding::problem(Topic::Untrusted, message, &fix))
    }
}

/// Whether any of the obstacles keeps a hook from running.
pub fn is_stopped(hook: &Hook, origin: Origin, obstacles: &[Obstacle]) -> bool {
    obstacles
        .iter()
        .any(|obstacle| obstacle.stops_hooks && obstacle.reach.covers(hook, origin))
}

impl Reach {
    pub fn hooks<'a>(hooks: impl IntoIterator<Item = &'a Hook>) -> Self {
        Self::Hooks(hooks.into_iter().map(Hook::id).collect())
    }

    pub fn unread(text: &str) -> Self {
        Self::Unread {
            mentions_wasmhook: text.contains("wasmhook run"),
        }
    }

    fn switched_off_in(&self, agent: AgentRef) -> String {
        match self {
            Self::All => format!("{agent}'s hooks off"),
            Self::Unmanaged => format!("{agent}'s hooks off, except the managed ones"),
            _ => format!("wasmhook's entries off in {agent}"),
        }
    }

    pub fn covers(&self, hook: &Hook, origin: Origin) -> bool {
        match self {
            Self::All => true,
            Self::Unmanaged => origin != Origin::Managed,
            Self::Project => origin == Origin::Project,
            Self::Event(event) => *event == hook.event,
            Self::File(path) => *path == hook.file,
            Self::Hooks(ids) => ids.contains(&hook.id()),
            Self::Unread { .. } => false,
        }
    }
}
