//! The table `wasmhook_audit`, to which machines forward their audit records.
//!
//! A record's key is made from its contents, and a row whose key is there already is dropped. So a record that is sent
//! twice is stored once, and the account needs no right but INSERT.

use std::time::{Duration, Instant};

use super::validate::Names;
use super::{Connection, DataSource, DbError, Reading, Statement, Value, by_deadline};
use crate::util::breaker::Breaking;
use crate::util::text::cut_chars;

pub const TABLE: &str = "wasmhook_audit";
const COLUMNS: &str = "time, id, kind, call_id, host, user_name, dir, hook_name, decision, record";
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);
const PAGE_ROWS: u32 = 4000;
/// The width of the columns for names.
const MAX_NAME: usize = 255;

/// What differs between kinds of database.
pub struct AuditSql {
    /// The type of a short ASCII text that sorts by its bytes.
    pub key_type: &'static str,
    pub long_text_type: &'static str,
    pub table_options: &'static str,
    /// The start and the end of an INSERT that drops the rows whose keys are taken.
    pub insert_start: &'static str,
    pub insert_end: &'static str,
}

/// One record. All but `record` repeat what it, or the first record of its call, says.
pub struct AuditRow {
    pub time: String,
    /// A call's records have the same start, and end in their position.
    pub id: String,
    pub kind: String,
    pub call: String,
    pub host: String,
    pub user: String,
    pub dir: String,
    pub hook_name: Option<String>,
    pub decision: Option<&'static str>,
    /// Its line in the audit log.
    pub record: String,
}

/// Which rows to read. It only saves work: a server may compare more loosely than the reader does.
#[derive(Default)]
pub struct Filter {
    pub since: Option<String>,
    pub until: Option<String>,
    pub call: Option<String>,
    /// If not empty, only records of these kinds.
    pub kinds: &'static [&'static str],
}

/// Where a reader has got to.
pub struct Position {
    time: String,
    id: String,
    page_rows: u32,
    pub is_at_end: bool,
}

pub struct AuditTable {
    source: DataSource,
    connection: Box<dyn Connection>,
}

impl AuditTable {
    /// It connects at the first statement.
    pub fn of(source: DataSource) -> Self {
        Self {
            connection: source.connection(Breaking::Off),
            source,
        }
    }

    /// Leaves a table that is there as it is.
    pub async fn create(&mut self) -> Result<(), DbError> {
        self.source.create_if_missing()?;
        let AuditSql {
            key_type: key,
            long_text_type: text,
            table_options: options,
            ..
        } = self.source.audit_sql();
        let name = format!("VARCHAR({MAX_NAME})");
        let sql = format!(
            "CREATE TABLE IF NOT EXISTS {TABLE} (time {key} NOT NULL, id {key} NOT NULL, kind {name} NOT NULL, \
             call_id {name} NOT NULL, host {name} NOT NULL, user_name {name} NOT NULL, dir {text} NOT NULL, \
             hook_name {name}, decision {name}, record {text} NOT NULL, PRIMARY KEY (time, id)){options}"
        );
        self.execute(&sql, &[]).await.map(drop)
    }

    /// Gives how many of the rows were new.
    pub async fn insert(&mut self, rows: &[AuditRow]) -> Result<u64, DbError> {
        let AuditSql {
            insert_start,
            insert_end,
            ..
        } = self.source.audit_sql();
        let placeholders = vec!["(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"; rows.len()].join(", ");
        let sql = format!("{insert_start} {TABLE} ({COLUMNS}) VALUES {placeholders}{insert_end}");
        let params: Vec<Value> = rows.iter().flat_map(AuditRow::values).collect();
        self.execute(&sql, &params).await
    }

