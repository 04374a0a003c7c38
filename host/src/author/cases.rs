//! Test cases, as the TOML files in a policy directory's `tests/` give them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agents::wire::{self, Hints};
use crate::agents::{AgentRef, Event};
use crate::audit::Recording;
use crate::config::canonical_name;
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;
use crate::util::toml_file::to_json;

use crate::services::Lookup;
use crate::util::{clock, disk};

const OUTCOMES: [&str; 11] = [
    "pass", "approve", "ask", "deny", "failure", "error", "trap", "memory", "fuel", "timeout", "input",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    policy: Option<String>,
    fixture: Option<String>,
    #[serde(default)]
    settings: toml::Table,
    #[serde(default)]
    case: Vec<toml::Spanned<Case>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub policy: String,
    #[serde(skip)]
    pub place: String,
    pub name: Option<String>,

    bash: Option<String>,
    read: Option<String>,
    write: Option<String>,
    text: Option<String>,
    tool: Option<String>,
    input: Option<toml::Value>,
    prompt: Option<String>,
    payload: Option<toml::Value>,
    event: Option<String>,
    agent: Option<AgentRef>,
    cwd: Option<PathBuf>,
    time: Option<toml::Value>,

    pub settings: Option<toml::Table>,
    /// SQL, or the path of a `.sql` file.
    pub fixture: Option<String>,
    pub db_failure: Option<String>,
    pub branch: Option<String>,
    /// Recorded lookups, as JSON.
    answers: Option<String>,
    pub times: Option<std::num::NonZeroU16>,

    pub expect: String,
    pub reason: Option<String>,
    pub rule: Option<String>,
    pub context: Option<String>,
    pub notice: Option<String>,
    pub emits: Option<Vec<Emitted>>,
    pub max_fuel: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emitted {
    pub name: String,
    pub data: Option<toml::Value>,
}

/// The cases of one policy, or of all. `tests/NAME.toml` and `tests/NAME.MORE.toml` belong to NAME.
pub fn read_cases(dir: &Path, only: Option<&str>) -> Result<Vec<Case>, Mistake> {
    let folder = dir.join("tests");
    let entries = disk::optional(folder.read_dir()).map_err(|error| Mistake::in_file(&folder, error))?;
    let mut paths: Vec<PathBuf> = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "toml"));
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let stem = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .split('.')
            .next()
            .map(String::from)
            .unwrap_or_default();
        let Some(file) = TomlFile::read(&path)?.filter(|_| !stem.is_empty()) else {
            continue;
        };
        let parsed = file.parse::<CaseFile>();
        let policy = canonical_name(
            parsed
                .as_ref()
                .ok()
                .and_then(|parsed| parsed.policy.as_ref())
                .unwrap_or(&stem),
        );
        if only.is_some_and(|only| canonical_name(only) != policy) {
            continue;
        }
        let parsed = parsed?;
        for spanned in parsed.case {
            let line = crate::util::text::line_at(&file.text, spanned.span().start);
            let mut case = Case {
                policy: policy.clone(),
                place: format!("{}:{line}", path.display()),
                ..spanned.into_inner()
            };
            case.settings = Some(
                parsed
                    .settings
                    .clone()
                    .into_iter()
                    .chain(case.settings.unwrap_or_default())
                    .collect(),
            );
            case.fixture = case.fixture.or(parsed.fixture.clone());
            case.prepare(dir).map_err(|problem| Mistake {
                line: Some(line),
                ..Mistake::in_file(&path, problem)
            })?;
            cases.push(case);
        }
    }
    Ok(cases)
}

