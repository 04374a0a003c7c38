//! Walks a parsed query, and rejects each part that is not known to be harmless.

use std::ops::ControlFlow::{self, Break, Continue};

use sqlparser::ast::{
    DataType, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, ObjectName, Query, Select,
    SetExpr, TableFactor, Visit, Visitor,
};

use super::{Dialect, EVERY_TABLE, Rejection};

const MAX_EXPRESSION_DEPTH: usize = 200;
const MAX_DIGITS_IN_TYPE: usize = 4;

type Checked = ControlFlow<Rejection>;

pub fn check(query: &Query, dialect: &Dialect, granted_tables: &[String]) -> Result<(), Rejection> {
    let mut checker = Checker {
        dialect,
        granted_tables,
        with: None,
        expression_depth: 0,
    };
    match query.visit(&mut checker) {
        Continue(()) => Ok(()),
        Break(rejection) => Err(rejection),
    }
}

struct Checker<'a> {
    dialect: &'a Dialect,
    granted_tables: &'a [String],
    /// The WITH clause in force.
    with: Option<WithClause>,
    expression_depth: usize,
}

/// The visitor says only which query it enters or leaves, so queries are told apart by their addresses.
struct WithClause {
    owner: *const Query,
    is_recursive: bool,
    ctes: Vec<Cte>,
    /// How many of `ctes` can be named at this point. A name used before its definition is the real table's.
    visible: usize,
}

/// A table that a WITH clause defines.
struct Cte {
    name: String,
    definition: *const Query,
}

impl WithClause {
    /// If `query` defines one of the tables, that table can be named from here on.
    fn reveal(&mut self, query: &Query) {
        if let Some(index) = self.ctes.iter().position(|cte| std::ptr::eq(cte.definition, query)) {
            self.visible = index + 1;
        }
    }
}

impl Checker<'_> {
    fn is_readable(&self, table: &Ident) -> bool {
        let is_named = |name: &str| self.dialect.is_same_table(name, &table.value);
        let is_cte = self
            .with
            .as_ref()
            .is_some_and(|with| with.ctes[..with.visible].iter().any(|cte| is_named(&cte.name)));
        let is_dummy = table.quote_style.is_none()
            && self
                .dialect
                .dummy_table
                .is_some_and(|dummy| table.value.eq_ignore_ascii_case(dummy));
        let is_granted = self
            .granted_tables
            .iter()
            .any(|granted| granted == EVERY_TABLE || is_named(granted));
        is_cte || is_dummy || is_granted
    }

    fn check_function(&self, call: &Function) -> Checked {
        // A quoted or qualified name can be a stored function's.
        if let Some(name) = bare_name(&call.name)
            && name.quote_style.is_none()
        {
            let name = name.value.to_lowercase();
            if self.dialect.is_pure(&name) || (name == "replace" && cannot_grow(call)) {
                return Continue(());
            }
        }
        Break(Rejection::Function(call.name.to_string()))
    }
}

