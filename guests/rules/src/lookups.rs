//! The two conditions that reach beyond the call: a count, and a SQL lookup.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use wasmhook_sdk::state::{self, Scope};
use wasmhook_sdk::{Event, Json, Result, db, json};

use crate::conditions::one_or_more;
use crate::template::{Fields, Template};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Count {
    pub more_than: u16,
    #[serde(deserialize_with = "duration")]
    within: Duration,
    scope: Option<Scope>,
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    humantime::parse_duration(&String::deserialize(from)?)
        .map_err(|error| D::Error::custom(format!("`within`: {error}")))
}

impl Count {
    /// Each call that fits takes the next of `more_than` slots in a ring, and a slot is free again after `within`.
    /// So the window slides, and calls at the same time cannot share a slot.
    pub fn is_passed(&self, rule: &str) -> Result<bool> {
        let scope = self.scope.unwrap_or(Scope::Project);
        let slot = state::add(scope, rule, 1, None)?.rem_euclid(self.more_than.into());
        let taken = state::add(scope, &format!("{rule} {slot}"), 1, Some(self.within))? > 1;
        if taken {
            state::add(scope, rule, -1, None)?;
        }
        Ok(taken)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sql {
    pub query: String,
    #[serde(default)]
    pub params: Vec<Template>,
    pub database: Option<String>,
    #[serde(default, deserialize_with = "one_or_more")]
    pub table: Vec<String>,
    #[serde(default)]
    when: When,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum When {
    #[default]
    Rows,
    NoRows,
}

impl Sql {
    /// Adds the first row's columns to `fields`.
    pub fn holds(&self, event: &Event, fields: &mut Fields) -> Result<bool> {
        let mut statement = db::sql(&self.query).max_rows(1);
        for param in &self.params {
            statement = statement.bind(match param.value(event, fields)? {
                Json::Bool(flag) => db::Value::Integer(flag.into()),
                large if large.is_u64() && !large.is_i64() => db::Value::Text(large.to_string()),
                nested @ (Json::Array(_) | Json::Object(_)) => db::Value::Text(nested.to_string()),
                scalar => json::from_value(scalar)?,
            });
        }
        if let Some(database) = &self.database {
            statement = statement.database(database);
        }
        let rows = statement.query()?.rows;
        fields.extend(
            rows.iter()
                .flat_map(db::Row::iter)
                .map(|(column, value)| (format!("row.{column}"), json::json!(value))),
        );
        Ok(rows.is_empty() == (self.when == When::NoRows))
    }
}
