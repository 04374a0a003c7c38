//! One `[[settings.rule]]`, and how it is read.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use wasmhook_sdk::Json;

use crate::conditions::Conditions;
use crate::count::Count;
use crate::http::Http;
use crate::mistakes::Mistake;
use crate::once::Once;
use crate::sql::Sql;
use crate::step::Granularity;
use crate::template::{FILE, Template};
use crate::values::one_or_more;

/// Every other key of a rule's table is a condition.
#[rustfmt::skip]
const OWN_KEYS: [&str; 17] = [
    "name", "except", "count", "sql", "http", "once", "deny", "ask", "approve", "context", "notify", "run", "append",
    "audit", "text", "success", "redact",
];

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
    pub http: Option<Http>,
    pub once: Option<Once>,
    pub deny: Option<Template>,
    pub ask: Option<Template>,
    #[serde(default)]
    pub approve: Approval,
    pub context: Option<Template>,
    pub notify: Option<Template>,
    /// A granted command's name.
    pub run: Option<String>,
    /// A file.
    pub append: Option<Template>,
    /// A record's name.
    pub audit: Option<Template>,
    /// For each of those three.
    pub text: Option<Template>,
    /// The exit codes, besides 0, with which its program passes.
    #[serde(default, deserialize_with = "one_or_more")]
    pub success: Vec<i32>,
    /// Hide all that `output` matches.
    #[serde(default)]
    pub redact: bool,
}

/// `approve`: `true`, or a reason.
#[derive(Default, Deserialize)]
#[serde(try_from = "Json")]
pub enum Approval {
    #[default]
    None,
    Plain,
    Because(Template),
}

impl TryFrom<Json> for Approval {
    type Error = String;

    fn try_from(value: Json) -> Result<Self, String> {
        match value {
            Json::Bool(false) => Ok(Self::None),
            Json::Bool(true) => Ok(Self::Plain),
            Json::String(reason) => reason.try_into().map(Self::Because),
            _ => Err("`approve` is true, or the reason as text".into()),
        }
    }
}

/// When a rule is tried. The first two read only the call, so nobody can tell that they go ahead of the others, and
/// no slow lookup can cost their denial.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Plain,
    /// It takes fuel for each byte of a text.
    Regex,
    /// It looks at the machine or acts on it, and so keeps its place in the file.
    InOrder,
    /// Last, so that a call which is refused is not counted.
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

    pub fn stage(&self) -> Stage {
        let quotes_project = self.quotes(FILE) || self.quotes("git.status");
        let looks_up = self.sql.is_some() || self.http.is_some() || self.once.is_some() || quotes_project;
        if self.count.is_some() {
            Stage::Count
        } else if looks_up || self.has_action() || self.all_conditions().any(Conditions::is_about_project) {
            Stage::InOrder
        } else if self.all_conditions().any(|when| !when.regexes().is_empty()) {
            Stage::Regex
        } else {
            Stage::Plain
        }
    }

    pub fn objects(&self) -> bool {
        self.deny.is_some() || self.ask.is_some()
    }

    pub fn approves(&self) -> bool {
        !matches!(self.approve, Approval::None)
    }

    pub fn has_action(&self) -> bool {
        self.run.is_some() || self.append.is_some() || self.audit.is_some()
    }

    /// Whether it needs every file that matches, and not only the first.
    pub fn wants_paths(&self) -> bool {
        let names_files = self.when.is_about_edits() || !self.when.changed.is_empty() || !self.when.path.is_empty();
        names_files && (self.run.is_some() || self.quotes("paths"))
    }

    /// Those that are filled once it has matched.
    pub fn spoken_templates(&self) -> impl Iterator<Item = &Template> {
        let reason = match &self.approve {
            Approval::Because(template) => Some(template),
            Approval::None | Approval::Plain => None,
        };
        let others = [
            &self.deny,
            &self.ask,
            &self.context,
            &self.notify,
            &self.append,
            &self.audit,
            &self.text,
        ];
        others.into_iter().flatten().chain(reason)
    }

    /// Those that go into its query or its request.
    pub fn lookup_templates(&self) -> impl Iterator<Item = &Template> {
        let params = self.sql.iter().flat_map(|sql| &sql.params);
        params.chain(self.http.iter().map(|http| &http.get))
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.spoken_templates().chain(self.lookup_templates())
    }

    /// As [`Template::quotes`].
    pub fn quotes(&self, field: &str) -> bool {
        self.templates().any(|template| template.quotes(field))
    }

    /// The rule's own, and those of its exceptions.
    pub fn all_conditions(&self) -> impl Iterator<Item = &Conditions> {
        std::iter::once(&self.when).chain(&self.except)
    }

    pub fn granularity(&self) -> Granularity {
        if self.all_conditions().any(Conditions::is_about_edits) {
            Granularity::Edits
        } else if self.quotes("path") || self.all_conditions().any(Conditions::is_about_files) {
            Granularity::Files
        } else if self.all_conditions().any(Conditions::is_about_commands) {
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
        } else if when.is_about_edits() || when.output.is_some() {
            "PostToolUse"
        } else if when.is_about_changes() && !when.is_about_tools() {
            // Before every tool, it would refuse the very edit that it asks for.
            "Stop"
        } else {
            "PreToolUse"
        };
        when.event.push(default.into());
        // Such an output cannot be replaced, but the person should hear of it.
        if table["redact"] == true {
            when.event.push("PostToolUseFailure".into());
        }
    }
    Ok(when)
}
