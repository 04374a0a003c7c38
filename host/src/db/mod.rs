//! SQL: what is safe to send, and the databases to send it to. Nothing here knows of WebAssembly.
//!
//! Each kind of database is one folder that implements [`Driver`], and one line of [`DRIVERS`].

mod database;
mod driver;
mod error;
pub mod log_table;
mod rows;
pub mod validate;
mod value;

mod mysql;
mod sqlite;

pub use database::{Database, Location, Tls};
pub use driver::{Connection, Driver, Statement};
pub use error::DbError;
pub use rows::{MAX_ROWS, Rows};
pub use sqlite::in_memory;
pub use value::Value;

/// A database in `wasmhook.toml` goes to the first of these that accepts it.
pub static DRIVERS: &[&dyn Driver] = &[
    &mysql::Mysql, // Also MariaDB.
    &sqlite::Sqlite,
];
