//! DROP and TRUNCATE through database clients.

use guard_kit::{Objection, Rule, among};
use wasmhook_shell::Command;

use crate::object;

pub static RULE: Rule = Rule {
    name: "sql-drop",
    asks: false,
};

const CLIENTS: &str = "psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb clickhouse clickhouse-client sqlcmd \
    sqlplus cqlsh cockroach usql snowsql bq trino turso wrangler";

pub fn check(command: &Command) -> Option<Objection> {
    let program = command.program();
    let texts = || {
        command
            .args()
            .iter()
            .chain(&command.stdin)
            .map(|word| without_option(word.text()))
    };
    let drops = match program {
        "dropdb" => true,
        "mysqladmin" | "mariadb-admin" => texts().any(|text| text == "drop"),
        "mongo" | "mongosh" => texts().any(|text| text.contains(".dropDatabase(") || text.contains(".drop(")),
        "redis-cli" | "valkey-cli" => texts().any(|text| among("flushall flushdb", &text.trim().to_lowercase())),
        _ => among(CLIENTS, program) && !texts().any(|text| text == ":memory:") && texts().any(destroys),
    };
    let asks_for_help = command.args().iter().any(|word| among("--help --version", word.text()));
    (drops && !asks_for_help).then(|| {
        object(
            &RULE,
            command,
            "would destroy a database's data for good. Write a migration, or leave this to the person.",
        )
    })
}

/// The value in `--command=VALUE` or `-eVALUE`.
fn without_option(text: &str) -> &str {
    match text.strip_prefix("--") {
        Some(long) if !long.starts_with(char::is_whitespace) => long.split_once('=').map_or(text, |parts| parts.1),
        _ => ["-e", "-c", "-q", "-Q"]
            .iter()
            .find_map(|option| text.strip_prefix(option))
            .unwrap_or(text),
    }
}

/// Whether a statement starts with one of the two words, or drops a column. Strings and comments are only data.
fn destroys(sql: &str) -> bool {
    let (mut code, mut rest) = (String::new(), sql);
    while let Some(at) = rest.find(['\'', '"', '`', '-', '/', '\\']) {
        code += &rest[..at];
        let (start, end, stand_in) = match &rest.as_bytes()[at..] {
            [b'-', b'-', ..] => (2, "\n", " "),
            [b'/', b'*', ..] => (2, "*/", " "),
            [b'\\', ..] => (1, "\n", ";"),
            [b'-' | b'/', ..] => (1, "", " "),
            _ => (1, &rest[at..=at], " x "),
        };
        code += stand_in;
        rest = rest[at + start..].split_once(end).map_or("", |parts| parts.1);
    }
    code += rest;
    let code: String = code
        .lines()
        .flat_map(|line| {
            [
                line,
                if line.starts_with('.') || line.trim() == "GO" {
                    ";"
                } else {
                    " "
                },
            ]
        })
        .collect();
    code.to_uppercase().split(';').any(
        |statement| match statement.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["DROP", "TEMPORARY", ..] => false,
            ["DROP" | "TRUNCATE", _, ..] => true,
            ["ALTER", "TABLE", rest @ ..] => rest
                .windows(2)
                .any(|pair| pair[0] == "DROP" && among("COLUMN PARTITION", pair[1])),
            // T-SQL needs no semicolon, and a block or a condition leads straight into a statement.
            words => {
                words
                    .windows(2)
                    .any(|pair| among("DROP TRUNCATE", pair[0]) && among("TABLE DATABASE SCHEMA", pair[1]))
                    && !among("ALTER CREATE GRANT REVOKE SHOW HELP EXPLAIN", words[0])
            }
        },
    )
}
