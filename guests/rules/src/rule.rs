//! One `[[settings.rule]]`: how it is read, what it needs from the host, and whether it matches a call.

use serde::Deserialize;
use wasmhook_sdk::{Grant, Json, Result, Setup, json};
use wasmhook_shell::MARKS;

use crate::call::{Call, Granularity, Subject};
use crate::conditions::{Conditions, Overlap};
use crate::count::Count;
use crate::sql::Sql;
use crate::template::{Fields, Template};
use crate::values::one_or_more;
use crate::{branch, mistakes};

/// Every other key of a rule's table is a condition.
const OWN_KEYS: [&str; 8] = ["name", "except", "count", "sql", "deny", "ask", "context", "notify"];
const TOOLS_WITH_FILES: [&str; 7] = ["Bash", "Read", "Grep", "Glob", "Write", "Edit", "NotebookEdit"];

#[derive(Deserialize)]
pub struct Rule {
    pub name: String,
    /// Read apart, since serde cannot refuse unknown keys in a flattened struct.
    #[serde(skip)]
    pub when: Conditions,
    #[serde(default, deserialize_with = "one_or_more")]
    except: Vec<Conditions>,
    pub count: Option<Count>,
    pub sql: Option<Sql>,
    pub deny: Option<Template>,
    pub ask: Option<Template>,
    pub context: Option<Template>,
    pub notify: Option<Template>,
}

/// Whether the call may be counted. If not, no rule with a `count` matches it.
#[derive(Clone, Copy, PartialEq)]
pub enum Counting {
    On,
    Off,
}

impl Rule {
    pub fn read(table: &Json) -> Result<Self> {
        let when = read_conditions(table)?;
        let rule = Self {
            when,
            ..Self::deserialize(table)?
        };
        mistakes::check(&rule)?;
        Ok(rule)
    }

    pub fn messages(&self) -> impl Iterator<Item = &Template> {
        [&self.deny, &self.ask, &self.context, &self.notify]
            .into_iter()
            .flatten()
    }

    /// Whether a message or a SQL parameter quotes a field whose name starts so.
    pub fn quotes(&self, prefix: &str) -> bool {
        let params = self.sql.iter().flat_map(|sql| &sql.params);
        self.messages().chain(params).any(|template| template.quotes(prefix))
    }

    /// The rule's own, and those of its exceptions.
    pub fn all_conditions(&self) -> impl Iterator<Item = &Conditions> {
        std::iter::once(&self.when).chain(&self.except)
    }

    pub fn declare(&self, setup: &mut Setup) {
        let tools = self.tools();
        for event in &self.when.event {
            setup.on(event, &tools);
        }
        if self.quotes("branch") || self.all_conditions().any(|when| !when.branch.is_empty()) {
            setup.needs(Grant::Git);
        }
        if self.all_conditions().any(|when| !when.path.is_empty()) {
            setup.needs(Grant::Files);
        }
        if self.count.is_some() {
            setup.needs(Grant::State);
        }
        if let Some(sql) = &self.sql {
            for table in &sql.table {
                setup.needs_table(sql.database.as_deref(), table);
            }
        }
    }

    /// The tools whose calls could match. None means all.
    fn tools(&self) -> Vec<&str> {
        if !self.when.tool.is_empty() {
            self.when.tool.iter().map(String::as_str).collect()
        } else if !self.when.command.is_empty() {
            vec!["Bash"]
        } else if self.when.is_about_files() {
            TOOLS_WITH_FILES.to_vec()
        } else {
            Vec::new()
        }
    }

    /// Whether a line that cannot be parsed might hold what this rule stops.
    pub fn could_hide_in_shell(&self, call: &Call<'_>) -> bool {
        let is_about_shell = !self.when.command.is_empty() || self.when.is_about_files();
        let stops_calls = self.deny.is_some() || self.ask.is_some();
        is_about_shell && stops_calls && self.when.hold_for_call(call).unwrap_or(false)
    }

    /// The fields of the first part of the call that matches.
    pub fn first_match(&self, call: &Call<'_>, counting: Counting) -> Result<Option<Fields>> {
        if !self.when.hold_for_call(call)? {
            return Ok(None);
        }
        if self.count.is_some() && counting == Counting::Off {
            return Ok(None);
        }
        for subject in call.subjects(self.granularity())? {
            if !self.when.hold_for_subject(call, &subject, Overlap::Partial)? || self.excepts(call, &subject)? {
                continue;
            }
            let mut fields = self.fields(call, &subject)?;
            if let Some(sql) = &self.sql
                && !sql.holds(call.event, &mut fields)?
            {
                continue;
            }
            // Last, since it counts the call.
            if let Some(count) = &self.count
                && !count.is_exceeded(&self.name)?
            {
                continue;
            }
            return Ok(Some(fields));
        }
        Ok(None)
    }

    fn granularity(&self) -> Granularity {
        if self.quotes("path") || self.all_conditions().any(Conditions::is_about_files) {
            Granularity::Files
        } else if self.all_conditions().any(|when| !when.command.is_empty()) {
            Granularity::Commands
        } else {
            Granularity::Call
        }
    }

    fn excepts(&self, call: &Call<'_>, subject: &Subject<'_>) -> Result<bool> {
        for exception in &self.except {
            if exception.hold_for_call(call)? && exception.hold_for_subject(call, subject, Overlap::Whole)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn fields(&self, call: &Call<'_>, subject: &Subject<'_>) -> Result<Fields> {
        let mut fields = Fields::new();
        if let Some(command) = subject.command {
            fields.insert("command".into(), command.to_string().into());
        }
        if let Some(file) = &subject.file {
            fields.insert("path".into(), file.path.replace(MARKS, "…").into());
        }
        // Only if it is quoted, since the lookup needs a grant.
        if self.quotes("branch") {
            fields.insert("branch".into(), branch::of(call, subject)?.into());
        }
        Ok(fields)
    }
}

fn read_conditions(table: &Json) -> Result<Conditions> {
    let entries = table.as_object().into_iter().flatten();
    let conditions = entries.filter(|(key, _)| !OWN_KEYS.contains(&key.as_str()));
    let conditions: Json = conditions.map(|(key, value)| (key.clone(), value.clone())).collect();
    let mut when: Conditions = json::from_value(conditions)?;
    if when.event.is_empty() {
        let default = if when.prompt.is_some() {
            "UserPromptSubmit"
        } else {
            "PreToolUse"
        };
        when.event.push(default.into());
    }
    Ok(when)
}
