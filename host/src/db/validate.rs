//! Allows one SELECT on granted tables, and only in forms that it understands.

use std::ops::ControlFlow::{self, Break, Continue};

use sqlparser::ast::{Expr, Ident, ObjectName, Query, Select, SetExpr, Statement, TableFactor, Visit, Visitor};
use sqlparser::dialect::{Dialect, MySqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;

use super::lexer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Mysql,
    Sqlite,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the statement holds {0}")]
    Holds(&'static str),
    #[error("the statement holds {0:?}, which is not allowed there")]
    Character(char),
    #[error("use ? for each parameter, not %s or a name")]
    Placeholder,
    #[error("only one SELECT is allowed")]
    NotSelect,
    #[error("the statement cannot be parsed: {0}")]
    Syntax(String),
    #[error("the table {0} is not granted")]
    Table(String),
    #[error("{0} names a schema; only the database's own tables can be read, by their bare names")]
    Schema(String),
    #[error("the function {0} is not on the list of pure ones")]
    Function(String),
}

/// Functions with no side effect, whose result is not much larger than their arguments.
const COMMON_FUNCTIONS: &str = "abs avg ceil ceiling coalesce concat concat_ws count cume_dist current_date current_time \
    current_timestamp date dense_rank exp first_value floor group_concat hex if ifnull instr json_array json_extract \
    json_object json_type json_valid lag last_value lead length ln log log10 log2 lower ltrim max min mod nth_value ntile \
    nullif octet_length percent_rank pi pow power rank round row_number rtrim sign sqrt substr substring sum time \
    timediff trim unhex upper";
const MYSQL_FUNCTIONS: &str = "adddate addtime ascii bit_and bit_count bit_length bit_or bit_xor char_length \
    character_length conv convert_tz crc32 curdate curtime date_add date_format date_sub datediff day dayname dayofmonth \
    dayofweek dayofyear elt field find_in_set from_days from_unixtime greatest hour inet_aton inet_ntoa isnull \
    json_arrayagg json_contains json_contains_path json_keys json_length json_objectagg json_unquote json_value last_day \
    lcase least left localtime localtimestamp locate makedate maketime md5 microsecond mid minute month monthname now \
    quarter regexp_instr regexp_substr reverse right sec_to_time second sha1 sha2 std stddev stddev_pop stddev_samp \
    str_to_date strcmp subdate substring_index subtime time_format time_to_sec timestamp timestampadd timestampdiff \
    to_days truncate ucase unix_timestamp utc_date utc_time utc_timestamp var_pop var_samp variance week weekday \
    weekofyear year yearweek";
const SQLITE_FUNCTIONS: &str = "datetime glob iif json json_array_length json_group_array json_group_object julianday \
    like strftime string_agg total typeof unicode unixepoch";

/// `granted` holds table names, or `*`.
pub fn check_select(sql: &str, flavor: Flavor, granted: &[String]) -> Result<(), Refusal> {
    let opening = sql
        .trim_start_matches(|c: char| c == '(' || c.is_ascii_whitespace())
        .split(|c: char| !c.is_alphabetic())
        .next();
    let checked = lexer::check(sql);
    if opening.is_some_and(|word| !["", "select", "with"].contains(&word.to_lowercase().as_str())) {
        return Err(Refusal::NotSelect);
    }
    checked?;
    let dialect: &dyn Dialect = if flavor == Flavor::Mysql {
        &MySqlDialect {}
    } else {
        &SQLiteDialect {}
    };
    let statements = Parser::parse_sql(dialect, sql).map_err(|error| Refusal::Syntax(error.to_string()))?;
    let [Statement::Query(query)] = statements.as_slice() else {
        return Err(Refusal::NotSelect);
    };
    match query.visit(&mut Checker {
        flavor,
        granted,
        with: None,
        depth: 0,
    }) {
        Continue(()) => Ok(()),
        Break(refusal) => Err(refusal),
    }
}

struct Checker<'a> {
    flavor: Flavor,
    granted: &'a [String],
    with: Option<With>,
    depth: usize,
}

/// The WITH clause in force. Queries are told apart by address.
struct With {
    owner: *const Query,
    recursive: bool,
    tables: Vec<(String, *const Query)>,
    /// How many of `tables` can be named here. A name used before its definition is the real table's.
    visible: usize,
}

type Checked = ControlFlow<Refusal>;

fn require(condition: bool, what: &'static str) -> Checked {
    if condition {
        Continue(())
    } else {
        Break(Refusal::Holds(what))
    }
}

fn bare(name: &ObjectName) -> Option<&Ident> {
    if let [part] = name.0.as_slice() {
        part.as_ident()
    } else {
        None
    }
}

fn only_selects(body: &SetExpr) -> bool {
    match body {
        SetExpr::Select(_) | SetExpr::Query(_) | SetExpr::Values(_) => true,
        SetExpr::SetOperation { left, right, .. } => only_selects(right) && only_selects(left),
        _ => false,
    }
}

