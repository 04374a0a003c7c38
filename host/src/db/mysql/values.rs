//! Our values and the driver's.

use mysql_async::consts::{ColumnFlags, ColumnType};
use mysql_async::{Column, Params, Row, Value as MysqlValue};

use crate::db::Value;

const BINARY_CHARSET: u16 = 63;

pub fn to_server(params: &[Value]) -> Params {
    let convert = |value: &Value| match value {
        Value::Null => MysqlValue::NULL,
        Value::Integer(integer) => integer.into(),
        Value::Real(real) => real.into(),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => bytes.into(),
    };
    params.iter().map(convert).collect::<Vec<_>>().into()
}

pub fn from_server(row: Row, columns: &[Column]) -> Vec<Value> {
    // `Row::unwrap` gives the row's values.
    row.unwrap()
        .into_iter()
        .zip(columns)
        .map(|(value, column)| cell(value, column))
        .collect()
}

/// What fits neither `i64` nor `f64` exactly becomes text.
fn cell(value: MysqlValue, column: &Column) -> Value {
    match value {
        MysqlValue::NULL => Value::Null,
        MysqlValue::Int(integer) => Value::Integer(integer),
        MysqlValue::UInt(unsigned) => from_unsigned(unsigned),
        // By way of text, or 0.1 would come out as 0.10000000149.
        MysqlValue::Float(single) => Value::Real(single.to_string().parse().unwrap_or(single.into())),
        MysqlValue::Double(double) => Value::Real(double),
        MysqlValue::Bytes(bits) if column.column_type() == ColumnType::MYSQL_TYPE_BIT => {
            from_unsigned(bits_as_number(&bits, column))
        }
        MysqlValue::Bytes(bytes) if is_binary(column) => Value::Blob(bytes),
        MysqlValue::Bytes(bytes) => Value::Text(String::from_utf8_lossy(&bytes).into()),
        MysqlValue::Date(year, month, day, hour, minute, second, micros) => {
            let date = format!("{year:04}-{month:02}-{day:02}");
            if column.column_type() == ColumnType::MYSQL_TYPE_DATE {
                return Value::Text(date);
            }
            Value::Text(format!("{date} {}", time_text(hour.into(), minute, second, micros)))
        }
        MysqlValue::Time(is_negative, days, hours, minutes, seconds, micros) => {
            let sign = if is_negative { "-" } else { "" };
            let hours = u64::from(days) * 24 + u64::from(hours);
            Value::Text(format!("{sign}{}", time_text(hours, minutes, seconds, micros)))
        }
    }
}

/// A BIT column comes as raw bits, but some expressions on one, such as `COALESCE`, come as decimal digits. MariaDB flags
/// those as binary. On MySQL they show only by not fitting the column.
fn bits_as_number(bytes: &[u8], column: &Column) -> u64 {
    let raw = bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte));
    let width = column.column_length();
    let fits = bytes.len() == width.div_ceil(8) as usize && u64::BITS - raw.leading_zeros() <= width;
    let may_be_digits = !fits || column.flags().contains(ColumnFlags::BINARY_FLAG);
    match String::from_utf8_lossy(bytes).parse() {
        Ok(number) if may_be_digits => number,
        _ => raw,
    }
}

fn from_unsigned(unsigned: u64) -> Value {
    match unsigned.try_into() {
        Ok(integer) => Value::Integer(integer),
        Err(_) => Value::Text(unsigned.to_string()),
    }
}

/// Decimals and JSON come with the binary character set too, but are text.
fn is_binary(column: &Column) -> bool {
    let is_text = matches!(
        column.column_type(),
        ColumnType::MYSQL_TYPE_NEWDECIMAL | ColumnType::MYSQL_TYPE_JSON
    );
    column.character_set() == BINARY_CHARSET && !is_text
}

fn time_text(hours: u64, minutes: u8, seconds: u8, micros: u32) -> String {
    let whole = format!("{hours:02}:{minutes:02}:{seconds:02}");
    if micros == 0 {
        whole
    } else {
        format!("{whole}.{micros:06}")
    }
}
