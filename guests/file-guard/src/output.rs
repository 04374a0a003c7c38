//! After a tool: hides the credentials in its output, and the lines that a search has printed from secret files.

use std::collections::{BTreeMap, BTreeSet};

use guard_kit::{Case, Extent, Folders, PausedRules, Rule, Rulebook, quoted};
use wasmhook_sdk::{Event, Result, files, redact, reply};

use crate::inspection::SECRET_FILE;
use crate::{committed, credentials, search_lines, secrets};

/// It has no verdict, so any action but `off` means the same.
pub const SECRET_OUTPUT: Rule = Rule::denying("secret-output");

/// The tools whose output is text from a file, a program or a server. The last ones read a shell that is still running.
#[rustfmt::skip]
pub const TOOLS: [&str; 12] = [
    "Bash", "Read", "Grep", "WebFetch", "mcp__*", "ReadMcpResourceTool", "BashOutput", "TaskOutput", "read_bash", 
    "write_bash", "write_stdin", "read_background_output",
];
/// Besides those whose names end in `grep`.
const SEARCHERS: [&str; 3] = ["rg", "ag", "ack"];
/// Below the project. A line that names no file is looked for in these.
const USUAL_DOTENVS: [&str; 2] = [".env", ".env.local"];
/// Further secret files are hidden with no look at whether they exist or are committed.
const MAX_LOOKS: usize = 16;

const NO_GRANT: &str = "A tool's output held a secret, which the model has seen. If it is a credential, rotate it. \
    To have such text hidden, add `redact = true` under [grants] in this guard's TOML file.";

pub struct Screen<'a> {
    pub secret_globs: &'a [String],
    pub rules: &'a Rulebook,
    pub paused: &'a PausedRules,
}

struct Search {
    /// Where it has started, unless the line has changed folders.
    folder: String,
    is_folder_known: bool,
    looks: usize,
}

impl Screen<'_> {
    pub fn apply(&self, event: &Event) -> Result<()> {
        let output = event.output_text().unwrap_or_default();
        let line = event.shell_command();
        let mut hidden: BTreeSet<&str> = credentials::all_in(&output).into_iter().collect();
        let is_search = event.is_tool("Grep") || line.as_deref().is_some_and(runs_search);
        if hidden.is_empty() && !is_search {
            return Ok(());
        }
        let folders = Folders::locate()?;
        let read_file = event.files().unwrap_or_default().pop().map(|file| file.path);
        let is_spared = self
            .rules
            .spares(SECRET_OUTPUT, line.as_deref(), read_file.as_deref(), &folders);
        if is_spared || self.paused.contains(SECRET_OUTPUT.name()) {
            return Ok(());
        }
        let by_file = if is_search {
            self.lines_of_secret_files(&output, event, &folders)
        } else {
            BTreeMap::new()
        };
        hidden.extend(by_file.values().flatten());
        if hidden.is_empty() {
            return Ok(());
        }
        reply::rule(SECRET_OUTPUT.name());
        match redact::hide(&Vec::from_iter(hidden.into_iter().map(String::from))) {
            Err(error) if error.is_denied() => reply::notify(NO_GRANT),
            Ok(()) if !by_file.is_empty() => {
                let names: Vec<String> = by_file.keys().take(5).map(|name| quoted(name)).collect();
                reply::add_context(&format!(
                    "This search also matched in files that hold secrets: {}.",
                    names.join(", ")
                ));
            }
            other => other?,
        }
        Ok(())
    }

    /// Whole lines, since a value alone could stand elsewhere in the output too.
    fn lines_of_secret_files<'o>(
        &self,
        output: &'o str,
        event: &Event,
        folders: &Folders,
    ) -> BTreeMap<String, Vec<&'o str>> {
        let (lines, plain) = (Vec::from_iter(output.lines()), search_lines::without_colours(output));
        let mut search = Search {
            folder: event.cwd().unwrap_or_default(),
            is_folder_known: !event.shell_command().is_some_and(|line| line.contains("cd ")),
            looks: 0,
        };
        let mut verdicts: BTreeMap<&str, bool> = BTreeMap::new();
        let mut by_file: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (name, number) in search_lines::attribute(&plain) {
            if *verdicts
                .entry(name)
                .or_insert_with(|| self.is_secret(name, &mut search, folders))
            {
                by_file.entry(name.into()).or_default().extend(lines.get(number));
            }
        }
        if plain.lines().any(|line| search_lines::bare_assignment(line).is_some()) {
            for name in USUAL_DOTENVS {
                let path = format!("{}/{name}", folders.project.as_deref().unwrap_or_default());
                let found = self.lines_that_stand_in(&path, &plain, folders);
                for line in found.into_iter().filter_map(|number| lines.get(number)) {
                    by_file.entry(name.into()).or_default().push(line);
                }
            }
        }
        by_file
    }

    /// The numbers of the lines that name no file, and that this one holds. None if it cannot be read.
    fn lines_that_stand_in(&self, path: &str, output: &str, folders: &Folders) -> Vec<usize> {
        if self.rules.spares(SECRET_FILE, None, Some(path), folders) {
            return Vec::new();
        }
        let bytes = files::read(path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let own: BTreeSet<&str> = text.trim_start_matches('\u{feff}').lines().collect();
        let is_own =
            |line: &str| search_lines::bare_assignment(line).is_some_and(|assignment| own.contains(assignment));
        output
            .lines()
            .enumerate()
            .filter(|(_, line)| is_own(line))
            .map(|(number, _)| number)
            .collect()
    }

    fn is_secret(&self, name: &str, search: &mut Search, folders: &Folders) -> bool {
        let path = if name.starts_with('/') {
            name.into()
        } else {
            format!("{}/{}", search.folder, name.trim_start_matches("./"))
        };
        let is_listed = self
            .secret_globs
            .iter()
            .any(|glob| folders.glob(glob, Case::Ignored).matches(&path));
        let is_secret = is_listed || secrets::is_secret(&path, Extent::Single);
        if !is_secret || self.rules.spares(SECRET_FILE, None, Some(&path), folders) {
            return false;
        }
        search.looks += 1;
        if is_listed || search.looks > MAX_LOOKS {
            return true;
        }
        // A line of YAML, such as `tls.key: value`, looks like a match in a key's file.
        let could_be_key =
            search.is_folder_known && !name.contains('/') && !name.starts_with('.') && !secrets::is_dotenv(name);
        let is_absent = could_be_key && matches!(files::exists(&path), Ok(false));
        !is_absent && !committed::is_plain_settings(&path)
    }
}

fn runs_search(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| word.ends_with("grep") || SEARCHERS.contains(&word))
}
