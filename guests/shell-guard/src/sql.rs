//! DROP and TRUNCATE through database clients.

use guard_kit::{Objection, Rule, WordList};
use wasmhook_shell::Command;

use crate::objection;

pub const RULE: Rule = Rule::denying("sql-drop");

const MESSAGE: &str = "would destroy a database's data for good. Write a migration, or leave this to the person.";

const SQL_CLIENTS: WordList = WordList(
    "psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb clickhouse clickhouse-client sqlcmd \
     sqlplus cqlsh cockroach usql snowsql bq trino turso wrangler",
);

pub fn check(command: &Command) -> Option<Objection> {
    let asks_for_help = || {
        command
            .args()
            .iter()
            .any(|word| matches!(word.text(), "--help" | "--version"))
    };
    (drops_data(command) && !asks_for_help()).then(|| objection(RULE, command, MESSAGE))
}

fn drops_data(command: &Command) -> bool {
    // Clients differ in how they take a statement, so every argument is read as one, and so is the input.
    let texts = || {
        let words = command.args().iter().chain(&command.stdin);
        words.map(|word| without_option(word.text()))
    };
    match command.program() {
        "dropdb" => true,
        "mysqladmin" | "mariadb-admin" => texts().any(|text| text == "drop"),
        "mongo" | "mongosh" => texts().any(|text| text.contains(".dropDatabase(") || text.contains(".drop(")),
        "redis-cli" | "valkey-cli" => {
            texts().any(|text| matches!(&*text.trim().to_lowercase(), "flushall" | "flushdb"))
        }
        program if SQL_CLIENTS.contains(program) => {
            let is_in_memory = texts().any(|text| text == ":memory:");
            !is_in_memory && texts().any(has_destructive_statement)
        }
        _ => false,
    }
}

/// The value in `--command=VALUE` or `-eVALUE`, or else all of the text.
fn without_option(text: &str) -> &str {
    // `-- ` starts a SQL comment.
    if let Some(long) = text.strip_prefix("--")
        && !long.starts_with(char::is_whitespace)
    {
        return long.split_once('=').map_or(text, |(_name, value)| value);
    }
    let value = ["-e", "-c", "-q", "-Q"]
        .iter()
        .find_map(|option| text.strip_prefix(option));
    value.unwrap_or(text)
}

fn has_destructive_statement(sql: &str) -> bool {
    let code = join_lines(&without_strings_and_comments(sql)).to_ascii_uppercase();
    code.split(';').any(|statement| {
        let words: Vec<&str> = statement.split_ascii_whitespace().collect();
        is_destructive(&words)
    })
}

fn is_destructive(statement: &[&str]) -> bool {
    match statement {
        ["DROP", "TEMPORARY", ..] => false,
        ["DROP" | "TRUNCATE", _, ..] => true,
        ["ALTER", "TABLE", rest @ ..] => rest
            .windows(2)
            .any(|pair| matches!(pair, ["DROP", "COLUMN" | "PARTITION"])),
        // These can name a drop without running it.
        [
            "ALTER" | "CREATE" | "GRANT" | "REVOKE" | "SHOW" | "HELP" | "EXPLAIN",
            ..,
        ] => false,
        // T-SQL needs no semicolon, and a block or a condition leads straight into a statement.
        _ => statement
            .windows(2)
            .any(|pair| matches!(pair, ["DROP" | "TRUNCATE", "TABLE" | "DATABASE" | "SCHEMA"])),
    }
}

/// Puts a space for each comment, a name for each quoted text and a `;` for each backslash command of the client.
fn without_strings_and_comments(sql: &str) -> String {
    let mut code = String::new();
    let mut rest = sql;
    while let Some(at) = rest.find(['\'', '"', '`', '-', '/', '\\']) {
        code += &rest[..at];
        let (first, after_first) = rest[at..].split_at(1);
        let (replacement, remainder) = match first {
            "-" if after_first.starts_with('-') => (" ", after(after_first, "\n")),
            "/" if after_first.starts_with('*') => (" ", after(&after_first[1..], "*/")),
            "-" | "/" => (" ", after_first),
            "\\" => (";", after(after_first, "\n")),
            quote => (" x ", after(after_first, quote)),
        };
        code += replacement;
        rest = remainder;
    }
    code + rest
}

/// What follows the first `end`, or nothing if there is none.
fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_skipped, rest)| rest)
}

/// One line, with a `;` after SQLite's dot commands and T-SQL's `GO`, which end at the end of theirs.
fn join_lines(code: &str) -> String {
    let mut joined = String::new();
    for line in code.lines() {
        let ends_statement = line.starts_with('.') || line.trim() == "GO";
        joined += line;
        joined.push(if ends_statement { ';' } else { ' ' });
    }
    joined
}

#[cfg(test)]
mod tests {
    use crate::testing::Outcome::{self, Passed, Stopped};
    use crate::testing::last_command;

    #[track_caller]
    fn check(line: &str, expected: Outcome) {
        let command = last_command(line);
        assert_eq!(Outcome::of(super::check(&command)), expected, "{line}");
    }

    #[test]
    fn statements() {
        check("psql -c 'drop table a'", Stopped);
        check("psql -c 'select 1; truncate a'", Stopped);
        check("psql -c 'alter table a drop column b'", Stopped);
        check("sqlcmd -Q 'if 1 = 1 drop table a'", Stopped);
        check("psql -c 'alter table a alter b drop default'", Passed);
        check("mysql -e 'drop temporary table a'", Passed);
        check("mysql -e 'select truncate(1.5, 0)'", Passed);
    }

    #[test]
    fn strings_and_comments_are_data() {
        check(r#"psql -c "select '; drop table a'""#, Passed);
        check("psql -c 'select 1 /* ; drop table a */'", Passed);
        check("psql -c '-- drop table a'", Passed);
        check("psql -c '/* b */ drop table \"a\"'", Stopped);
    }

    #[test]
    fn ways_to_give_a_statement() {
        check("psql --command='drop table a'", Stopped);
        check("mysql -e'drop table a'", Stopped);
        check("echo 'drop table a' | psql", Stopped);
        check("sqlite3 a.db <<END\n.headers on\ndrop view a;\nEND", Stopped);
        check("sqlite3 :memory: 'drop table a'", Passed);
        check("echo 'drop table a'", Passed);
    }

    #[test]
    fn other_clients() {
        check("dropdb shop", Stopped);
        check("dropdb --help", Passed);
        check("redis-cli FLUSHALL", Stopped);
        check("mongosh --eval 'db.a.drop()'", Stopped);
    }
}
