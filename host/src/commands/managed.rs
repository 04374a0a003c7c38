//! `wasmhook init --managed` and `uninstall --managed`: the administrator's policy directory, and the entries that run it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::target::{Change, SettingsChange};
use super::{CommandError, Sink, check, init, starters, uninstall};
use crate::agents::settings::{Hook, ManagedSettings, Registration, SettingsScope, read_or_empty};
use crate::agents::{AGENTS, AgentRef};
use crate::catalog::Catalog;
use crate::model::HOST_FILE;
use crate::os::{self, folders};
use crate::util::disk;
use crate::util::text::{list_or_none, shell_word};

pub enum Root {
    ThisMachine,
    /// A folder whose contents will be those of another machine's `/`.
    Staged(PathBuf),
}

impl Root {
    pub fn folder(&self) -> PathBuf {
        match self {
            Self::ThisMachine => folders::system_root(),
            Self::Staged(folder) => folder.clone(),
        }
    }

    /// The policy directory as the entries will find it.
    fn installed_dir(&self) -> PathBuf {
        match self {
            Self::ThisMachine => folders::managed_policies(&self.folder()),
            Self::Staged(_) => folders::managed_policies(Path::new("/")),
        }
    }
}

pub struct ManagedTarget {
    pub root: Root,
    /// If empty, all that have managed settings: a user may install any of them later.
    pub agents: Vec<AgentRef>,
    pub dry_run: bool,
}

/// What one settings file is to become.
struct Edit {
    agent: AgentRef,
    path: PathBuf,
    /// `None` removes it.
    text: Option<String>,
}

pub async fn init(
    target: &ManagedTarget,
    options: &init::Options,
    bin_dir: &Path,
    report: Sink<'_, init::Step>,
) -> Result<(), CommandError> {
    if !bin_dir.is_absolute() || bin_dir.to_string_lossy().contains([':', ';', '$']) {
        return Err(CommandError::BadBinDir);
    }
    let root = target.root.folder();
    let dir = folders::managed_policies(&root);
    let scope = SettingsScope::Managed {
        bin_dir: bin_dir.into(),
    };
    let catalog = Catalog::open_if_present(&dir);
    let chosen = target.chosen_settings()?;
    // Every file is edited in memory first, so that a bad one leaves nothing half done.
    let mut edits = Vec::new();
    for (agent, settings) in &chosen {
        let registration = Registration {
            agent: *agent,
            scope: &scope,
            dir: &target.root.installed_dir(),
            deadline: catalog.host_config.deadline,
            // A source may bring a policy that blocks on failure at any time.
            fail_closed: true,
            require: options.require,
            install_hint: catalog.host_config.install_hint.as_deref(),
        };
        edits.extend(register(settings, registration)?);
    }

    let mut files = vec![starters::HOST_FILE];
    if !options.bare && is_first_init(&root) {
        files.extend(starters::missing_guards(&catalog.all_drafts().policies));
    }
    if !target.dry_run {
        os::files::create_shared_dir(&dir).map_err(|error| disk::naming(&dir, &error))?;
    }
    for starter in &files {
        init::write_starter(&dir, target.dry_run, starter, report)?;
    }
    if !target.dry_run {
        let checked = check::check(&Catalog::open_managed(&root)).await;
        report(init::Step::CheckedPolicies(checked.findings))?;
    }
    for edit in &edits {
        report(init::Step::Settings(edit.save(target.dry_run)?))?;
    }
    let mut steps = left_to_do(target, bin_dir, &catalog, &edits);
    for (agent, _) in chosen {
        steps.extend(agent.step_after_init(&scope).map(String::from));
    }
    steps.push("On a machine that has all this, run `wasmhook doctor` as an ordinary user.".into());
    Ok(report(init::Step::LeftToDo(steps))?)
}

fn register(settings: &ManagedSettings, mut registration: Registration<'_>) -> Result<Vec<Edit>, CommandError> {
    let (agent, path) = (registration.agent, settings.entries_file.clone());
    let mut file = agent.open_settings(&path)?;
    registration.require |= file.hooks().iter().any(Hook::requires_binary);
    file.register(&registration)?;
    let mut text = file.edited_text().map_or_else(|| read_or_empty(&path), Ok)?;

    let mut edits = Vec::new();
    match &settings.pinned {
        Some(pinned) if pinned.file == path => text = pinned.put_into(&text)?,
        Some(pinned) => edits.push(Edit {
            agent,
            path: pinned.file.clone(),
            text: Some(pinned.put_into(&read_or_empty(&pinned.file)?)?),
        }),
        None => {}
    }
    let text = Some(text);
    edits.push(Edit { agent, path, text });
    Ok(edits)
}

