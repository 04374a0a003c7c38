//! A database whose driver is known, and from which connections are made.

use std::path::{Path, PathBuf};

use super::audit_table::AuditSql;
use super::validate::{Dialect, Names, Rejection, check_select};
use super::{Connection, Database, DbError, Driver, Location, driver, sqlite};
use crate::util::breaker::Breaking;
use crate::util::dotenv::Secrets;

#[derive(Clone)]
pub struct DataSource {
    /// Its name in `wasmhook.toml`.
    pub name: String,
    /// The policy directory, whose `.env` has its secrets.
    pub dir: PathBuf,
    pub database: Database,
    driver: &'static dyn Driver,
}

impl DataSource {
    /// Reads the variable that `url_env` names, since only its URL says which kind of database this is.
    pub fn resolve(name: &str, database: &Database, dir: &Path) -> Result<Self, DbError> {
        let mut source = Self::unresolved(name, database, dir);
        if let Location::UrlEnv(variable) = &database.location {
            let url = Secrets::read(dir)?.get(variable)?.unwrap_or_default();
            let url = url.trim();
            if url.is_empty() {
                return Err(DbError::failed(format!(
                    "the variable {variable} is not set in the environment or in .env"
                )));
            }
            source.driver = driver::for_url(url, database.driver)
                .map_err(|problem| DbError::Failed(format!("the URL in {variable} {problem}")))?;
            source.database.location = Location::Url(url.into());
        }
        Ok(source)
    }

    /// For checking statements that will not be sent. Where only a variable would say which kind of database it is,
    /// they are read as a fixture's are.
    pub fn unresolved(name: &str, database: &Database, dir: &Path) -> Self {
        Self {
            name: name.into(),
            dir: dir.into(),
            database: database.clone(),
            driver: database.driver.unwrap_or(&sqlite::Sqlite),
        }
    }

    /// Where a path in its table leads.
    pub(super) fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        self.database.source_folder.as_ref().unwrap_or(&self.dir).join(written)
    }

    pub fn dialect(&self) -> &'static Dialect {
        self.driver.dialect()
    }

    /// The validator, and the check of the schemas that a statement names.
    pub fn check_select(&self, sql: &str, granted_tables: &[String]) -> Result<Names, Rejection> {
        let names = check_select(sql, self.dialect(), granted_tables)?;
        let is_unresolved = matches!(self.database.location, Location::UrlEnv(_));
        for schema in &names.schemas {
            if !is_unresolved && !self.driver.may_be_own_schema(schema, self) {
                return Err(Rejection::Schema(schema.clone()));
            }
        }
        Ok(names)
    }

    pub(super) fn audit_sql(&self) -> AuditSql {
        self.driver.audit_sql()
    }

    pub(super) fn create_if_missing(&self) -> Result<(), DbError> {
        self.driver.create_if_missing(self)
    }

    pub fn connection(&self, breaking: Breaking) -> Box<dyn Connection> {
        self.driver.connection(self, breaking)
    }
}
