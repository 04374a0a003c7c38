//! How one kind of database reads SQL.

use super::Rejection;

/// The pure functions that every dialect has, with spaces between them.
const COMMON_FUNCTIONS: &str = "abs avg ceil ceiling coalesce concat concat_ws count cume_dist current_date current_time \
    current_timestamp date dense_rank exp first_value floor group_concat hex if ifnull instr json_array json_extract \
    json_object json_type json_valid lag last_value lead length ln log log10 log2 lower ltrim max min mod nth_value ntile \
    nullif octet_length percent_rank pi pow power rank round row_number rtrim sign sqrt substr substring sum time \
    timediff trim unhex upper";

pub struct Dialect {
    /// Rejects text that the database might split into other tokens than `parser` does.
    pub check_tokens: fn(&str) -> Result<(), Rejection>,
    pub parser: &'static (dyn sqlparser::dialect::Dialect + Sync),
    /// Its own functions that have no side effect, and no result much larger than their arguments. In lower case,
    /// with spaces between them.
    pub pure_functions: &'static str,
    pub table_names_ignore_case: bool,
    /// A table in a WITH clause can name itself even without RECURSIVE.
    pub every_cte_is_recursive: bool,
    /// The table that holds nothing, and needs no grant.
    pub dummy_table: Option<&'static str>,
    pub identifier_quote: char,
}

impl Dialect {
    /// A table's name as a statement can hold it.
    pub fn quote(&self, name: &str) -> String {
        let quote = self.identifier_quote.to_string();
        format!("{quote}{}{quote}", name.replace(&quote, &quote.repeat(2)))
    }

    pub(super) fn is_pure(&self, function: &str) -> bool {
        let mut pure = COMMON_FUNCTIONS
            .split_whitespace()
            .chain(self.pure_functions.split_whitespace());
        pure.any(|known| known == function)
    }

    pub(super) fn is_same_table(&self, one: &str, other: &str) -> bool {
        if self.table_names_ignore_case {
            one.eq_ignore_ascii_case(other)
        } else {
            one == other
        }
    }
}
