//! SQLite: a file, or a fixture in memory.

mod connection;
mod dialect;
mod values;

use super::audit_table::AuditSql;
use super::validate::Dialect;
use super::{BadUrl, Connection, DataSource, DbError, Driver, Location};
use crate::util::breaker::Breaking;
use crate::util::disk;
use connection::{Contents, SqliteConnection};

const SCHEME: &str = "sqlite:";

pub struct Sqlite;

impl Driver for Sqlite {
    fn names(&self) -> &'static [&'static str] {
        &["sqlite"]
    }

    fn url_form(&self) -> &'static str {
        "sqlite:PATH"
    }

    fn check_url(&self, url: &str) -> Result<(), BadUrl> {
        if url.starts_with(SCHEME) {
            Ok(())
        } else {
            Err(BadUrl::Form)
        }
    }

    fn without_password(&self, url: &str) -> Option<String> {
        Some(url.into())
    }

    fn dialect(&self) -> &'static Dialect {
        &dialect::DIALECT
    }

    /// A fixture stands in for a server, so it also goes by the names that the schema is likely to have there.
    fn may_be_own_schema(&self, schema: &str, source: &DataSource) -> bool {
        let is_a_servers = source.database.is_fixture() && (schema == source.name || schema == "public");
        schema.eq_ignore_ascii_case("main") || is_a_servers
    }

    fn audit_sql(&self) -> AuditSql {
        AuditSql {
            key_type: "TEXT",
            long_text_type: "TEXT",
            table_options: "",
            insert_start: "INSERT INTO",
            insert_end: " ON CONFLICT DO NOTHING",
        }
    }

    fn connection(&self, source: &DataSource, _breaking: Breaking) -> Box<dyn Connection> {
        Box::new(SqliteConnection::new(contents_of(source)))
    }

    fn create_if_missing(&self, source: &DataSource) -> Result<(), DbError> {
        let Contents::File(path) = contents_of(source) else {
            return Ok(());
        };
        disk::touch(&path).map_err(|error| DbError::failed(disk::naming(&path, &error)))
    }
}

fn contents_of(source: &DataSource) -> Contents {
    match &source.database.location {
        Location::Fixture(script) => Contents::ScriptFile(source.path(script)),
        Location::Url(url) => {
            let path = url.strip_prefix(SCHEME).unwrap_or(url);
            Contents::File(source.path(path.strip_prefix("//").unwrap_or(path)))
        }
        Location::EnvPrefix(_) | Location::UrlEnv(_) => unreachable!("a resolved source for SQLite has neither"),
    }
}

/// A database that is built from this SQL, as a test case's fixture is.
pub fn in_memory(script: &str) -> Box<dyn Connection> {
    Box::new(SqliteConnection::new(Contents::Script(script.into())))
}
