//! The files that Droid reads when it starts, the settings that turn its hooks off, and its trust in a folder.

use std::path::{Path, PathBuf};

use super::Droid;
use super::settings::{LAYOUT, SETTINGS_FILE, hooks_file};
use crate::agents::settings::json::read_value;
use crate::agents::settings::{Anchor, Obstacle, Origin, Reach, Source};
use crate::model::{Finding, Topic};
use crate::os::folders;

pub fn sources(start: &Path) -> Vec<Source> {
    let mut sources = Vec::new();
    for (origin, folder) in settings_folders(start) {
        let mut files = vec![(origin, folder.join(SETTINGS_FILE))];
        files.extend(hooks_file(&folder).map(|file| (origin, file)));
        let mut pair = Source::read_all(&Droid, files);
        if let [settings, hooks] = pair.as_mut_slice() {
            report_hidden_hooks(settings, hooks);
        }
        sources.append(&mut pair);
    }
    let managed = folders::managed("factory", "Factory").join(SETTINGS_FILE);
    sources.extend(Source::read_all(&Droid, [(Origin::Managed, managed)]));
    sources
}

/// The user's, and each one from the top of the repository down to `start`.
fn settings_folders(start: &Path) -> Vec<(Origin, PathBuf)> {
    let top = Anchor::Repository.resolve(start);
    let user_folder = LAYOUT.real_user_folder();
    let mut folders = Vec::new();
    for place in start.ancestors().take_while(|place| place.starts_with(top)) {
        let folder = place.join(LAYOUT.project_folder);
        if Some(&folder) != user_folder.as_ref() {
            folders.push((Origin::Project, folder));
        }
    }
    folders.extend(user_folder.map(|folder| (Origin::User, folder)));
    folders.reverse();
    folders
}

fn report_hidden_hooks(settings: &mut Source, hooks: &Source) {
    for hook in &settings.hooks {
        if hooks.settings.get(&hook.event).is_some() {
            let message = format!(
                "{}: {} has this event too, and hides it",
                hook.place(),
                hooks.path.display()
            );
            let finding = Finding::problem(Topic::Schema, message, "Move the entry to that file.");
            settings
                .mistakes
                .push(Obstacle::stopping(Reach::hooks([hook]), finding));
        }
    }
}

pub fn obstacles(start: &Path, sources: &[Source]) -> Vec<Obstacle> {
    let mut obstacles = Vec::from_iter(hooks_disabled(sources));
    for source in sources {
        if source.origin == Origin::Managed && source.settings["allowManagedHooksOnly"] == true {
            obstacles.push(Obstacle::managed_only(&Droid, &source.path, "allowManagedHooksOnly"));
        }
    }
    if !trusts(start) {
        let message =
            "droid will ask whether to trust this folder, and only `droid exec` runs hooks here unless you do";
        let finding = Finding::note(
            Topic::Untrusted,
            message.into(),
            "Start droid here, and trust the folder.",
        );
        obstacles.push(Obstacle::remark(Reach::All, finding));
    }
    obstacles
}

/// The switch stands among the events, and the strongest file that has it decides.
fn hooks_disabled(sources: &[Source]) -> Option<Obstacle> {
    for source in sources.iter().rev() {
        let pointer = if source.path.ends_with(SETTINGS_FILE) {
            "/hooks/hooksDisabled"
        } else {
            "/hooksDisabled"
        };
        if let Some(value) = source.setting(pointer) {
            return (*value == true).then(|| Obstacle::switch(&Droid, &source.path, "hooksDisabled", Reach::All));
        }
    }
    None
}

fn trusts(start: &Path) -> bool {
    let settings = read_value(&LAYOUT.real_user_folder().unwrap_or_default().join(SETTINGS_FILE));
    let mut trusted = settings["trustedFolders"].as_object().into_iter().flatten();
    trusted.any(|(folder, _)| start.starts_with(folder))
}
