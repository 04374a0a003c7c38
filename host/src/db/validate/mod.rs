//! The validator. It allows one SELECT on granted tables, and only in forms that it understands.

mod checker;
pub mod dialect;
mod forms;
pub mod lexer;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use sqlparser::ast::Statement;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

pub use dialect::Dialect;

/// In a list of granted tables, this stands for all of them.
pub const EVERY_TABLE: &str = "*";

/// Why a statement is not allowed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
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
    #[error("{0} is not the database's own schema, and no other can be read")]
    Schema(String),
    #[error("{0} stands where it could be a keyword or a name; put quotes around a name")]
    Keyword(String),
    #[error("the function {0} is not on the list of pure ones")]
    Function(String),
    #[error("a cast to {0} is not allowed: it is neither a plain built-in type, an enum nor an extension's")]
    Type(String),
    #[error("`.{0}` may call a stored function or domain of that name; if it is a column, write it without its table")]
    FunctionAsColumn(String),
}

/// The names in a statement that cannot be judged without knowing its database.
#[derive(Debug, Default, PartialEq)]
pub struct Names {
    /// Each must be the database's own.
    pub schemas: BTreeSet<String>,
    /// The columns that are written after a table and a dot.
    pub qualified_columns: BTreeSet<String>,
    /// The types that it casts to, without their lengths and brackets.
    pub types: BTreeSet<String>,
    /// The same for those that are written with a schema.
    pub qualified_types: BTreeSet<String>,
}

pub fn check_select(sql: &str, dialect: &Dialect, granted_tables: &[String]) -> Result<Names, Rejection> {
    // First, since it is the most useful thing to say about an INSERT.
    if lexer::without_terminator(sql).is_empty() || starts_as_another_statement(sql) {
        return Err(Rejection::NotSelect);
    }
    let text = (dialect.text_for_parser)(sql)?;
    match parse_whole(&text, dialect).map_err(|error| Rejection::Syntax(error.to_string()))? {
        Statement::Query(query) => checker::check(&query, dialect, granted_tables),
        _ => Err(Rejection::NotSelect),
    }
}

/// `Parser::parse_sql` would stop in silence at `END`, which a server takes for a column's name and reads past.
fn parse_whole(text: &str, dialect: &Dialect) -> Result<Statement, ParserError> {
    let mut parser = Parser::new(dialect.parser).try_with_sql(text)?;
    let statement = parser.parse_statement()?;
    parser.expect_token(&Token::EOF)?;
    Ok(statement)
}

fn starts_as_another_statement(sql: &str) -> bool {
    let start = sql.trim_start_matches(|c: char| c == '(' || c.is_ascii_whitespace());
    let first_word = start.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    !matches!(first_word.to_lowercase().as_str(), "" | "select" | "with")
}
