//! The part of validation that needs the server: what the names in a statement stand for there.

use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error};

use super::dialect::PLAIN_TYPES;
use crate::db::validate::dialect::is_listed;
use crate::db::validate::{Names, Rejection};

/// It gives three things:
/// - the first schema in `search_path`;
/// - a stored function among `$1` that takes a row, or a domain over one, since to the server `t.f` may mean `f(t)`;
/// - the types among `$2` that are enums or an extension's. A domain can run any function in its check, a table's type
///   shows its columns, and `regclass` and its kind read the catalog.
const QUESTIONS: &str = "
    SELECT pg_catalog.current_schema(),
      (SELECT proname FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_type t ON t.oid IN (proargtypes[0], provariadic)
        WHERE proname = ANY ($1::pg_catalog.name[]) AND typcategory IN ('C', 'P')
          AND pronamespace <> 'pg_catalog'::pg_catalog.regnamespace AND pg_catalog.pg_function_is_visible(p.oid)
        UNION ALL SELECT typname FROM pg_catalog.pg_type
        WHERE typname = ANY ($1::pg_catalog.name[]) AND typtype = 'd' AND typcategory = 'C'
        LIMIT 1),
      ARRAY(SELECT typname FROM pg_catalog.pg_type
        WHERE typname = ANY ($2::pg_catalog.name[]) AND typtype IN ('e', 'b') AND typcategory <> 'A'
          AND typnamespace <> 'pg_catalog'::pg_catalog.regnamespace AND pg_catalog.pg_type_is_visible(oid))";

pub struct Questions<'a> {
    schemas: Vec<&'a String>,
    columns: Vec<&'a String>,
    types: Vec<&'a String>,
}

impl<'a> Questions<'a> {
    /// `None` if there is nothing to ask, which saves a round trip.
    pub fn about(names: &'a Names) -> Option<Self> {
        let unknown_types = names.types.iter().filter(|name| !is_listed(name, PLAIN_TYPES));
        let questions = Self {
            schemas: names.schemas.iter().collect(),
            columns: names.qualified_columns.iter().collect(),
            types: unknown_types.chain(&names.qualified_types).collect(),
        };
        let is_empty = questions.schemas.is_empty() && questions.columns.is_empty() && questions.types.is_empty();
        (!is_empty).then_some(questions)
    }

    /// Gives the reason why the statement must not run, if there is one.
    pub async fn ask(&self, client: &Client) -> Result<Option<Rejection>, Error> {
        let params = [
            (&self.columns as _, Type::TEXT_ARRAY),
            (&self.types as _, Type::TEXT_ARRAY),
        ];
        let answers = client.query_typed_one(QUESTIONS, &params).await?;
        let own_schema: Option<String> = answers.try_get(0)?;
        let stored_function: Option<String> = answers.try_get(1)?;
        let harmless_types: Vec<String> = answers.try_get(2)?;
        for &schema in &self.schemas {
            if own_schema.as_ref() != Some(schema) {
                return Ok(Some(Rejection::Schema(schema.clone())));
            }
        }
        for &name in &self.types {
            if !harmless_types.contains(name) {
                return Ok(Some(Rejection::Type(name.clone())));
            }
        }
        Ok(stored_function.map(Rejection::FunctionAsColumn))
    }
}
