//! One `[[settings.rule]]`.

use serde::Deserialize;
use wasmhook_sdk::{Error, Grant, Json, Result, Setup, json};

use crate::call::Call;
use crate::conditions::{self, Conditions, Reach, one_or_more};
use crate::lookups::{Count, Sql};
use crate::template::{Fields, Template};

const OWN_KEYS: [&str; 8] = ["name", "except", "count", "sql", "deny", "ask", "context", "notify"];

/// The host checks these too, but cannot name the rule.
#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "PreToolUse", "PreSkillShellCommand", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
    "UserPromptSubmit", "UserPromptExpansion", "Stop", "SubagentStop", "SubagentStart", "SessionStart", "SessionEnd",
    "Interrupt", "Setup", "InstructionsLoaded", "ConfigChange", "CwdChanged", "FileChanged", "MessageDisplay",
    "PreCompact", "PostCompact", "WorktreeCreate", "WorktreeRemove", "PreModelSwitch", "PostModelSwitch",
    "TaskCreated", "TaskCompleted", "TeammateIdle", "Elicitation", "ElicitationResult", "PermissionDenied",
    "Notification", "StopFailure", "DirectoryAdded",
];

#[derive(Deserialize)]
pub struct Rule {
    pub name: String,
    #[serde(skip)]
    when: Conditions,
    #[serde(default, deserialize_with = "one_or_more")]
    except: Vec<Conditions>,
    pub count: Option<Count>,
    sql: Option<Sql>,
    pub deny: Option<Template>,
    pub ask: Option<Template>,
    pub context: Option<Template>,
    pub notify: Option<Template>,
}

