//! Reads a task's id from the tool input.

use wasmhook_sdk::Json;

/// 2^53. From here on, a float no longer says which integer was meant.
const FIRST_INEXACT_FLOAT: f64 = 9_007_199_254_740_992.0;

#[derive(Debug, PartialEq)]
pub enum TaskId {
    /// Null, empty or zero: the call names no task.
    Missing,
    /// Not a whole number. MySQL would still match `"425abc"` to task 425.
    Invalid,
    Number(i64),
}

impl TaskId {
    pub fn read(id: &Json) -> Self {
        if id.is_null() || id == "" || id.as_f64() == Some(0.0) {
            return Self::Missing;
        }
        whole_number(id).map_or(Self::Invalid, Self::Number)
    }
}

fn whole_number(id: &Json) -> Option<i64> {
    if let Some(text) = id.as_str() {
        return text.parse().ok();
    }
    if let Some(integer) = id.as_i64() {
        return Some(integer);
    }
    let float = id.as_f64()?;
    let is_exact = float.fract() == 0.0 && float.abs() < FIRST_INEXACT_FLOAT;
    is_exact.then_some(float as i64)
}

#[cfg(test)]
mod tests {
    use super::TaskId::{self, Invalid, Missing, Number};

    #[track_caller]
    fn check(json: &str, expected: TaskId) {
        assert_eq!(TaskId::read(&json.parse().unwrap()), expected, "{json}");
    }

    #[test]
    fn whole_numbers() {
        check("425", Number(425));
        check("425.0", Number(425));
        check(r#""425""#, Number(425));
        check("9007199254740993", Number(9_007_199_254_740_993));
    }

    #[test]
    fn no_id() {
        check("null", Missing);
        check(r#""""#, Missing);
        check("0", Missing);
    }

    #[test]
    fn anything_else() {
        check(r#""425abc""#, Invalid);
        check("425.5", Invalid);
        check("9007199254740993.0", Invalid);
        check("true", Invalid);
        check("[425]", Invalid);
    }
}
