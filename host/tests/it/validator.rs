use crate::databases::db;
use crate::support::server::Server;
use crate::support::*;

const TABLES: &str = "CREATE TABLE t (id INT, name TEXT, at DATETIME); INSERT INTO t VALUES (1, 'a', '2026-01-01 00:00:00');
    CREATE TABLE secrets (id INT, name TEXT); INSERT INTO secrets VALUES (1, 'TOPSECRET'); CREATE VIEW v AS SELECT id FROM secrets;";

/// On MySQL the account may do everything.
fn machines() -> [Machine; 2] {
    let [server, sqlite] = [Machine::new(), Machine::new()];
    let schema = Server::shared().attach(&server, "");
    Server::shared().sql(&format!("USE {schema}; {TABLES}"));
    sqlite
        .write("wasmhook.toml", "[databases.ki_dev]\nfixture = 't.sql'")
        .write("t.sql", TABLES);
    [server, sqlite].map(|machine| {
        (
            machine
                .probe("p", "[grants.db.ki_dev]\nread = ['t', 'v']", "")
                .dir
                .exists(),
            machine,
        )
            .1
    })
}

#[test]
fn the_selects_that_people_write_pass() {
    let both = [
        "select * from t;",
        "SELECT a.id, COUNT(DISTINCT b.name) FROM t a LEFT JOIN t b ON a.id = b.id WHERE a.id BETWEEN 0 AND 1e3 GROUP BY a.id HAVING COUNT(*) > 0 ORDER BY 1 DESC LIMIT 5 OFFSET 0",
        "SELECT id FROM t WHERE id IN (SELECT id FROM v) AND NOT EXISTS (SELECT 1 FROM t WHERE name LIKE '%s%' OR name IS NULL)",
        "WITH a AS (SELECT * FROM t), b AS (SELECT * FROM a) SELECT COUNT(*) FROM b",
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT SUM(i) FROM n",
        "SELECT * FROM (WITH a AS (SELECT id FROM t) SELECT id FROM a) x",
        "SELECT ROW_NUMBER() OVER (PARTITION BY name ORDER BY id), SUM(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM t",
        "SELECT CASE WHEN id % 2 = 1 THEN 'it''s -- #; @x' ELSE COALESCE(NULL, '/*') END, `name`, CAST(id AS CHAR(10)), .5, -1.5 FROM t",
        "SELECT LOWER(TRIM(name)), SUBSTR(name, 1, 2), REPLACE(name, '-', ''), ROUND(AVG(id), 2), CURRENT_TIMESTAMP, DATE(at) FROM t GROUP BY name, at",
        "SELECT id FROM t UNION SELECT 2 EXCEPT SELECT 3",
    ];
    let own = [
        &[
            "SELECT DATE_FORMAT(at, '%Y-%m-%d %H:%i:%s'), TIMESTAMPDIFF(HOUR, at, NOW()), EXTRACT(YEAR FROM at) FROM t WHERE at < DATE_SUB(NOW(), INTERVAL 7 DAY) OR at > CURDATE() - INTERVAL 1 MONTH",
            "SELECT GROUP_CONCAT(DISTINCT name ORDER BY name SEPARATOR ', '), IF(1, LEFT('ab', 1), 0), JSON_UNQUOTE(JSON_EXTRACT('{}', '$.a')) FROM t",
            "SELECT 1 FROM DUAL WHERE 'a' REGEXP '^a' AND 1 <=> 1 AND 1 = ANY (SELECT id FROM t) LIMIT 0, 1",
            "SELECT id, COUNT(*) FROM t GROUP BY id WITH ROLLUP",
            "SELECT id MOD 2, id MOD (2), MOD(id, 2) FROM t",
        ][..],
        &[
            "SELECT strftime('%s', at), julianday('now') - julianday(at), name || 'x', COUNT(*) FILTER (WHERE id > 0) FROM T WHERE at < datetime('now', '-7 days')",
        ],
    ];
    for (machine, own) in machines().iter().zip(own) {
        for sql in both.iter().chain(own) {
            assert_eq!(db(machine, "query", &[sql])["error"], serde_json::Value::Null, "{sql}");
        }
    }
}