    /// Finds out whether an insert would work, without making one.
    pub async fn check_insert(&mut self) -> Result<(), DbError> {
        let nothing = "SELECT '', '', '', '', '', '', '', '', '', '' FROM (SELECT 1) one WHERE 1 = 0";
        let sql = format!("INSERT INTO {TABLE} ({COLUMNS}) {nothing}");
        self.execute(&sql, &[]).await.map(drop)
    }

    /// The next records, in order of time and with each call's together.
    pub async fn read_page(&mut self, filter: &Filter, position: &mut Position) -> Result<Vec<String>, DbError> {
        let rows = loop {
            match self.select(filter, position).await {
                Err(DbError::TooLarge) if position.page_rows > 1 => position.page_rows /= 2,
                selected => break selected?,
            }
        };
        position.is_at_end = rows.len() < position.page_rows as usize;
        let mut records = Vec::new();
        for row in rows {
            let Ok([Value::Text(time), Value::Text(id), Value::Text(record)]) = <[Value; 3]>::try_from(row) else {
                return Err(DbError::failed(format!(
                    "{TABLE} has a row whose time, id or record is not text"
                )));
            };
            (position.time, position.id) = (time, id);
            records.push(record);
        }
        Ok(records)
    }

    pub async fn close(&mut self) {
        self.connection.close().await;
    }

    async fn select(&mut self, filter: &Filter, position: &Position) -> Result<Vec<Vec<Value>>, DbError> {
        // Not as a comparison of pairs, for which MySQL would use no index.
        let mut conditions = vec!["time >= ? AND (time > ? OR id > ?)".to_owned()];
        let mut params = vec![position.time.as_str(), &position.time, &position.id];
        for (condition, value) in [("time < ?", &filter.until), ("call_id = ?", &filter.call)] {
            if let Some(value) = value {
                conditions.push(condition.into());
                params.push(value);
            }
        }
        if !filter.kinds.is_empty() {
            conditions.push(format!("kind IN ({})", vec!["?"; filter.kinds.len()].join(", ")));
            params.extend(filter.kinds);
        }
        let sql = format!(
            "SELECT time, id, record FROM {TABLE} WHERE {} ORDER BY time, id LIMIT {}",
            conditions.join(" AND "),
            position.page_rows
        );
        let params: Vec<Value> = params.into_iter().map(|text| Value::Text(text.into())).collect();
        let statement = statement(&sql, &params);
        let (tables, names) = ([TABLE.to_owned()], Names::default());
        let reading = Reading {
            tables: &tables,
            names: &names,
            max_rows: position.page_rows,
        };
        let query = self.connection.query(statement, reading);
        Ok(by_deadline(statement.deadline, query).await?.rows)
    }

    async fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64, DbError> {
        let statement = statement(sql, params);
        by_deadline(statement.deadline, self.connection.execute(statement)).await
    }
}

fn statement<'a>(sql: &'a str, params: &'a [Value]) -> Statement<'a> {
    Statement {
        sql,
        params,
        deadline: Instant::now() + STATEMENT_TIMEOUT,
    }
}

impl Position {
    pub fn at_start(filter: &Filter) -> Self {
        Self {
            time: filter.since.clone().unwrap_or_default(),
            id: String::new(),
            page_rows: PAGE_ROWS,
            is_at_end: false,
        }
    }
}

impl AuditRow {
    /// One row that a server refuses would hold up all the later ones. PostgreSQL refuses a NUL, and a text that is
    /// too long for its column. JSON spells a NUL out, so `record` has none.
    fn values(&self) -> [Value; 10] {
        let text = |text: &str| Value::Text(text.replace('\0', "\u{fffd}"));
        let name = |name: &str| text(cut_chars(name, MAX_NAME));
        [
            text(&self.time),
            text(&self.id),
            name(&self.kind),
            name(&self.call),
            name(&self.host),
            name(&self.user),
            text(&self.dir),
            self.hook_name.as_deref().map_or(Value::Null, name),
            self.decision.map_or(Value::Null, name),
            text(&self.record),
        ]
    }
}