impl Checker<'_> {
    fn reach(&mut self, query: &Query, entering: bool) {
        if let Some(with) = &mut self.with
            && (with.recursive || self.flavor == Flavor::Sqlite || !entering)
            && let Some(index) = with.tables.iter().position(|table| std::ptr::eq(table.1, query))
        {
            with.visible = index + 1;
        }
    }

    fn function(&self, call: &sqlparser::ast::Function) -> Checked {
        let own = if self.flavor == Flavor::Mysql {
            MYSQL_FUNCTIONS
        } else {
            SQLITE_FUNCTIONS
        };
        let name = bare(&call.name)
            .filter(|name| name.quote_style.is_none())
            .map(|name| name.value.to_lowercase());
        let mut pure = COMMON_FUNCTIONS.split_whitespace().chain(own.split_whitespace());
        if name.is_some_and(|name| pure.any(|known| known == name) || name == "replace" && cannot_grow(call)) {
            return Continue(());
        }
        Break(Refusal::Function(call.name.to_string()))
    }
}

/// Whether a REPLACE puts in a literal no longer than the literal that it takes out.
fn cannot_grow(call: &sqlparser::ast::Function) -> bool {
    use sqlparser::ast::{FunctionArg, FunctionArgExpr, FunctionArguments};
    let length = |argument: &FunctionArg| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Value(value))) => {
            value.clone().into_string().map(|text| text.len())
        }
        _ => None,
    };
    let FunctionArguments::List(list) = &call.args else {
        return false;
    };
    matches!(list.args.as_slice(), [_, from, to] if length(from).zip(length(to)).is_some_and(|(from, to)| to <= from))
}

impl Visitor for Checker<'_> {
    type Break = Refusal;

    fn pre_visit_query(&mut self, query: &Query) -> Checked {
        require(query.locks.is_empty(), "a locking clause")?;
        let plain = query.for_clause.is_none() && query.settings.is_none() && query.pipe_operators.is_empty();
        if !plain || !only_selects(&query.body) {
            return Break(Refusal::NotSelect);
        }
        self.reach(query, true);
        if let Some(with) = &query.with {
            // Servers disagree on what an inner clause can see of an outer one.
            require(self.with.is_none(), "a WITH clause inside the scope of another")?;
            let tables = with
                .cte_tables
                .iter()
                .map(|cte| (cte.alias.name.value.clone(), &raw const *cte.query))
                .collect();
            self.with = Some(With {
                owner: query,
                recursive: with.recursive,
                tables,
                visible: 0,
            });
        }
        Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> Checked {
        self.reach(query, false);
        self.with.take_if(|with| std::ptr::eq(with.owner, query));
        Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> Checked {
        require(select.into.is_none(), "INTO")?;
        require(
            select.lateral_views.is_empty() && select.connect_by.is_empty(),
            "a clause of another dialect",
        )
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> Checked {
        let known = match factor {
            TableFactor::Table { args, with_hints, .. } => args.is_none() && with_hints.is_empty(),
            TableFactor::Derived { .. } | TableFactor::NestedJoin { .. } => true,
            _ => false,
        };
        require(known, "a table function")
    }

    fn pre_visit_relation(&mut self, relation: &ObjectName) -> Checked {
        let Some(name) = bare(relation) else {
            return Break(Refusal::Schema(relation.to_string()));
        };
        let same = |known: &str| {
            known == name.value || self.flavor == Flavor::Sqlite && known.eq_ignore_ascii_case(&name.value)
        };
        let defined = self
            .with
            .iter()
            .flat_map(|with| &with.tables[..with.visible])
            .any(|table| same(&table.0));
        let dual =
            self.flavor == Flavor::Mysql && name.quote_style.is_none() && name.value.eq_ignore_ascii_case("dual");
        if defined || dual || self.granted.iter().any(|table| table == "*" || same(table)) {
            return Continue(());
        }
        Break(Refusal::Table(name.value.clone()))
    }

    #[rustfmt::skip]
    fn pre_visit_expr(&mut self, expr: &Expr) -> Checked {
        use Expr::*;
        self.depth += 1;
        require(self.depth <= 200, "an expression more than 200 levels deep")?;
        match expr {
            Function(call) => self.function(call),
            CompoundIdentifier(parts) if parts.len() > 2 => Break(Refusal::Schema(expr.to_string())),
            // A cast to BINARY(n) pads to any length.
            Cast { data_type, .. } | Convert { data_type: Some(data_type), .. } => {
                let digits = data_type.to_string().split(|c: char| !c.is_ascii_digit()).map(str::len).max();
                require(digits <= Some(4), "a cast to a very long type")
            }
            Identifier(_) | CompoundIdentifier(_) | Value(_) | Prefixed { .. } | TypedString(_) | Interval(_) | Tuple(_)
            | IsFalse(_) | IsNotFalse(_) | IsTrue(_) | IsNotTrue(_) | IsNull(_) | IsNotNull(_) | IsUnknown(_)
            | IsNotUnknown(_) | IsDistinctFrom(..) | IsNotDistinctFrom(..) | In { .. } | Between { .. } | Like { .. }
            | RLike { .. } | BinaryOp { .. } | UnaryOp { .. } | AnyOp { .. } | AllOp { .. } | Convert { .. }
            | Extract { .. } | Ceil { .. } | Floor { .. } | Position { .. } | Substring { .. } | Trim { .. }
            | Collate { .. } | Nested(_) | Case { .. } | Exists { .. } | Subquery(_) | Rollup(_) | MatchAgainst { .. }
            | MemberOf(_) | Wildcard(_) => Continue(()),
            _ => Break(Refusal::Holds("an expression that the validator does not know")),
        }
    }

    fn post_visit_expr(&mut self, _: &Expr) -> Checked {
        self.depth -= 1;
        Continue(())
    }
}
