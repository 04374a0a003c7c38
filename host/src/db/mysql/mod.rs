//! MariaDB and MySQL.

mod account;
mod connection;
mod dialect;
mod values;

use std::path::Path;

use super::validate::Dialect;
use super::{Connection, Database, Driver, Location};

pub struct Mysql;

impl Driver for Mysql {
    fn accepts(&self, location: &Location) -> bool {
        match location {
            Location::Url(url) => account::parse_url(url).is_some(),
            Location::EnvPrefix(_) => true,
            Location::Fixture(_) => false,
        }
    }

    fn url_form(&self) -> &'static str {
        "mysql://USER@HOST:PORT/SCHEMA with no options"
    }

    fn dialect(&self) -> &'static Dialect {
        &dialect::DIALECT
    }

    fn connection(&self, name: &str, database: &Database, dir: &Path) -> Box<dyn Connection> {
        Box::new(connection::MysqlConnection::new(name, database, dir))
    }
}
