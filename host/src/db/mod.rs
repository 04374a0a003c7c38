//! SQL: what is safe to send, and the databases to send it to. Nothing here knows of WebAssembly.
//!
//! Each kind of database is one folder that implements [`Driver`], and one line of [`DRIVERS`].

pub mod audit_table;
mod data_source;
mod database;
mod destination;
mod driver;
mod error;
pub mod log_table;
mod rows;
mod server;
pub mod validate;
mod value;

mod mysql;
mod postgres;
mod sqlite;

pub use data_source::DataSource;
use database::BadDatabase;
pub use database::{Database, Location, Tls};
pub use driver::{BadUrl, Connection, Driver, Reading, Statement};
pub use error::{DbError, by_deadline};
pub use rows::{MAX_ROWS, Rows};
pub use sqlite::in_memory;
pub use value::Value;

pub static DRIVERS: &[&dyn Driver] = &[
    &mysql::Mysql, // Also MariaDB.
    &postgres::Postgres,
    &sqlite::Sqlite,
];