impl Rule {
    pub fn read(table: &Json) -> Result<Self> {
        let others = table
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !OWN_KEYS.contains(&key.as_str()));
        let mut when: Conditions = json::from_value(others.map(|(key, value)| (key.clone(), value.clone())).collect())?;
        if when.event.is_empty() {
            when.event.push(
                if when.prompt.is_some() {
                    "UserPromptSubmit"
                } else {
                    "PreToolUse"
                }
                .into(),
            );
        }
        let rule = Self {
            when,
            ..Self::deserialize(table)?
        };
        rule.mistake().map_or(Ok(rule), |mistake| Err(Error::new(mistake)))
    }

    fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.deny, &self.ask, &self.context, &self.notify]
            .into_iter()
            .flatten()
            .chain(self.sql.iter().flat_map(|sql| &sql.params))
    }

    fn quotes(&self, start: &str) -> bool {
        self.templates()
            .flat_map(Template::fields)
            .any(|field| field.starts_with(start))
    }

    fn all_conditions(&self) -> impl Iterator<Item = &Conditions> {
        [&self.when].into_iter().chain(&self.except)
    }

    fn mistake(&self) -> Option<String> {
        let Self { when, .. } = self;
        let has_tool = |event: &String| {
            event.contains("ToolUse") || event.starts_with("Permission") || event == "PreSkillShellCommand"
        };
        let is_regex = |tool: &&String| tool.contains(".*") || tool.contains(|c| "|^$+?()[]{}\\, ".contains(c));
        let placeholders = |sql: &Sql| {
            sql.query
                .split('\'')
                .step_by(2)
                .map(|code| code.matches('?').count())
                .sum::<usize>()
        };
        if let Some(event) = when.event.iter().find(|event| !EVENTS.contains(&event.as_str())) {
            return Some(format!("`{event}` is not an event"));
        }
        let mistakes = [
            (
                self.name.is_empty() || self.name.len() > 100,
                "its name must have 1 to 100 characters",
            ),
            (
                self.deny.is_some() && self.ask.is_some(),
                "it cannot both `deny` and `ask`",
            ),
            (
                [&self.deny, &self.ask, &self.context, &self.notify]
                    .iter()
                    .all(|said| said.is_none()),
                "it needs a `deny`, `ask`, `context` or `notify` message",
            ),
            (
                self.all_conditions()
                    .flat_map(|when| &when.tool)
                    .any(|tool| is_regex(&tool)),
                "`tool` is a name or a list of names, with `*` as a wildcard, and not a regex",
            ),
            (
                when.is_about_tools() && !when.event.iter().all(has_tool),
                "it asks about a tool at an event that has none",
            ),
            (
                when.prompt.is_some() && when.event.iter().any(has_tool),
                "it asks about a prompt at an event that has none",
            ),
            (
                self.count
                    .as_ref()
                    .is_some_and(|count| !(1..=500).contains(&count.more_than)),
                "`more_than` is 1 to 500",
            ),
            (
                self.sql
                    .as_ref()
                    .is_some_and(|sql| placeholders(sql) != sql.params.len()),
                "its query needs one of `params` for each ?",
            ),
            (
                self.sql.as_ref().is_some_and(|sql| sql.table.is_empty()),
                "its `sql` needs the `table` that it reads",
            ),
            (
                self.sql.is_none() && self.quotes("row."),
                "it quotes a row, but has no `sql`",
            ),
        ];
        mistakes
            .into_iter()
            .find(|mistake| mistake.0)
            .map(|mistake| mistake.1.into())
    }

    pub fn declare(&self, setup: &mut Setup) {
        let tools = match self.when.tool.as_slice() {
            [] if !self.when.command.is_empty() => vec!["Bash"],
            [] if self.when.is_about_files() => vec!["Bash", "Read", "Grep", "Glob", "Write", "Edit", "NotebookEdit"],
            tools => tools.iter().map(String::as_str).collect(),
        };
        self.when.event.iter().for_each(|event| _ = setup.on(event, &tools));
        if self.quotes("branch") || self.all_conditions().any(|when| !when.branch.is_empty()) {
            setup.needs(Grant::Git);
        }
        if self.all_conditions().any(|when| !when.path.is_empty()) {
            setup.needs(Grant::Files);
        }
        if self.count.is_some() {
            setup.needs(Grant::State);
        }
        for sql in self.sql.iter() {
            sql.table
                .iter()
                .for_each(|table| _ = setup.needs_table(sql.database.as_deref(), table));
        }
    }

    /// Whether a line that cannot be parsed might hold what this rule stops.
    pub fn could_hide_in_shell(&self, call: &Call<'_>) -> bool {
        let about_shell = !self.when.command.is_empty() || self.when.is_about_files();
        about_shell && (self.deny.is_some() || self.ask.is_some()) && self.when.hold_for_call(call).unwrap_or(false)
    }

    /// The fields of the first part of the call that matches. Only with `may_count` is a count touched.
    pub fn matches(&self, call: &Call<'_>, may_count: bool) -> Result<Option<Fields>> {
        if !self.when.hold_for_call(call)? || self.count.is_some() && !may_count {
            return Ok(None);
        }
        let by_command = self.all_conditions().any(|when| !when.command.is_empty());
        let by_file = self.quotes("path") || self.all_conditions().any(Conditions::is_about_files);
        'subjects: for subject in call.subjects(by_command, by_file)? {
            if !self.when.hold_for_subject(call, &subject, Reach::Any)? {
                continue;
            }
            for exception in &self.except {
                if exception.hold_for_call(call)? && exception.hold_for_subject(call, &subject, Reach::All)? {
                    continue 'subjects;
                }
            }
            let mut fields = Fields::new();
            fields.extend(
                subject
                    .command
                    .map(|command| ("command".into(), command.to_string().into())),
            );
            fields.extend(
                subject
                    .file
                    .as_ref()
                    .map(|file| ("path".into(), file.path.replace(wasmhook_shell::MARKS, "…").into())),
            );
            if self.quotes("branch") {
                fields.insert("branch".into(), conditions::branch(call, &subject)?.into());
            }
            let found = self
                .sql
                .as_ref()
                .map_or(Ok(true), |sql| sql.holds(call.event, &mut fields))?;
            if found
                && self
                    .count
                    .as_ref()
                    .map_or(Ok(true), |count| count.is_passed(&self.name))?
            {
                return Ok(Some(fields));
            }
        }
        Ok(None)
    }
}
