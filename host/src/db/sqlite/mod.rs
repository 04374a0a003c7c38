//! SQLite: a file, or a fixture in memory.

mod connection;
mod dialect;
mod values;

use std::path::Path;

use super::validate::Dialect;
use super::{Connection, Database, Driver, Location};
use connection::{Contents, SqliteConnection};

const SCHEME: &str = "sqlite:";

pub struct Sqlite;

impl Driver for Sqlite {
    fn accepts(&self, location: &Location) -> bool {
        match location {
            Location::Url(url) => url.starts_with(SCHEME),
            Location::Fixture(_) => true,
            Location::EnvPrefix(_) => false,
        }
    }

    fn url_form(&self) -> &'static str {
        "sqlite:PATH"
    }

    fn dialect(&self) -> &'static Dialect {
        &dialect::DIALECT
    }

    fn connection(&self, _name: &str, database: &Database, dir: &Path) -> Box<dyn Connection> {
        let contents = match &database.location {
            Location::Fixture(script) => Contents::ScriptFile(dir.join(script)),
            Location::Url(url) => {
                let path = url.strip_prefix(SCHEME).unwrap_or(url);
                Contents::File(dir.join(path.strip_prefix("//").unwrap_or(path)))
            }
            Location::EnvPrefix(_) => unreachable!("`accepts` has refused it"),
        };
        Box::new(SqliteConnection::new(contents))
    }
}

/// A database that is built from this SQL, as a test case's fixture is.
pub fn in_memory(script: &str) -> Box<dyn Connection> {
    Box::new(SqliteConnection::new(Contents::Script(script.into())))
}
