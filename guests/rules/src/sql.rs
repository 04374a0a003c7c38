//! The `sql` condition: a query finds a row, or finds none.

use serde::Deserialize;
use wasmhook_sdk::{Event, Json, Result, db, json};

use crate::template::{Fields, Template};
use crate::values::one_or_more;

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

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum When {
    #[default]
    Rows,
    NoRows,
}

impl Sql {
    pub fn param_values(&self, event: &Event, fields: &Fields) -> Result<Vec<Json>> {
        self.params.iter().map(|param| param.value(event, fields)).collect()
    }

    /// Adds the first row's columns to `fields`.
    pub fn holds(&self, params: &[Json], fields: &mut Fields) -> Result<bool> {
        let mut statement = db::sql(&self.query).max_rows(1);
        for param in params {
            statement = statement.bind(to_sql(param.clone())?);
        }
        if let Some(database) = &self.database {
            statement = statement.database(database);
        }
        let rows = statement.query()?.rows;
        for (column, value) in rows.iter().flat_map(db::Row::iter) {
            fields.insert(format!("row.{column}"), json::json!(value));
        }
        Ok(match self.when {
            When::Rows => !rows.is_empty(),
            When::NoRows => rows.is_empty(),
        })
    }
}

/// What SQL has no type for is bound as its JSON text.
fn to_sql(value: Json) -> Result<db::Value> {
    Ok(match value {
        Json::Bool(flag) => db::Value::Integer(flag.into()),
        large if large.is_u64() && !large.is_i64() => db::Value::Text(large.to_string()),
        nested @ (Json::Array(_) | Json::Object(_)) => db::Value::Text(nested.to_string()),
        scalar => json::from_value(scalar)?,
    })
}

#[cfg(test)]
mod tests {
    use wasmhook_sdk::db::Value;
    use wasmhook_sdk::json::json;

    use super::to_sql;

    #[test]
    fn a_parameter_keeps_its_exact_value() {
        for (parameter, expected) in [
            (json!(null), Value::Null),
            (json!(true), Value::Integer(1)),
            (json!(-7), Value::Integer(-7)),
            (json!(1.5), Value::Real(1.5)),
            (json!("7"), Value::Text("7".into())),
            (json!(u64::MAX), Value::Text("18446744073709551615".into())),
            (json!([1, 2]), Value::Text("[1,2]".into())),
        ] {
            assert_eq!(to_sql(parameter).unwrap(), expected);
        }
    }
}
