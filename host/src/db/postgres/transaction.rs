//! Each statement runs in a transaction of its own, with settings that end with it. So a pooler may give each one
//! another connection, and nothing is left there: no setting, no cursor and no prepared statement.
//!
//! Requests that are joined here go out together, and cost one round trip.

use futures_util::TryFutureExt;
use futures_util::future::{join3, try_join};
use tokio_postgres::types::{Oid, ToSql, Type};
use tokio_postgres::{Client, Error, SimpleQueryMessage, SimpleQueryRow};

use super::catalog::Questions;
use super::dialect::DIALECT;
use super::options::Extras;
use super::text::{Place, ServerText, for_server};
use super::values::{Parameter, Typing, from_server, to_server};
use crate::db::rows::RowCollector;
use crate::db::server::server_time_limit;
use crate::db::validate::Names;
use crate::db::{DbError, Reading, Rows, Statement};

/// The server gathers all that one FETCH asks for before it sends any. Batches that start small show early that a
/// result is too large, and the usual limit of 100 rows still takes only one.
const FIRST_BATCH: u32 = 128;
const BATCH_GROWTH: u32 = 8;

pub enum Failure {
    /// In starting the transaction.
    Settings(Error),
    Statement(Error),
    Ours(DbError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Statement(error)
    }
}

impl From<DbError> for Failure {
    fn from(error: DbError) -> Self {
        Self::Ours(error)
    }
}

pub struct Transaction<'a> {
    client: &'a Client,
    extras: &'a Extras,
    statement: Statement<'a>,
    /// The statement as the server gets it.
    sql: String,
    places: Vec<Place>,
}

impl<'a> Transaction<'a> {
    pub fn new(client: &'a Client, extras: &'a Extras, statement: Statement<'a>) -> Result<Self, DbError> {
        let ServerText { sql, parameters } = for_server(statement.sql);
        let (taken, given) = (parameters.len(), statement.params.len());
        if taken != given {
            return Err(DbError::failed(format!(
                "the statement takes {taken} parameter(s), and was given {given}"
            )));
        }
        Ok(Self {
            client,
            extras,
            statement,
            sql,
            places: parameters,
        })
    }

    /// Gives the number of rows that the statement changed. After an error, COMMIT rolls back.
    pub async fn write(&self, typing: Typing) -> Result<u64, Failure> {
        let params = to_server(self.statement.params, &self.places, typing);
        let params = borrowed(&params);
        let (begun, changed, committed) = join3(
            self.begin("BEGIN"),
            self.client.execute_typed(&self.sql, &params),
            self.client.batch_execute("COMMIT"),
        )
        .await;
        begun?;
        let changed = changed?;
        committed?;
        Ok(changed)
    }

    pub async fn read(&self, reading: Reading<'_>, typing: Typing) -> Result<Rows, Failure> {
        let params = to_server(self.statement.params, &self.places, typing);
        let params = borrowed(&params);
        let result = async {
            let columns = self.begin_and_declare(reading.names, &params).await?;
            self.fetch_and_end(columns, reading.max_rows, &params).await
        }
        .await;
        if result.is_err() {
            self.client.batch_execute("ROLLBACK").await.ok();
        }
        result
    }

    /// The server times each command by itself, so each that may be slow gets what is left.
    fn time_limits(&self) -> String {
        let millis = server_time_limit(self.statement.deadline).as_millis();
        format!("SET LOCAL statement_timeout = {millis}; SET LOCAL idle_in_transaction_session_timeout = {millis}")
    }

    async fn begin(&self, command: &str) -> Result<(), Failure> {
        // The validator has read strings as the standard does, and `values` reads these formats.
        let mut sql = format!(
            "{command}; {}; SET LOCAL standard_conforming_strings = on; SET LOCAL DateStyle = ISO; \
             SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex",
            self.time_limits()
        );
        if self.extras.application_name.is_none() {
            sql += "; SET LOCAL application_name = wasmhook";
        }
        if let Some(schema) = &self.extras.schema {
            sql += &format!("; SET LOCAL search_path = {}", DIALECT.quote(schema));
        }
        self.client.batch_execute(&sql).await.map_err(Failure::Settings)
    }

