//! Questions about one node of a parsed query, whatever stands around it.

use sqlparser::ast::{
    DataType, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments, SetExpr,
};

const MAX_DIGITS_IN_TYPE: usize = 4;

pub fn only_selects(body: &SetExpr) -> bool {
    match body {
        SetExpr::Select(_) | SetExpr::Query(_) | SetExpr::Values(_) => true,
        SetExpr::SetOperation { left, right, .. } => only_selects(right) && only_selects(left),
        _ => false,
    }
}

/// Whether a REPLACE puts in a literal no longer than the literal that it takes out.
pub fn cannot_grow(call: &Function) -> bool {
    let FunctionArguments::List(list) = &call.args else {
        return false;
    };
    let [_, from, to] = list.args.as_slice() else {
        return false;
    };
    match (literal_length(from), literal_length(to)) {
        (Some(from), Some(to)) => to <= from,
        _ => false,
    }
}

fn literal_length(argument: &FunctionArg) -> Option<usize> {
    let FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Value(value))) = argument else {
        return None;
    };
    Some(value.clone().into_string()?.len())
}

/// The type in `json_object(… RETURNING type)`, which is a cast.
pub fn returned_type(call: &Function) -> Option<&DataType> {
    let FunctionArguments::List(list) = &call.args else {
        return None;
    };
    list.clauses.iter().find_map(|clause| match clause {
        FunctionArgumentClause::JsonReturningClause(returning) => Some(&returning.data_type),
        _ => None,
    })
}

/// A cast to BINARY(n) pads to any length.
pub fn is_very_long(data_type: &DataType) -> bool {
    data_type
        .to_string()
        .split(|c: char| !c.is_ascii_digit())
        .any(|number| number.len() > MAX_DIGITS_IN_TYPE)
}

/// The forms that do nothing by themselves. Their parts are visited in turn.
#[rustfmt::skip]
pub fn is_harmless(expr: &Expr) -> bool {
    use Expr::*;
    matches!(
        expr,
        Identifier(_) | Value(_) | Interval(_) | Tuple(_)
        | IsFalse(_) | IsNotFalse(_) | IsTrue(_) | IsNotTrue(_) | IsNull(_) | IsNotNull(_) | IsUnknown(_)
        | IsNotUnknown(_) | IsDistinctFrom(..) | IsNotDistinctFrom(..) | In { .. } | Between { .. } | Like { .. }
        | RLike { .. } | BinaryOp { .. } | UnaryOp { .. } | AnyOp { .. } | AllOp { .. } | Convert { .. }
        | Extract { .. } | Ceil { .. } | Floor { .. } | Position { .. } | Substring { .. } | Trim { .. }
        | Collate { .. } | Nested(_) | Case { .. } | Exists { .. } | Subquery(_) | Rollup(_) | MatchAgainst { .. }
        | MemberOf(_) | Wildcard(_)
    )
}
