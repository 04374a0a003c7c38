//! The SQL of MariaDB and MySQL.

use sqlparser::dialect::MySqlDialect;

use crate::db::validate::{Dialect, lexer};

pub static DIALECT: Dialect = Dialect {
    check_tokens: lexer::check,
    parser: &MySqlDialect {},
    pure_functions: PURE_FUNCTIONS,
    table_names_ignore_case: false,
    every_cte_is_recursive: false,
    dummy_table: Some("dual"),
    identifier_quote: '`',
};

const PURE_FUNCTIONS: &str = "adddate addtime ascii bit_and bit_count bit_length bit_or bit_xor char_length \
    character_length conv convert_tz crc32 curdate curtime date_add date_format date_sub datediff day dayname dayofmonth \
    dayofweek dayofyear elt field find_in_set from_days from_unixtime greatest hour inet_aton inet_ntoa isnull \
    json_arrayagg json_contains json_contains_path json_keys json_length json_objectagg json_unquote json_value last_day \
    lcase least left localtime localtimestamp locate makedate maketime md5 microsecond mid minute month monthname now \
    quarter regexp_instr regexp_substr reverse right sec_to_time second sha1 sha2 std stddev stddev_pop stddev_samp \
    str_to_date strcmp subdate substring_index subtime time_format time_to_sec timestamp timestampadd timestampdiff \
    to_days truncate ucase unix_timestamp utc_date utc_time utc_timestamp var_pop var_samp variance week weekday \
    weekofyear year yearweek";

#[cfg(test)]
mod tests {
    use super::DIALECT;
    use crate::db::validate::Rejection::{Function, Table};
    use crate::db::validate::check_select;

    #[test]
    fn what_differs_from_other_dialects() {
        for (sql, expected) in [
            ("SELECT NOW() FROM DUAL", Ok(())),
            ("SELECT 1 FROM `dual`", Err(Table("dual".into()))),
            ("SELECT * FROM T", Err(Table("T".into()))),
            ("SELECT julianday(a) FROM t", Err(Function("julianday".into()))),
            // Without RECURSIVE, the inner name is the real table's.
            (
                "WITH secret AS (SELECT * FROM secret) SELECT * FROM secret",
                Err(Table("secret".into())),
            ),
        ] {
            assert_eq!(check_select(sql, &DIALECT, &["t".into()]), expected, "{sql}");
        }
    }
}
