//! `wasmhook init`.

use std::path::{Path, PathBuf};

use super::starters::{self, Starter};
use super::target::{Change, SettingsChange, Target};
use super::{CommandError, Sink, check, policy_dir};
use crate::agents::settings::{Hook, Invocation, Registration, SettingsFile, SettingsScope, search_path};
use crate::agents::{AGENTS, AgentRef, entry_owner};
use crate::catalog::Catalog;
use crate::model::{Findings, HOST_FILE, PROJECT_DIR};
use crate::os::folders;
use crate::project::{self, Standing};
use crate::roster;
use crate::state_folder::trusted;
use crate::state_folder::{judged, used};

pub struct Options {
    /// Refuse tools on a machine that lacks wasmhook.
    pub require: bool,
    /// Leave out the guards.
    pub bare: bool,
}

pub enum Step {
    WroteFile(PathBuf),
    WouldWriteFile(PathBuf),
    CheckedPolicies(Findings),
    /// The new directory takes the place of this one, for agents that start here.
    Hides(PathBuf),
    NotTrusted(std::io::Error),
    Settings(SettingsChange),
    /// The agent has no project settings, so the entries just written are the user's own.
    UsedUsersEntry(AgentRef),
    /// Those take no `--require` from a project.
    NotRequiredBy(AgentRef),
    /// Nor do they find a directory that has another name than `.wasmhook`.
    NotFoundBy(AgentRef),
    /// The entries just replaced ran the directory of another project in this repository.
    Displaced {
        agent: AgentRef,
        dir: PathBuf,
    },
    LeftToDo(Vec<String>),
}

struct AgentSettings {
    agent: AgentRef,
    file: Box<dyn SettingsFile>,
}

pub async fn run(target: &Target, options: &Options, report: Sink<'_, Step>) -> Result<(), CommandError> {
    // Every settings file is read and edited in memory first, so that a bad one leaves nothing half done.
    let mut settings = open_chosen_settings(target)?;
    let catalog = Catalog::open_if_present(&target.dir);
    let policies = catalog.all_drafts().policies;
    let guards = if options.bare || !is_first_init(target) {
        Vec::new()
    } else {
        starters::missing_guards(&policies)
    };
    // The guards block on failure too, and so may any project that the user's entry finds.
    let fail_closed = !guards.is_empty()
        || target.scope == SettingsScope::User
        || policies
            .iter()
            .any(|draft| draft.config.blocks_on_failure(&catalog.host_config));
    for AgentSettings { agent, file } in &mut settings {
        agent.check_before_init(file.path())?;
        if target.needs_users_entry(*agent) {
            register_for_user(*agent, file.as_mut())?;
            continue;
        }
        target.check_is_not_users_file(*agent, file.path())?;
        let require = options.require || file.hooks().iter().any(Hook::requires_binary);
        let deadline = catalog.host_config.deadline;
        file.register(&Registration {
            agent: *agent,
            scope: &target.scope,
            dir: &target.dir,
            deadline,
            fail_closed,
            require,
            install_hint: catalog.host_config.install_hint.as_deref(),
        })?;
    }

    if !target.dir.exists()
        && target.scope != SettingsScope::User
        && let Some(hidden) = project::hidden_by(&target.dir)
    {
        report(Step::Hides(hidden))?;
    }
    for starter in guards.iter().chain([&starters::HOST_FILE]) {
        write_starter(&target.dir, target.dry_run, starter, report)?;
    }
    if !target.dry_run {
        report(Step::CheckedPolicies(warm_up(&target.dir).await?))?;
        if let Err(error) = trust_project(target) {
            report(Step::NotTrusted(error))?;
        }
    }
    for AgentSettings { agent, file } in &settings {
        let displaced = target.other_project_in(file.as_ref());
        let change = target.save(*agent, file.as_ref())?;
        let is_changed = change.change != Change::None;
        report(Step::Settings(change))?;
        if target.needs_users_entry(*agent) {
            finish_users_entry(target, options, *agent, is_changed, report)?;
        } else if let Some(dir) = displaced {
            report(Step::Displaced { agent: *agent, dir })?;
        }
    }
    let steps = left_to_do(target, &settings);
    report(Step::LeftToDo(steps.into_iter().map(String::from).collect()))?;
    Ok(())
}

/// Those of the named agents, or else of all that seem to be in use.
fn open_chosen_settings(target: &Target) -> Result<Vec<AgentSettings>, CommandError> {
    let mut settings: Vec<AgentSettings> = Vec::new();
    for &wanted in AGENTS {
        let is_chosen = if target.agents.is_empty() {
            target.scope.uses(wanted)
        } else {
            target.agents.contains(&wanted)
        };
        let agent = entry_owner(wanted);
        if is_chosen && settings.iter().all(|chosen| chosen.agent != agent) {
            settings.push(AgentSettings {
                agent,
                file: open_settings(target.scope.for_agent(agent), agent)?,
            });
        }
    }
    if settings.is_empty() {
        Err(CommandError::NoAgent)
    } else {
        Ok(settings)
    }
}

fn open_settings(scope: &SettingsScope, agent: AgentRef) -> Result<Box<dyn SettingsFile>, CommandError> {
    let path = scope.entries_file(agent).ok_or(CommandError::NoHome)?;
    Ok(agent.open_settings(&path)?)
}

