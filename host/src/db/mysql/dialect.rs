//! The SQL of MariaDB and MySQL.

use sqlparser::dialect::MySqlDialect;

use crate::db::validate::dialect::{COMMON_FUNCTIONS, COMMON_RESERVED_WORDS, MYSQL_AND_SQLITE_FUNCTIONS, NameCase};
use crate::db::validate::{Dialect, Rejection, lexer};

pub static DIALECT: Dialect = Dialect {
    text_for_parser,
    parser: &MySqlDialect {},
    pure_functions: &[COMMON_FUNCTIONS, MYSQL_AND_SQLITE_FUNCTIONS, PURE_FUNCTIONS],
    is_own_harmless_form: |_| false,
    name_case: NameCase::Exact,
    reserved_words: &[COMMON_RESERVED_WORDS, "div like regexp rlike straight_join xor"],
    not_table_names: "",
    system_table_prefix: None,
    every_cte_is_recursive: false,
    dummy_table: Some("dual"),
    identifier_quote: '`',
};

const PURE_FUNCTIONS: &str = "adddate addtime any_value ascii bin bin_to_uuid bit_and bit_count bit_length \
    bit_or bit_xor char_length character_length conv convert_tz crc32 curdate curtime date_add date_format date_sub \
    datediff day dayname dayofmonth dayofweek dayofyear elt field find_in_set from_days from_unixtime greatest hour \
    inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv6 is_uuid isnull json_arrayagg json_contains \
    json_contains_path json_depth json_exists json_keys json_length json_objectagg json_overlaps json_query \
    json_search json_unquote json_value last_day lcase least left localtime localtimestamp locate makedate maketime \
    md5 microsecond mid minute month monthname now oct ord quarter regexp_instr regexp_like regexp_substr reverse \
    right sec_to_time second sha sha1 sha2 std stddev stddev_pop stddev_samp str_to_date strcmp subdate \
    substring_index subtime time_format time_to_sec timestamp timestampadd timestampdiff to_days to_seconds truncate \
    ucase unix_timestamp utc_date utc_time utc_timestamp uuid_to_bin var_pop var_samp variance week weekday \
    weekofyear year yearweek";

/// The parser lacks the operator `MOD`. A plus can stand in both of its places: `a + 2`, and `+(a, 2)`.
fn text_for_parser(sql: &str) -> Result<String, Rejection> {
    let mut text = String::new();
    for token in lexer::split(sql)? {
        let is_mod = token.eq_ignore_ascii_case("mod") && !text.trim_end().ends_with('.');
        text += if is_mod { " + " } else { token };
    }
    Ok(text)
}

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
            ("SELECT id MOD 2, id mod (2), MOD(id, 2), t.mod FROM t", Ok(())),
            ("SELECT 1 MOD (SELECT 1 FROM secret)", Err(Table("secret".into()))),
            (
                "SELECT REGEXP_LIKE(a, 'x'), BIN_TO_UUID(b), ANY_VALUE(c) FROM t",
                Ok(()),
            ),
            ("SELECT * FROM T", Err(Table("T".into()))),
            ("SELECT julianday(a) FROM t", Err(Function("julianday".into()))),
            // Without RECURSIVE, the inner name is the real table's.
            (
                "WITH secret AS (SELECT * FROM secret) SELECT * FROM secret",
                Err(Table("secret".into())),
            ),
        ] {
            assert_eq!(check_select(sql, &DIALECT, &["t".into()]).map(drop), expected, "{sql}");
        }
    }
}