impl Case {
    fn prepare(&mut self, dir: &Path) -> Result<(), String> {
        let given = [&self.bash, &self.read, &self.write, &self.tool, &self.prompt]
            .into_iter()
            .flatten()
            .count()
            + usize::from(self.payload.is_some());
        if given > 1 || given == 0 && self.event.is_none() {
            return Err("a case needs exactly one of `bash`, `read`, `write`, `tool`, `prompt` and `payload`, or an `event` alone".into());
        }
        if !OUTCOMES.contains(&self.expect.as_str()) {
            return Err(format!("`expect` is one of {}", OUTCOMES.join(", ")));
        }
        if let Some(path) = self
            .fixture
            .as_ref()
            .filter(|fixture| fixture.ends_with(".sql"))
            .map(|path| dir.join(path))
        {
            self.fixture = Some(disk::read_text(&path).map_err(|error| disk::naming(&path, &error).to_string())?);
        }
        self.recorded_answers()
            .map_err(|error| format!("`answers` cannot be read: {error}"))?;
        self.time().map(drop).map_err(|error| format!("`time`: {error}"))
    }

    pub fn title(&self) -> &str {
        [
            &self.name,
            &self.bash,
            &self.read,
            &self.write,
            &self.tool,
            &self.prompt,
        ]
        .into_iter()
        .flatten()
        .next()
        .unwrap_or(&self.place)
    }

    pub fn recorded_answers(&self) -> serde_json::Result<Option<Vec<Lookup>>> {
        self.answers.as_deref().map(serde_json::from_str).transpose()
    }

    fn time(&self) -> Result<u64, clock::BadTime> {
        self.time.as_ref().map_or(Ok(clock::now()), |time| {
            clock::parse(to_json(time).as_str().unwrap_or_default())
        })
    }

    /// `project` is where the call is made, unless the case moves it.
    pub fn event(&self, project: &Path) -> Event {
        let (tool, input) = match self {
            Self {
                bash: Some(command), ..
            } => (Some("Bash"), json!({ "command": command })),
            Self { read: Some(path), .. } => (Some("Read"), json!({ "file_path": path })),
            Self {
                write: Some(path),
                text,
                ..
            } => (
                Some("Write"),
                json!({ "file_path": path, "content": text.as_deref().unwrap_or_default() }),
            ),
            _ => (self.tool.as_deref(), self.input.as_ref().map_or(json!({}), to_json)),
        };
        let payload = match &self.payload {
            Some(toml::Value::String(text)) => text.clone(),
            Some(table) => to_json(table).to_string(),
            None => {
                let cwd = self.cwd.as_ref().map_or(project.into(), |cwd| project.join(cwd));
                let input = tool.map(|_| input);
                json!({ "session_id": "test", "cwd": cwd, "tool_name": tool, "tool_input": input, "prompt": self.prompt }).to_string()
            }
        };
        let event = self
            .event
            .clone()
            .or(self.prompt.as_ref().map(|_| "UserPromptSubmit".into()));
        let event = wire::read(
            payload.as_bytes(),
            &Hints {
                agent: self.agent,
                event,
            },
            self.time().unwrap_or_default(),
        );
        match self.input.as_ref().filter(|_| self.payload.is_some()) {
            Some(toml::Value::String(input)) => wire::with_input(&event, input),
            _ => event,
        }
    }
}

/// A file of one case that holds a policy to what it did with a recorded call.
pub fn recorded_case(recorded: &Recording, policy: &str) -> Result<String, toml::ser::Error> {
    let (run, event) = (recorded.policies.get(policy), recorded.event());
    let outcome = run.map_or("pass", |run| run.outcome.as_str());
    let case = Case {
        name: Some(format!("call {}", recorded.call)),
        payload: Some(recorded.payload.as_str().into()),
        input: recorded
            .rewrite
            .as_ref()
            .filter(|rewrite| rewrite.policy != policy)
            .map(|rewrite| rewrite.input.as_str().into()),
        event: Some(event.native_name),
        agent: Some(event.agent),
        time: Some(clock::rfc3339(recorded.time).into()),
        answers: serde_json::to_string(run.map_or(&[][..], |run| &run.answers)).ok(),
        expect: if OUTCOMES.contains(&outcome) {
            outcome
        } else {
            "failure"
        }
        .into(),
        ..Case::default()
    };
    toml::to_string_pretty(&std::collections::BTreeMap::from([("case", [case])]))
}