/// The entry serves every project, so it takes none of this one's settings, and one that is there stays as it is.
fn register_for_user(agent: AgentRef, file: &mut dyn SettingsFile) -> Result<(), CommandError> {
    if has_entry_that_finds_project(agent) {
        return Ok(());
    }
    let dir = folders::config()?;
    let host_config = Catalog::open_if_present(&dir).host_config;
    Ok(file.register(&Registration {
        agent,
        scope: &SettingsScope::User,
        dir: &dir,
        deadline: host_config.deadline,
        // As for any entry of the user's, since a project that it finds may block on failure.
        fail_closed: true,
        require: false,
        install_hint: host_config.install_hint.as_deref(),
    })?)
}

/// Makes the directory that a new entry names, and says what such an entry cannot do for this project.
fn finish_users_entry(
    target: &Target,
    options: &Options,
    agent: AgentRef,
    is_new: bool,
    report: Sink<'_, Step>,
) -> Result<(), CommandError> {
    if is_new && !target.dry_run {
        policy_dir::create(&folders::config()?)?;
        judged::enable();
    }
    if is_new {
        report(Step::UsedUsersEntry(agent))?;
    }
    if options.require {
        report(Step::NotRequiredBy(agent))?;
    }
    if !target.dir.ends_with(PROJECT_DIR) {
        report(Step::NotFoundBy(agent))?;
    }
    Ok(())
}

/// Only a first `init` adds the guards: later, their absence is somebody's choice.
fn is_first_init(target: &Target) -> bool {
    let is_registered = |agent| {
        let file = open_settings(target.scope.for_agent(agent), agent);
        file.is_ok_and(|file| file.hooks().iter().any(Hook::is_from_init))
    };
    !target.dir.join(HOST_FILE).exists() || !AGENTS.iter().copied().any(is_registered)
}

pub(super) fn write_starter(
    dir: &Path,
    dry_run: bool,
    starter: &Starter,
    report: Sink<'_, Step>,
) -> std::io::Result<()> {
    match starter.write(dir, dry_run)? {
        Some(path) if dry_run => report(Step::WouldWriteFile(path)),
        Some(path) => report(Step::WroteFile(path)),
        None => Ok(()),
    }
}

/// Compiles the policies now, so that the agent's first call does not wait for that.
async fn warm_up(dir: &Path) -> std::io::Result<Findings> {
    policy_dir::create(dir)?;
    let catalog = Catalog::open(dir);
    used::mark(&catalog.dir);
    let findings = check::check(&catalog).await.findings;
    roster::note_changes(&catalog);
    Ok(findings)
}

/// Lets the user's entry run the project. Outward grants are left to `wasmhook trust`, which shows them: a directory
/// that `init` has just made has none, and any other may have come with a clone.
fn trust_project(target: &Target) -> std::io::Result<()> {
    if target.scope == SettingsScope::User {
        judged::enable();
        return Ok(());
    }
    let catalog = Catalog::open(&target.dir);
    project::trust(&catalog, trusted::read(&catalog.dir).unwrap_or_default())
}

fn left_to_do(target: &Target, settings: &[AgentSettings]) -> Vec<&'static str> {
    let mut steps = Vec::new();
    let is_dependency = target.scope.project().and_then(search_path::dependency_in).is_some();
    let is_installed = search_path::is_installed();
    if !is_installed && !is_dependency {
        steps.push("Put wasmhook on your PATH: the entries start it by name.");
    }
    for AgentSettings { agent, .. } in settings {
        steps.extend(agent.step_after_init(&target.scope));
    }
    if target.scope == SettingsScope::User {
        steps.push("Run `wasmhook trust` once in each project that has a .wasmhook, so that these entries run it too.");
    } else {
        if !is_installed && is_dependency {
            steps.push(
                "Install wasmhook outside this project too, and run `wasmhook init --user`. Until then, an agent that \
                 starts in a subfolder or in a new worktree can skip this project's entries, and is then not guarded.",
            );
        } else if !settings.iter().all(|chosen| has_entry_that_finds_project(chosen.agent)) {
            steps.push(
                "Run `wasmhook init --user`. Without it, an agent that starts in a subfolder or in a new worktree \
                 can skip this project's entries, and is then not guarded.",
            );
        }
        if has_withheld_grants(&target.dir) {
            steps.push("Run `wasmhook trust`: until then, some of these policies' grants are withheld.");
        }
    }
    let catalog = Catalog::open_if_present(&target.dir);
    if catalog
        .sources
        .iter()
        .any(|source| !project::may_fetch(&catalog, source))
    {
        steps.push("Run `wasmhook trust`, and then `wasmhook sync`: until then, the sources are not fetched.");
    } else if catalog.sources.iter().any(|source| source.running.is_none()) {
        steps.push("Run `wasmhook sync` to fetch the sources now. Otherwise the first session does.");
    }
    steps.push("Run `wasmhook doctor` to see that you are guarded.");
    steps
}

fn has_entry_that_finds_project(agent: AgentRef) -> bool {
    let scope = SettingsScope::User;
    let Some(Ok(file)) = scope.entries_file(agent).map(|path| agent.open_settings(&path)) else {
        return false;
    };
    let finds_project = |hook: &Hook| Invocation::of(hook, &scope).is_some_and(|invocation| invocation.finds_project);
    file.hooks().iter().any(finds_project)
}

fn has_withheld_grants(dir: &Path) -> bool {
    match project::standing(&Catalog::open_if_present(dir)) {
        Standing::Trusted { withheld } => !withheld.is_empty(),
        Standing::Untrusted => false,
    }
}