    /// Gives the names of the columns.
    async fn begin_and_declare(&self, names: &Names, params: &[Param<'_>]) -> Result<Vec<String>, Failure> {
        let begin = self.begin("BEGIN READ ONLY");
        let declare = self.declare(params).err_into();
        let Some(questions) = Questions::about(names) else {
            let ((), columns) = try_join(begin, declare).await?;
            return Ok(columns);
        };
        let ((), objection) = try_join(begin, questions.ask(self.client).err_into()).await?;
        match objection {
            Some(rejection) => Err(DbError::Rejected(rejection).into()),
            None => declare.await,
        }
    }

    /// tokio-postgres gets values in the server's own text only from a command with no parameters, so they go to a
    /// cursor. That also holds the server to the limit on rows, and cannot be declared outside the transaction.
    async fn declare(&self, params: &[Param<'_>]) -> Result<Vec<String>, Error> {
        let declare = format!("DECLARE wasmhook NO SCROLL CURSOR FOR {}", self.sql);
        let (_, description) = try_join(
            self.client.execute_typed(&declare, params),
            self.client.simple_query("FETCH 0 FROM wasmhook"),
        )
        .await?;
        let mut names = Vec::new();
        if let Some(SimpleQueryMessage::RowDescription(columns)) = description.first() {
            names.extend(columns.iter().map(|column| column.name().to_owned()));
        }
        Ok(names)
    }

    async fn fetch_and_end(&self, columns: Vec<String>, max_rows: u32, params: &[Param<'_>]) -> Result<Rows, Failure> {
        // One row more shows that the result was truncated.
        let mut wanted = max_rows + 1;
        let mut batch = wanted.min(FIRST_BATCH);
        let types = self.column_types(columns.len(), params);
        let (types, mut rows) = try_join(types, self.fetch(batch, batch == wanted)).await?;
        let mut collector = RowCollector::new(columns, max_rows);
        loop {
            for row in &rows {
                if collector.push(from_server(row, &types)?)?.is_break() {
                    break;
                }
            }
            wanted -= batch;
            if wanted == 0 {
                return Ok(collector.finish());
            }
            if rows.len() < batch as usize {
                self.client.batch_execute("ROLLBACK").await?;
                return Ok(collector.finish());
            }
            batch = wanted.min(batch * BATCH_GROWTH);
            rows = self.fetch(batch, batch == wanted).await?;
        }
    }

    /// The last batch takes the end of the transaction along.
    async fn fetch(&self, count: u32, is_last: bool) -> Result<Vec<SimpleQueryRow>, Error> {
        let end = if is_last { "; ROLLBACK" } else { "" };
        let sql = format!("{}; FETCH {count} FROM wasmhook{end}", self.time_limits());
        let mut rows = Vec::new();
        for message in self.client.simple_query(&sql).await? {
            if let SimpleQueryMessage::Row(row) = message {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    /// Rows in text come without their types. Having tokio-postgres describe the statement would leave its own prepared
    /// statements behind, so this asks in SQL. The join never runs the statement, and COALESCE gives a domain's base type.
    async fn column_types(&self, width: usize, params: &[Param<'_>]) -> Result<Vec<Oid>, Error> {
        if width == 0 {
            return Ok(Vec::new());
        }
        let names: Vec<String> = (0..width).map(|index| format!("c{index}")).collect();
        let type_of = |name| format!("pg_catalog.pg_typeof(COALESCE({name}, NULL))");
        let types: Vec<String> = names.iter().map(type_of).collect();
        let sql = format!(
            "SELECT ARRAY[{}]::pg_catalog.oid[] FROM (SELECT) one_row LEFT JOIN ({}) statement ({}) ON false",
            types.join(", "),
            self.sql,
            names.join(", ")
        );
        self.client.query_typed_one(&sql, params).await?.try_get(0)
    }
}

type Param<'a> = (&'a (dyn ToSql + Sync), Type);

fn borrowed(params: &[(Parameter, Type)]) -> Vec<Param<'_>> {
    let mut borrowed: Vec<Param<'_>> = Vec::new();
    for (value, its_type) in params {
        borrowed.push((value, its_type.clone()));
    }
    borrowed
}
