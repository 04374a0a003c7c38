//! One `[[settings.rule]]`: how it is read, and what it needs from the host.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use wasmhook_sdk::{Grant, Json, Setup};

use crate::call::Granularity;
use crate::conditions::Conditions;
use crate::count::Count;
use crate::mistakes::Mistake;
use crate::sql::Sql;
use crate::template::Template;
use crate::values::one_or_more;

/// Every other key of a rule's table is a condition.
const OWN_KEYS: [&str; 8] = ["name", "except", "count", "sql", "deny", "ask", "context", "notify"];
const TOOLS_WITH_FILES: [&str; 7] = ["Bash", "Read", "Grep", "Glob", "Write", "Edit", "NotebookEdit"];

#[derive(Deserialize)]
pub struct Rule {
    pub name: String,
    /// Its place in the file, from 0.
    #[serde(skip)]
    pub position: usize,
    /// Read apart, since serde cannot refuse unknown keys in a flattened struct.
    #[serde(skip)]
    pub when: Conditions,
    #[serde(default, deserialize_with = "one_or_more")]
    pub except: Vec<Conditions>,
    pub count: Option<Count>,
    pub sql: Option<Sql>,
    pub deny: Option<Template>,
    pub ask: Option<Template>,
    pub context: Option<Template>,
    pub notify: Option<Template>,
}

/// What it can take to apply a rule, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Little,
    /// Fuel for each byte of a text.
    Regex,
    /// A wait for a database.
    Query,
    /// One of the turns that `count` allows.
    Count,
}

impl Rule {
    /// Finds only the mistakes in keys and types. The others are for `mistakes::check`.
    pub fn read(position: usize, table: &Json) -> Result<Self, Mistake> {
        let when = read_conditions(table)?;
        Ok(Self {
            position,
            when,
            ..read(table)?
        })
    }

    pub fn cost(&self) -> Cost {
        if self.count.is_some() {
            Cost::Count
        } else if self.sql.is_some() {
            Cost::Query
        } else if self.all_conditions().any(|when| when.regexes().next().is_some()) {
            Cost::Regex
        } else {
            Cost::Little
        }
    }

    pub fn stops_calls(&self) -> bool {
        self.deny.is_some() || self.ask.is_some()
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

    pub fn granularity(&self) -> Granularity {
        if self.quotes("path") || self.all_conditions().any(Conditions::is_about_files) {
            Granularity::Files
        } else if self.all_conditions().any(|when| !when.command.is_empty()) {
            Granularity::Commands
        } else {
            Granularity::Call
        }
    }
}

fn read<T: DeserializeOwned>(table: &Json) -> Result<T, Mistake> {
    serde_path_to_error::deserialize(table).map_err(|error| {
        let keys = error.path().iter().map_while(|segment| match segment {
            Segment::Map { key } => Some(key.clone()),
            Segment::Seq { index } => Some(index.to_string()),
            _ => None,
        });
        Mistake::at(&keys.collect::<Vec<_>>().join("/"), error.inner())
    })
}

fn read_conditions(table: &Json) -> Result<Conditions, Mistake> {
    let mut conditions = wasmhook_sdk::json::Map::new();
    for (key, value) in table.as_object().into_iter().flatten() {
        if Conditions::KEYS.contains(&key.as_str()) {
            conditions.insert(key.clone(), value.clone());
        } else if !OWN_KEYS.contains(&key.as_str()) {
            // In serde's words, from which the host picks the nearest key.
            let known = [&Conditions::KEYS[..], &OWN_KEYS].concat().join("`, `");
            return Err(Mistake::at(
                key,
                format!("unknown field `{key}`, expected one of `{known}`"),
            ));
        }
    }
    let mut when: Conditions = read(&conditions.into())?;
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
