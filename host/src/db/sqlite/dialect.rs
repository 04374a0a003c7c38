//! SQLite's SQL.

use sqlparser::dialect::SQLiteDialect;

use crate::db::validate::dialect::{COMMON_FUNCTIONS, COMMON_RESERVED_WORDS, MYSQL_AND_SQLITE_FUNCTIONS, NameCase};
use crate::db::validate::{Dialect, lexer};

const PURE_FUNCTIONS: &str = "datetime glob iif json json_array_length json_group_array json_group_object julianday \
    like strftime string_agg total typeof unicode unixepoch";

pub static DIALECT: Dialect = Dialect {
    text_for_parser: |sql| Ok(lexer::split(sql)?.concat()),
    parser: &SQLiteDialect {},
    pure_functions: &[COMMON_FUNCTIONS, MYSQL_AND_SQLITE_FUNCTIONS, PURE_FUNCTIONS],
    is_own_harmless_form: |_| false,
    name_case: NameCase::Ignored,
    reserved_words: &[COMMON_RESERVED_WORDS],
    not_table_names: "",
    system_table_prefix: None,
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
            assert_eq!(check_select(sql, &DIALECT, &["t".into()]).map(drop), expected, "{sql}");
        }
    }
}
