//! PostgreSQL, directly or behind a pooler such as PgBouncer.

mod calls;
mod catalog;
mod connection;
mod dialect;
mod options;
mod session;
mod socket;
mod text;
mod tls;
mod tokens;
mod transaction;
mod url;
mod values;

use super::audit_table::AuditSql;
use super::validate::Dialect;
use super::{BadUrl, Connection, DataSource, Driver};
use crate::util::breaker::Breaking;

pub struct Postgres;

impl Driver for Postgres {
    fn names(&self) -> &'static [&'static str] {
        &["postgres", "postgresql"]
    }

    fn url_form(&self) -> &'static str {
        "postgres://USER@HOST:PORT/DATABASE"
    }

    fn check_url(&self, url: &str) -> Result<(), BadUrl> {
        options::Options::from_url(url).map(drop)
    }

    fn without_password(&self, url: &str) -> Option<String> {
        url::without_password(url)
    }

    fn dialect(&self) -> &'static Dialect {
        &dialect::DIALECT
    }

    /// It is the first in `search_path`, which `catalog` asks the server for.
    fn may_be_own_schema(&self, _schema: &str, _source: &DataSource) -> bool {
        true
    }

    fn audit_sql(&self) -> AuditSql {
        AuditSql {
            key_type: "VARCHAR(40) COLLATE \"C\"",
            long_text_type: "TEXT",
            table_options: "",
            // Naming the key would need the right to SELECT.
            insert_start: "INSERT INTO",
            insert_end: " ON CONFLICT DO NOTHING",
        }
    }

    fn connection(&self, source: &DataSource, breaking: Breaking) -> Box<dyn Connection> {
        Box::new(connection::PostgresConnection::new(source, breaking))
    }
}
