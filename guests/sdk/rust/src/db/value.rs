//! SQL values, and their conversions to and from Rust's types.

use crate::host::db;

/// A parameter or a result. Decimals, dates and integers beyond `i64` travel as exact text.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// SQL NULL.
    Null,
    /// A whole number.
    Integer(i64),
    /// A floating-point number.
    Real(f64),
    /// Text.
    Text(String),
    /// Bytes.
    Blob(Vec<u8>),
}

impl Value {
    pub(super) fn into_host(self) -> db::Value {
        match self {
            Self::Null => db::Value::Null,
            Self::Integer(number) => db::Value::Integer(number),
            Self::Real(number) => db::Value::Real(number),
            Self::Text(text) => db::Value::Text(text),
            Self::Blob(bytes) => db::Value::Blob(bytes),
        }
    }

    pub(super) fn from_host(value: db::Value) -> Self {
        match value {
            db::Value::Null => Self::Null,
            db::Value::Integer(number) => Self::Integer(number),
            db::Value::Real(number) => Self::Real(number),
            db::Value::Text(text) => Self::Text(text),
            db::Value::Blob(bytes) => Self::Blob(bytes),
        }
    }
}

/// A type that can be a parameter.
pub trait ToValue {
    /// Fails for an integer that does not fit `i64`.
    fn to_value(self) -> Option<Value>;
}

/// A type that a result can be read as.
pub trait FromValue: Sized {
    /// Fails for a value of another kind, or an integer that does not fit.
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! convert_integers {
    ($($integer:ty),+) => {$(
        impl ToValue for $integer {
            fn to_value(self) -> Option<Value> {
                i64::try_from(self).ok().map(Value::Integer)
            }
        }

        impl FromValue for $integer {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::Integer(number) => Self::try_from(*number).ok(),
                    // MySQL's SUM is a decimal, which travels as text.
                    Value::Text(text) => text.parse().ok(),
                    _ => None,
                }
            }
        }
    )+};
}

convert_integers!(i32, i64, u32, u64, usize);

impl ToValue for f64 {
    fn to_value(self) -> Option<Value> {
        Some(Value::Real(self))
    }
}

impl FromValue for f64 {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Real(number) => Some(*number),
            Value::Integer(number) => Some(*number as f64),
            Value::Text(text) => text.parse().ok(),
            _ => None,
        }
    }
}

impl ToValue for bool {
    fn to_value(self) -> Option<Value> {
        Some(Value::Integer(self.into()))
    }
}

impl FromValue for bool {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Integer(number) => Some(*number != 0),
            _ => None,
        }
    }
}

impl ToValue for Value {
    fn to_value(self) -> Option<Value> {
        Some(self)
    }
}

impl FromValue for Value {
    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }
}

impl ToValue for Vec<u8> {
    fn to_value(self) -> Option<Value> {
        Some(Value::Blob(self))
    }
}

impl FromValue for Vec<u8> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Blob(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }
}

impl ToValue for String {
    fn to_value(self) -> Option<Value> {
        Some(Value::Text(self))
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Text(text) => Some(text.clone()),
            _ => None,
        }
    }
}

impl ToValue for &str {
    fn to_value(self) -> Option<Value> {
        Some(Value::Text(self.into()))
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(self) -> Option<Value> {
        self.map_or(Some(Value::Null), T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    #[track_caller]
    fn check<T: FromValue + PartialEq + Debug>(value: Value, expected: Option<T>) {
        assert_eq!(T::from_value(&value), expected, "{value:?}");
    }

    #[test]
    fn a_number_is_read_only_if_it_fits() {
        check(Value::Integer(7), Some(7_u32));
        check(Value::Integer(-7), None::<u32>);
        check(Value::Text(u64::MAX.to_string()), Some(u64::MAX));
        check(Value::Text("1.5".into()), None::<i64>);
        check(Value::Text("1.5".into()), Some(1.5));
        check(Value::Real(1.5), None::<i64>);
        check(Value::Integer(2), Some(2.0));
        check(Value::Integer(2), Some(true));
    }

    #[test]
    fn other_kinds_are_not_converted() {
        check(Value::Text("a".into()), Some(String::from("a")));
        check(Value::Integer(7), None::<String>);
        check(Value::Blob(vec![7]), Some(vec![7_u8]));
        check(Value::Null, None::<i64>);
        check(Value::Null, Some(None::<i64>));
    }

    #[test]
    fn parameters() {
        assert_eq!(true.to_value(), Some(Value::Integer(1)));
        assert_eq!(Some("a").to_value(), Some(Value::Text("a".into())));
        assert_eq!(None::<i64>.to_value(), Some(Value::Null));
        assert_eq!(u64::MAX.to_value(), None);
    }
}