impl Visitor for Checker<'_> {
    type Break = Rejection;

    fn pre_visit_query(&mut self, query: &Query) -> Checked {
        reject_if(!query.locks.is_empty(), "a locking clause")?;
        let is_plain = query.for_clause.is_none() && query.settings.is_none() && query.pipe_operators.is_empty();
        if !is_plain || !only_selects(&query.body) {
            return Break(Rejection::NotSelect);
        }
        if let Some(with) = &mut self.with
            && with.is_recursive
        {
            with.reveal(query);
        }
        if let Some(with) = &query.with {
            // Servers disagree on what an inner clause can see of an outer one.
            reject_if(self.with.is_some(), "a WITH clause inside the scope of another")?;
            let ctes = with.cte_tables.iter();
            self.with = Some(WithClause {
                owner: query,
                is_recursive: with.recursive || self.dialect.every_cte_is_recursive,
                ctes: ctes
                    .map(|cte| Cte {
                        name: cte.alias.name.value.clone(),
                        definition: &*cte.query,
                    })
                    .collect(),
                visible: 0,
            });
        }
        Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> Checked {
        if let Some(with) = &mut self.with {
            with.reveal(query);
            if std::ptr::eq(with.owner, query) {
                self.with = None;
            }
        }
        Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> Checked {
        reject_if(select.into.is_some(), "INTO")?;
        let is_foreign = !select.lateral_views.is_empty() || !select.connect_by.is_empty();
        reject_if(is_foreign, "a clause of another dialect")
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> Checked {
        let is_known = match factor {
            TableFactor::Table { args, with_hints, .. } => args.is_none() && with_hints.is_empty(),
            TableFactor::Derived { .. } | TableFactor::NestedJoin { .. } => true,
            _ => false,
        };
        reject_if(!is_known, "a table function")
    }

    fn pre_visit_relation(&mut self, relation: &ObjectName) -> Checked {
        match bare_name(relation) {
            Some(table) if self.is_readable(table) => Continue(()),
            Some(table) => Break(Rejection::Table(table.value.clone())),
            None => Break(Rejection::Schema(relation.to_string())),
        }
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> Checked {
        self.expression_depth += 1;
        reject_if(
            self.expression_depth > MAX_EXPRESSION_DEPTH,
            "an expression more than 200 levels deep",
        )?;
        match expr {
            Expr::Function(call) => self.check_function(call),
            Expr::CompoundIdentifier(parts) if parts.len() > 2 => Break(Rejection::Schema(expr.to_string())),
            Expr::Cast { data_type, .. }
            | Expr::Convert {
                data_type: Some(data_type),
                ..
            } => reject_if(is_very_long(data_type), "a cast to a very long type"),
            _ => reject_if(!is_harmless(expr), "an expression that the validator does not know"),
        }
    }

    fn post_visit_expr(&mut self, _: &Expr) -> Checked {
        self.expression_depth -= 1;
        Continue(())
    }
}

fn reject_if(condition: bool, what: &'static str) -> Checked {
    if condition {
        Break(Rejection::Holds(what))
    } else {
        Continue(())
    }
}

/// `None` for a name with a schema.
fn bare_name(name: &ObjectName) -> Option<&Ident> {
    match name.0.as_slice() {
        [only] => only.as_ident(),
        _ => None,
    }
}

fn only_selects(body: &SetExpr) -> bool {
    match body {
        SetExpr::Select(_) | SetExpr::Query(_) | SetExpr::Values(_) => true,
        SetExpr::SetOperation { left, right, .. } => only_selects(right) && only_selects(left),
        _ => false,
    }
}

/// Whether a REPLACE puts in a literal no longer than the literal that it takes out.
fn cannot_grow(call: &Function) -> bool {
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

/// A cast to BINARY(n) pads to any length.
fn is_very_long(data_type: &DataType) -> bool {
    data_type
        .to_string()
        .split(|c: char| !c.is_ascii_digit())
        .any(|number| number.len() > MAX_DIGITS_IN_TYPE)
}

/// The forms that do nothing by themselves. Their parts are visited in turn.
#[rustfmt::skip]
fn is_harmless(expr: &Expr) -> bool {
    use Expr::*;
    matches!(
        expr,
        Identifier(_) | CompoundIdentifier(_) | Value(_) | Prefixed { .. } | TypedString(_) | Interval(_) | Tuple(_)
        | IsFalse(_) | IsNotFalse(_) | IsTrue(_) | IsNotTrue(_) | IsNull(_) | IsNotNull(_) | IsUnknown(_)
        | IsNotUnknown(_) | IsDistinctFrom(..) | IsNotDistinctFrom(..) | In { .. } | Between { .. } | Like { .. }
        | RLike { .. } | BinaryOp { .. } | UnaryOp { .. } | AnyOp { .. } | AllOp { .. } | Convert { .. }
        | Extract { .. } | Ceil { .. } | Floor { .. } | Position { .. } | Substring { .. } | Trim { .. }
        | Collate { .. } | Nested(_) | Case { .. } | Exists { .. } | Subquery(_) | Rollup(_) | MatchAgainst { .. }
        | MemberOf(_) | Wildcard(_)
    )
}
