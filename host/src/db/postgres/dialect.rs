//! PostgreSQL's SQL.

use sqlparser::ast::{AccessExpr, Expr};
use sqlparser::dialect::PostgreSqlDialect;

use super::text;
use crate::db::validate::Dialect;
use crate::db::validate::dialect::{COMMON_FUNCTIONS, COMMON_RESERVED_WORDS, NameCase};

pub static DIALECT: Dialect = Dialect {
    text_for_parser: text::for_parser,
    parser: &PostgreSqlDialect {},
    pure_functions: &[COMMON_FUNCTIONS, PURE_FUNCTIONS],
    is_own_harmless_form,
    name_case: NameCase::LowerUnlessQuoted,
    reserved_words: &[COMMON_RESERVED_WORDS, "any ilike like similar some variadic"],
    not_table_names: NOT_TABLE_NAMES,
    system_table_prefix: Some("pg_"),
    every_cte_is_recursive: false,
    dummy_table: None,
    identifier_quote: '"',
};

/// Each is built in, since any other name would be a stored function's. Some that look pure are not: `ts_stat`,
/// `ts_rewrite` and `query_to_xml` run SQL, and `format` pads to any length.
const PURE_FUNCTIONS: &str = "age array array_agg array_append array_cat array_dims array_length array_lower \
    array_ndims array_position array_positions array_prepend array_remove array_to_json array_to_string array_upper \
    ascii bit_and bit_length bit_or bool_and bool_or btrim cardinality cbrt char_length character_length chr \
    clock_timestamp corr date_bin date_part date_trunc daterange decode div encode every family gcd greatest grouping \
    host initcap int4range int8range isempty isfinite json_agg json_array_elements json_array_elements_text \
    json_array_length json_build_array json_build_object json_each json_each_text json_extract_path \
    json_extract_path_text json_object_agg json_object_keys json_strip_nulls json_typeof jsonb_agg \
    jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object \
    jsonb_contained jsonb_contains jsonb_each jsonb_each_text jsonb_exists jsonb_exists_all jsonb_exists_any \
    jsonb_extract_path jsonb_extract_path_text jsonb_object jsonb_object_agg jsonb_object_keys jsonb_path_exists \
    jsonb_path_match jsonb_path_query jsonb_path_query_array jsonb_path_query_first jsonb_set jsonb_strip_nulls \
    jsonb_typeof justify_days justify_hours justify_interval least left localtime localtimestamp lower_inc lower_inf \
    make_date make_interval make_time make_timestamp make_timestamptz masklen md5 mode network now num_nonnulls \
    num_nulls numrange percentile_cont percentile_disc phraseto_tsquery plainto_tsquery regexp_count regexp_instr \
    regexp_like regexp_match regexp_matches regexp_split_to_array regexp_substr reverse right row row_to_json scale \
    sha256 sha512 split_part starts_with statement_timestamp stddev stddev_pop stddev_samp string_agg string_to_array \
    strpos timezone to_char to_date to_hex to_json to_jsonb to_number to_timestamp to_tsquery to_tsvector \
    transaction_timestamp translate trim_scale trunc ts_rank tsrange tstzrange unnest upper_inc upper_inf var_pop \
    var_samp variance websearch_to_tsquery width_bucket";

/// The first word of each built-in type whose values are read without a look into the catalog.
pub const PLAIN_TYPES: &str = "bigint bit bool boolean bpchar bytea char character cidr date daterange dec decimal \
    double float float4 float8 inet int int2 int4 int4range int8 int8range integer interval json jsonb jsonpath \
    macaddr money name numeric numrange real smallint text time timestamp timestamptz timetz tsquery tsrange tstzrange \
    tsvector uuid varbit varchar";

/// After FROM, these call a function or start another form.
const NOT_TABLE_NAMES: &str = "current_catalog current_date current_role current_schema current_time \
    current_timestamp current_user lateral localtime localtimestamp only select session_user system_user user values \
    with";

