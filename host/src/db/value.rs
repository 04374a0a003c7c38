//! A parameter or a cell.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    Blob(Vec<u8>),
}

impl Value {
    /// From the command line: a JSON scalar as itself, and anything else as its text.
    pub fn from_argument(text: &str) -> Self {
        // Only if nothing is lost: `007` and an integer beyond 64 bits stay text.
        if let Ok(integer) = text.parse::<i64>()
            && integer.to_string() == text
        {
            return Self::Integer(integer);
        }
        match serde_json::from_str(text) {
            Ok(Json::Null) => Self::Null,
            Ok(Json::Bool(flag)) => Self::Integer(flag.into()),
            Ok(Json::String(text)) => Self::Text(text),
            Ok(Json::Number(number)) if text.contains(['.', 'e', 'E']) => {
                number.as_f64().map_or(Self::Null, Self::Real)
            }
            _ => Self::Text(text.into()),
        }
    }

    /// For people and their scripts. Bytes are written in hexadecimal.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Integer(integer) => (*integer).into(),
            Self::Real(real) => (*real).into(),
            Self::Text(text) => text.as_str().into(),
            Self::Blob(bytes) => format!("0x{}", hex::encode(bytes)).into(),
        }
    }
}
