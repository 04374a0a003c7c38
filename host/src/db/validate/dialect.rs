//! How one kind of database reads SQL.

use sqlparser::ast::{Expr, Ident};

use super::{EVERY_TABLE, Rejection};

/// The pure functions of the SQL standard, and others that every dialect has.
pub const COMMON_FUNCTIONS: &str = "abs avg ceil ceiling coalesce concat concat_ws count cume_dist current_date \
    current_time current_timestamp date dense_rank exp first_value floor json_object lag last_value lead length ln log \
    log10 lower ltrim max min mod nth_value ntile nullif octet_length percent_rank pi pow power rank round row_number \
    rtrim sign sqrt substr substring sum trim upper";

pub const MYSQL_AND_SQLITE_FUNCTIONS: &str =
    "group_concat hex if ifnull instr json_array json_extract json_type json_valid log2 time timediff unhex";

/// The words that shape a statement, and that no dialect takes for a name without quotes.
pub const COMMON_RESERVED_WORDS: &str = "all and as between case collate distinct else from having in is join not on or \
    select then union using when where";

/// Its lists of words are in lower case, with spaces between them.
pub struct Dialect {
    /// Rejects text that the database might split into other tokens than `parser` does. Gives the same statement in a
    /// form that `parser` can read.
    pub text_for_parser: fn(&str) -> Result<String, Rejection>,
    pub parser: &'static (dyn sqlparser::dialect::Dialect + Sync),
    /// Functions that have no side effect, and no result much larger than their arguments.
    pub pure_functions: &'static [&'static str],
    /// Whether an expression has one of this dialect's own forms that do nothing by themselves.
    pub is_own_harmless_form: fn(&Expr) -> bool,
    pub name_case: NameCase,
    /// `parser` takes any word for a name where it expects one, and then sees another statement than the database does.
    /// In `SELECT 1 and FROM t` it sees no table, while to PostgreSQL `and` is an alias.
    pub reserved_words: &'static [&'static str],
    /// Further words that `parser` may take for a table's name, and the database never does.
    pub not_table_names: &'static str,
    /// Tables that start with this are the server's own, and a grant on every table does not cover them.
    pub system_table_prefix: Option<&'static str>,
    /// A table in a WITH clause can name itself even without RECURSIVE.
    pub every_cte_is_recursive: bool,
    /// The table that holds nothing, and needs no grant.
    pub dummy_table: Option<&'static str>,
    pub identifier_quote: char,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NameCase {
    Exact,
    Ignored,
    LowerUnlessQuoted,
}

impl Dialect {
    /// A table's name as a statement can hold it.
    pub fn quote(&self, name: &str) -> String {
        let quote = self.identifier_quote.to_string();
        format!("{quote}{}{quote}", name.replace(&quote, &quote.repeat(2)))
    }

    pub fn is_pure(&self, function: &str) -> bool {
        self.pure_functions.iter().any(|list| is_listed(function, list))
    }

    pub(super) fn is_reserved(&self, written: &Ident) -> bool {
        let word = written.value.to_ascii_lowercase();
        written.quote_style.is_none() && self.reserved_words.iter().any(|list| is_listed(&word, list))
    }

    /// The name that the database looks for.
    pub(super) fn name_of(&self, written: &Ident) -> String {
        if self.name_case == NameCase::LowerUnlessQuoted && written.quote_style.is_none() {
            written.value.to_ascii_lowercase()
        } else {
            written.value.clone()
        }
    }

    pub(super) fn is_same_table(&self, one: &str, other: &str) -> bool {
        if self.name_case == NameCase::Ignored {
            one.eq_ignore_ascii_case(other)
        } else {
            one == other
        }
    }

    pub(super) fn grant_covers(&self, granted: &str, table: &str) -> bool {
        if granted == EVERY_TABLE {
            return !self.system_table_prefix.is_some_and(|prefix| table.starts_with(prefix));
        }
        self.is_same_table(granted, table)
    }
}

pub fn is_listed(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