fn is_own_harmless_form(expr: &Expr) -> bool {
    match expr {
        Expr::CompoundFieldAccess { root, access_chain } => is_subscript(root, access_chain),
        Expr::ILike { .. }
        | Expr::SimilarTo { .. }
        | Expr::AtTimeZone { .. }
        | Expr::Overlay { .. }
        | Expr::Array(_)
        | Expr::Cube(_)
        | Expr::GroupingSets(_)
        | Expr::IsJson { .. } => true,
        _ => false,
    }
}

/// A dot after a value can call any function on it, as in `('/etc/passwd'::text).pg_read_file`. So only subscripts may
/// follow, as in `tags[1]`, and in `t.tags[1]`, where the dot follows a table.
fn is_subscript(root: &Expr, chain: &[AccessExpr]) -> bool {
    let subscripts = match (root, chain) {
        (Expr::Identifier(_), [AccessExpr::Dot(Expr::Identifier(_)), rest @ ..]) => rest,
        _ => chain,
    };
    subscripts
        .iter()
        .all(|access| matches!(access, AccessExpr::Subscript(_)))
}

#[cfg(test)]
mod tests {
    use super::DIALECT;
    use crate::db::validate::Rejection::{Character, Function, Holds, NotSelect, Placeholder, Table};
    use crate::db::validate::check_select;

    const UNKNOWN: &str = "an expression that the validator does not know";

    #[test]
    #[rustfmt::skip]
    fn what_differs_from_other_dialects() {
        for (sql, expected) in [
            (r#"SELECT a::int, t.b[1], c->>'k', d ILIKE $x$it's $$; -- $x$ FROM T, "Mixed""#, Ok(())),
            ("SELECT * FROM Mixed", Err(Table("mixed".into()))),
            (r#"SELECT * FROM "T""#, Err(Table("T".into()))),
            (r#"WITH "Secret" AS (SELECT 1) SELECT * FROM Secret"#, Err(Table("secret".into()))),
            (r#"WITH "only" AS (SELECT 1) SELECT * FROM only secret"#, Err(Table("secret".into()))),
            (r#"WITH "user" AS (SELECT 1) SELECT u.f FROM user u"#, Err(Holds("a keyword in the place of a table"))),
            ("WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", Err(NotSelect)),
            ("SELECT * FROM t FOR SHARE", Err(Holds("a locking clause"))),
            ("SELECT * FROM t TABLESAMPLE abs(1)", Err(Holds("a table function"))),
            ("SELECT nextval('s')", Err(Function("nextval".into()))),
            ("SELECT ifnull(a, 1) FROM t", Err(Function("ifnull".into()))),
            ("SELECT ('x'::text).pg_read_file", Err(Holds(UNKNOWN))),
            ("SELECT a[1].pg_read_file FROM t", Err(Holds(UNKNOWN))),
            ("SELECT 1 OPERATOR(other.+) 2", Err(Function("OPERATOR".into()))),
            ("SELECT 1 === 2", Err(Holds("an operator that is not built in"))),
            (r#"SELECT U&"\0061" FROM t"#, Err(Holds("a Unicode escape; use ?"))),
            ("SELECT a$b FROM t", Err(Character('$'))),
            ("SELECT $1", Err(Placeholder)),
        ] {
            assert_eq!(check_select(sql, &DIALECT, &["t".into(), "Mixed".into()]).map(drop), expected, "{sql}");
        }
    }

    #[test]
    fn a_grant_on_every_table_leaves_out_the_catalog() {
        let check = |granted: &str| check_select("SELECT * FROM pg_authid", &DIALECT, &[granted.into()]).map(drop);
        assert_eq!(
            (check("*"), check("pg_authid")),
            (Err(Table("pg_authid".into())), Ok(()))
        );
    }

    #[test]
    fn a_column_with_a_subscript_is_put_to_the_server_too() {
        let names = check_select("SELECT t.a[1], b[2] FROM t", &DIALECT, &["t".into()]).unwrap();
        assert_eq!(Vec::from_iter(names.qualified_columns), ["a"]);
    }
}
