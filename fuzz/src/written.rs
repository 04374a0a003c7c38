//! The files that people write.

use std::path::Path;
use std::time::Duration;

use wasmhook::agents::AGENTS;
use wasmhook::agents::settings::{Hook, Registration, SettingsScope};
use wasmhook::config::{Draft, HostConfig, Lock, PolicyFiles};
use wasmhook::db::DRIVERS;
use wasmhook::util::dotenv::parse::EnvFile;
use wasmhook::util::toml_file::TomlFile;

use crate::folder_with;

/// As `wasmhook.toml` with its sources, databases and endpoints, as the lock file, and as a policy's file.
pub fn config(text: &str) {
    let file = TomlFile::with_text("/shop/.wasmhook/p.toml", text);
    HostConfig::parse(&file).ok();
    Lock::parse(&file).ok();
    let draft = Draft::from_toml("p", PolicyFiles::default(), file, &HostConfig::default());
    assert!(draft.parses || draft.mistake.is_some());
}

pub fn dotenv(text: &str) {
    let read = |text: &str| EnvFile::parse(Path::new(".env"), text).values;
    let with_lf = text.replace('\r', "");
    assert_eq!(read(&with_lf), read(&with_lf.replace('\n', "\r\n")));
}

/// `rest` follows the password.
pub fn database_url(rest: &str) {
    const PASSWORD: &str = "k7Qw9xZp";
    for driver in DRIVERS.iter().filter(|driver| driver.names()[0] != "sqlite") {
        let url = format!("{}://me:{PASSWORD}@{rest}", driver.names()[0]);
        let shown = match driver.check_url(&url) {
            Ok(()) => driver.without_password(&url).unwrap_or_default(),
            Err(problem) => problem.to_string(),
        };
        // A URL is read without its tabs and line breaks.
        let is_repeated = rest.replace(['\t', '\r', '\n'], "").contains(PASSWORD);
        assert!(!shown.contains(PASSWORD) || is_repeated, "{shown}");
    }
}

/// The first byte chooses the agent. Whatever `init` agrees to edit, it can read again, and finds its entries there.
pub fn agent_settings(input: &[u8]) {
    let Some((&choice, text)) = input.split_first() else {
        return;
    };
    let agent = AGENTS[usize::from(choice) % AGENTS.len()];
    let folder = folder_with(&[("settings.json", text)]);
    let path = folder.path().join("settings.json");
    let Ok(mut file) = agent.open_settings(&path) else {
        return;
    };
    file.hooks();
    let registration = Registration {
        agent,
        scope: &SettingsScope::User,
        dir: Path::new("/policies"),
        deadline: Duration::from_secs(4),
        fail_closed: true,
        require: false,
        install_hint: None,
    };
    if file.register(&registration).is_ok()
        && let Some(edited) = file.edited_text()
    {
        std::fs::write(&path, edited).unwrap();
        let hooks = agent.open_settings(&path).unwrap().hooks();
        assert!(hooks.iter().any(Hook::is_from_init));
    }
}
