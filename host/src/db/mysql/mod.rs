//! MariaDB and MySQL.

mod connection;
mod dialect;
mod login;
mod url;
mod values;

use super::audit_table::AuditSql;
use super::validate::Dialect;
use super::{BadUrl, Connection, DataSource, Driver, Location};
use crate::util::breaker::Breaking;

pub struct Mysql;

impl Driver for Mysql {
    fn names(&self) -> &'static [&'static str] {
        &["mysql", "mariadb", "mysql2"]
    }

    fn url_form(&self) -> &'static str {
        "mysql://USER@HOST:PORT/SCHEMA"
    }

    fn check_url(&self, url: &str) -> Result<(), BadUrl> {
        url::parse(url, "").map(drop)
    }

    fn without_password(&self, url: &str) -> Option<String> {
        url::without_password(url)
    }

    fn dialect(&self) -> &'static Dialect {
        &dialect::DIALECT
    }

    fn may_be_own_schema(&self, schema: &str, source: &DataSource) -> bool {
        match &source.database.location {
            Location::Url(url) => url::parse(url, &source.name).is_ok_and(|account| account.database == schema),
            _ => source.name == schema,
        }
    }

    fn audit_sql(&self) -> AuditSql {
        AuditSql {
            key_type: "VARCHAR(40) CHARACTER SET ascii COLLATE ascii_bin",
            long_text_type: "MEDIUMTEXT",
            table_options: " DEFAULT CHARSET=utf8mb4",
            // ON DUPLICATE KEY would need the right to UPDATE.
            insert_start: "INSERT IGNORE INTO",
            insert_end: "",
        }
    }

    fn connection(&self, source: &DataSource, breaking: Breaking) -> Box<dyn Connection> {
        Box::new(connection::MysqlConnection::new(source, breaking))
    }
}
