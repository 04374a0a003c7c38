//! SQLite's SQL.

use sqlparser::dialect::SQLiteDialect;

use crate::db::validate::{Dialect, lexer};

pub static DIALECT: Dialect = Dialect {
    check_tokens: lexer::check,
    parser: &SQLiteDialect {},
    pure_functions: "datetime glob iif json json_array_length json_group_array json_group_object julianday like \
        strftime string_agg total typeof unicode unixepoch",
    table_names_ignore_case: true,
    every_cte_is_recursive: true,
    dummy_table: None,
    identifier_quote: '`',
};

#[cfg(test)]
mod tests {
    use super::DIALECT;
    use crate::db::validate::Rejection::{Function, Table};
    use crate::db::validate::check_select;

    #[test]
    fn what_differs_from_other_dialects() {
        for (sql, expected) in [
            ("SELECT julianday(a) FROM T", Ok(())),
            ("WITH n AS (SELECT 1 UNION SELECT * FROM n) SELECT * FROM n", Ok(())),
            ("SELECT 1 FROM dual", Err(Table("dual".into()))),
            ("SELECT NOW()", Err(Function("NOW".into()))),
        ] {
            assert_eq!(check_select(sql, &DIALECT, &["t".into()]), expected, "{sql}");
        }
    }
}
