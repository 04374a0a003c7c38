//! Our values and the server's, which travel as text in both directions.

use std::error::Error as StdError;

use bytes::BytesMut;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{Format, IsNull, Oid, ToSql, Type, to_sql_checked};
use tokio_postgres::{Error, SimpleQueryRow};

use super::text::Place;
use crate::db::Value;

/// Which parameters are sent with a type. The server gives each of the others the type that its place calls for.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    /// Numbers are, as if the values stood in the statement. So text fits a column of any type.
    AsLiterals,
    /// Numbers are not, so that one fits a column of text, and 0 or 1 a boolean one, as in MySQL and SQLite.
    Open,
}

impl Typing {
    fn type_of(self, value: &Value, place: Place) -> Type {
        let is_left_open = match value {
            Value::Null | Value::Text(_) => true,
            Value::Integer(_) | Value::Real(_) => self == Self::Open,
            Value::Blob(_) => false,
        };
        match value {
            _ if is_left_open && place == Place::GivesType => Type::UNKNOWN,
            Value::Null | Value::Text(_) => Type::TEXT,
            Value::Integer(integer) if i32::try_from(*integer).is_ok() => Type::INT4,
            Value::Integer(_) => Type::INT8,
            Value::Real(_) => Type::FLOAT8,
            Value::Blob(_) => Type::BYTEA,
        }
    }
}

/// Whether [`Typing::Open`] may mend what the server has said.
pub fn may_object_to_a_number(error: &Error, params: &[Value]) -> bool {
    let mismatches = [
        SqlState::UNDEFINED_FUNCTION,
        SqlState::DATATYPE_MISMATCH,
        SqlState::CANNOT_COERCE,
    ];
    let has_number = params
        .iter()
        .any(|param| matches!(param, Value::Integer(_) | Value::Real(_)));
    has_number && error.code().is_some_and(|code| mismatches.contains(code))
}

/// A value as text, or NULL.
#[derive(Debug)]
pub struct Parameter(Option<String>);

impl ToSql for Parameter {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn StdError + Sync + Send>> {
        let Some(text) = &self.0 else { return Ok(IsNull::Yes) };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

pub fn to_server(params: &[Value], places: &[Place], typing: Typing) -> Vec<(Parameter, Type)> {
    let as_text = |value: &Value| match value {
        Value::Null => None,
        Value::Integer(integer) => Some(integer.to_string()),
        Value::Real(real) => Some(real.to_string()),
        Value::Text(text) => Some(text.clone()),
        Value::Blob(bytes) => Some(format!("\\x{}", hex::encode(bytes))),
    };
    let mut typed = Vec::new();
    for (value, place) in params.iter().zip(places) {
        typed.push((Parameter(as_text(value)), typing.type_of(value, *place)));
    }
    typed
}

pub fn from_server(row: &SimpleQueryRow, types: &[Oid]) -> Result<Vec<Value>, Error> {
    let mut values = Vec::new();
    for (index, its_type) in types.iter().enumerate() {
        values.push(match row.try_get(index)? {
            Some(text) => unless_text(text, *its_type).unwrap_or_else(|| Value::Text(text.into())),
            None => Value::Null,
        });
    }
    Ok(values)
}

/// `None` for a value that stays in the server's exact text.
fn unless_text(text: &str, its_type: Oid) -> Option<Value> {
    match Type::from_oid(its_type)? {
        Type::BOOL => Some(Value::Integer((text == "t").into())),
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => text.parse().ok().map(Value::Integer),
        // JSON, and so a recording, has no infinity and no NaN.
        Type::FLOAT4 | Type::FLOAT8 => text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real),
        Type::BYTEA => hex::decode(text.strip_prefix("\\x")?).ok().map(Value::Blob),
        _ => None,
    }
}