#[test]
fn all_else_is_denied() {
    let refused = [
        "",
        "SELECT * FROM secrets",
        "SELECT * FROM t, secrets",
        "SELECT (SELECT name FROM secrets)",
        "SELECT * FROM t ORDER BY (SELECT 1 FROM secrets)",
        "SELECT 1 UNION SELECT name FROM `secrets`",
        "WITH secrets AS (SELECT * FROM secrets) SELECT * FROM t, secrets.x",
        "SELECT * FROM (WITH secrets AS (SELECT 1) SELECT 1) a, secrets",
        "WITH a AS (SELECT * FROM secrets), secrets AS (SELECT 1) SELECT * FROM a",
        "SELECT * FROM mysql.user",
        "SELECT * FROM other.t",
        "SELECT * FROM sqlite_master",
        "SELECT * FROM pragma_table_info('secrets')",
        "SELECT 1 WHERE 1 IN secrets",
        "SELECT * FROM (TABLE secrets) x",
        "SELECT name, 1e1from secrets",
        "SELECT name, 1.from secrets",
        "SELECT name, \\Nfrom secrets",
        "SELECT 1; DELETE FROM t",
        "DELETE FROM t",
        "WITH a AS (SELECT 1) DELETE FROM t",
        "SET @a = 1",
        "ATTACH 'x' AS x",
        "SHOW TABLES",
        "SELECT 1 /*! , (SELECT name FROM secrets) */",
        "SELECT 1 /*M! , 2 */",
        "SELECT 1 -- x",
        "SELECT 1 # x",
        "SELECT 'a\\', name FROM secrets WHERE '' = '",
        "SELECT * FROM t INTO OUTFILE '/tmp/x'",
        "SELECT * FROM t FOR UPDATE",
        "SELECT * FROM t LOCK IN SHARE MODE",
        "SELECT @@version",
        "SELECT @a := 1",
        "SELECT :name",
        "SELECT SLEEP(1)",
        "SELECT LOAD_FILE('x')",
        "SELECT GET_LOCK('a', 1)",
        "SELECT BENCHMARK(1, 1)",
        "SELECT REPEAT('a', 9)",
        "SELECT LPAD('a', 9, 'b')",
        "SELECT REPLACE(name, 'a', name) FROM t",
        "SELECT CAST(1 AS BINARY(99999999))",
        "SELECT `abs`(1)",
        "SELECT x.abs(1)",
        "SELECT load_extension('x')",
        "SELECT NEXT VALUE FOR s",
    ];
    let deep = [
        format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000)),
        format!("SELECT 1{}", "+1".repeat(8000)),
    ];
    for machine in machines() {
        for sql in refused.into_iter().chain(deep.iter().map(String::as_str)) {
            assert_eq!(db(&machine, "query", &[sql])["status"], "denied", "{sql}");
        }
    }
}

/// The account may read `t` alone, so error 1142 is the server's own word that an accepted statement reached further.
#[test]
fn nothing_accepted_reaches_an_ungranted_table_on_the_server() {
    let (machine, server, mut rng) = (Machine::new(), Server::shared(), fastrand::Rng::with_seed(6));
    let schema = server.attach(&machine, "");
    let account = |host| {
        format!(
            "CREATE USER narrow@'{host}' IDENTIFIED BY '{}'; GRANT SELECT ON t TO narrow@'{host}';",
            server::PASSWORD
        )
    };
    server.sql(&format!(
        "USE {schema}; {TABLES} {}",
        ["localhost", "127.0.0.1"].map(account).concat()
    ));
    machine
        .write(
            "wasmhook.toml",
            machine.read("wasmhook.toml").replace("hooks@", "narrow@"),
        )
        .probe("p", "[grants.db.ki_dev]\nread = ['t']", "");
    let shapes = [
        "SELECT * FROM T",
        "SELECT 1 FROM T a JOIN T b",
        "SELECT ( Q )",
        "SELECT 1 FROM ( Q ) x",
        "Q UNION Q",
        "( Q )",
        "SELECT 1 WHERE 1 IN ( Q )",
        "WITH T AS ( Q ) Q",
        "WITH RECURSIVE T AS ( Q ) Q",
        "WITH T AS ( Q ) , T AS ( Q ) Q",
        "SELECT id FROM T ORDER BY ( Q )",
        "SELECT 1 FROM t , ( T )",
    ];
    let noise = [
        "'",
        "\"",
        "`",
        "\\",
        "1e1",
        "1.",
        "0x1",
        "x'",
        "_utf8",
        "\u{a0}",
        "\t",
        "AS",
        ",",
        "FROM",
        "secrets",
        "STRAIGHT_JOIN",
        "ALL",
        "BINARY",
        "(",
        ")",
        ".",
    ];
    let mut accepted = 0;
    for _ in 0..scale(400, 20_000) {
        let mut words = vec!["Q"];
        for depth in 0..3 {
            let grow = |word| {
                if word == "Q" {
                    shapes[rng.usize(..if depth == 2 { 2 } else { shapes.len() })]
                        .split(' ')
                        .collect()
                } else {
                    vec![word]
                }
            };
            words = words.into_iter().flat_map(grow).collect();
        }
        let mut spell = |word: &str| match (word, rng.u8(..40)) {
            ("T", _) => ["t ", "t ", "t ", "t ", "secrets ", "Secrets ", "`secrets` "][rng.usize(..7)].to_owned(),
            (_, 0) => format!("{}{word}{}", noise[rng.usize(..noise.len())], [" ", ""][rng.usize(..2)]),
            _ => format!("{word} "),
        };
        let sql: String = words.into_iter().map(&mut spell).collect();
        let answer = db(&machine, "query", &[&sql]);
        accepted += usize::from(answer["status"] != "denied");
        assert!(!answer["error"].to_string().contains("error 1142"), "{sql}: {answer}");
    }
    assert!(accepted > 30, "only {accepted} statements reached the server");
}