/// Only a first `init` adds the guards: later, their absence is somebody's choice.
fn is_first_init(root: &Path) -> bool {
    let is_registered = |agent: &AgentRef| {
        let file = agent
            .managed_settings(root)
            .map(|settings| agent.open_settings(&settings.entries_file));
        matches!(file, Some(Ok(file)) if file.hooks().iter().any(Hook::is_from_init))
    };
    !folders::managed_policies(root).join(HOST_FILE).exists() || !AGENTS.iter().any(is_registered)
}

fn left_to_do(target: &ManagedTarget, bin_dir: &Path, catalog: &Catalog, edits: &[Edit]) -> Vec<String> {
    let root = target.root.folder();
    let mut steps = Vec::new();
    let binary = root.join(bin_dir.strip_prefix("/").unwrap_or(bin_dir)).join("wasmhook");
    if !binary.exists() {
        let binary = binary.display();
        steps.push(format!(
            "Put the binary at {binary}, or name its folder with --bin-dir."
        ));
    }
    // The binary may be a link into somebody's home folder.
    let mut paths = vec![
        binary.canonicalize().unwrap_or(binary.clone()),
        binary,
        catalog.opened_as.clone(),
    ];
    paths.extend(edits.iter().map(|edit| edit.path.clone()));
    paths.retain(|path| path.exists() && !os::files::is_administrators_alone(path, &root));
    paths.dedup();
    for path in paths {
        let path = path.display();
        steps.push(format!(
            "Let nobody but root write to {path}, or to any folder above it."
        ));
    }
    if !catalog.sources.is_empty() {
        let command = match &target.root {
            Root::ThisMachine => "wasmhook sync --managed".into(),
            Root::Staged(root) => format!("wasmhook sync --managed --root {}", shell_word(root)),
        };
        steps.push(format!(
            "Run `{command}` as root, now and on a timer. No session fetches these sources."
        ));
    }
    steps
}

/// The policy directory stays, and so does a pinned setting in a file that others use too.
pub async fn uninstall(
    target: &ManagedTarget,
    report: Sink<'_, uninstall::Step>,
) -> Result<uninstall::Summary, CommandError> {
    let mut summary = uninstall::Summary::default();
    for (agent, settings) in target.chosen_settings()? {
        let path = settings.entries_file;
        let mut file = match agent.open_settings(&path) {
            Ok(file) => file,
            Err(error) => {
                summary.unreadable_files += 1;
                report(uninstall::Step::Unreadable(error))?;
                continue;
            }
        };
        file.unregister();
        let Some(text) = file.edited_text() else { continue };
        let is_left_empty = settings.is_ours_alone && file.hooks().iter().all(Hook::is_from_init);
        let text = (!is_left_empty).then_some(text);
        report(uninstall::Step::Changed(
            Edit { agent, path, text }.save(target.dry_run)?,
        ))?;
        summary.agents.push(agent);
    }
    if matches!(target.root, Root::ThisMachine) && !target.dry_run && !summary.agents.is_empty() {
        let catalog = Catalog::open_managed(&target.root.folder());
        uninstall::put_on_record(&catalog, &summary, target.agents.is_empty(), report).await?;
    }
    Ok(summary)
}

impl ManagedTarget {
    fn chosen_settings(&self) -> Result<Vec<(AgentRef, ManagedSettings)>, CommandError> {
        let root = self.root.folder();
        let with_settings = |agent: &AgentRef| Some((*agent, agent.managed_settings(&root)?));
        let mut chosen: Vec<(AgentRef, ManagedSettings)> = AGENTS.iter().filter_map(with_settings).collect();
        if let Some(agent) = self.agents.iter().find(|agent| with_settings(agent).is_none()) {
            return Err(CommandError::NotManageable {
                agent: agent.to_string(),
                others: list_or_none(chosen.iter().map(|(agent, _)| agent)),
            });
        }
        chosen.retain(|(agent, _)| self.agents.is_empty() || self.agents.contains(agent));
        Ok(chosen)
    }
}

impl Edit {
    fn save(&self, dry_run: bool) -> Result<SettingsChange, CommandError> {
        let change = match &self.text {
            Some(text) if *text == read_or_empty(&self.path)? => Change::None,
            Some(text) if dry_run => Change::WouldBecome(text.clone()),
            None if dry_run => Change::WouldBeRemoved,
            Some(text) => self.write(text).map(|()| Change::Written)?,
            None => fs::remove_file(&self.path)
                .map(|()| Change::Removed)
                .map_err(|error| self.naming(&error))?,
        };
        Ok(SettingsChange {
            agent: self.agent,
            path: self.path.clone(),
            change,
        })
    }

    /// Whatever root's umask, every user must be able to read it, and some agents skip it if they can write to it.
    fn write(&self, text: &str) -> io::Result<()> {
        os::files::create_shared_dir(self.path.parent().unwrap_or(&self.path))
            .and_then(|()| disk::publish_in_place(&self.path, text.as_bytes()))
            .map_err(|error| self.naming(&error))
    }

    fn naming(&self, error: &io::Error) -> io::Error {
        disk::naming(&self.path, error)
    }
}
