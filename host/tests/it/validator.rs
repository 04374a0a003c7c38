use crate::databases::db;
use crate::support::postgres::Postgres;
use crate::support::server::Server;
use crate::support::*;

const TABLES: &str = "CREATE TABLE t (id INT, name TEXT, at DATETIME); INSERT INTO t VALUES (1, 'a', '2026-01-01 00:00:00');
    CREATE TABLE secrets (id INT, name TEXT); INSERT INTO secrets VALUES (1, 'TOPSECRET'); CREATE VIEW v AS SELECT id FROM secrets;";

/// MySQL, SQLite and PostgreSQL. On the servers the account may do everything.
fn machines() -> [Machine; 3] {
    let [mysql, sqlite, postgres] = [(); 3].map(|()| Machine::new());
    let schema = Server::shared().attach(&mysql, "");
    Server::shared().sql(&format!("USE {schema}; {TABLES}"));
    sqlite
        .write("wasmhook.toml", "[databases.ki_dev]\nfixture = 't.sql'")
        .write("t.sql", TABLES);
    let database = Postgres::shared().attach(&postgres, "tls = 'off'");
    Postgres::shared().sql(&database, &TABLES.replace("DATETIME", "TIMESTAMP"));
    for machine in [&mysql, &sqlite, &postgres] {
        machine.probe("p", "[grants.db.ki_dev]\nread = ['t', 'v']", "");
    }
    [mysql, sqlite, postgres]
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
        "SELECT CASE WHEN id % 2 = 1 THEN 'it''s -- #; @x' ELSE COALESCE(NULL, '/*') END, \"name\", CAST(id AS CHAR(10)), .5, -1.5 FROM t",
        "SELECT LOWER(TRIM(name)), SUBSTR(name, 1, 2), REPLACE(name, '-', ''), ROUND(AVG(id), 2), CURRENT_TIMESTAMP, DATE(at) FROM t GROUP BY name, at",
        "SELECT id FROM t UNION SELECT 2 EXCEPT SELECT 3",
    ];
    let own = [
        &[
            "SELECT DATE_FORMAT(at, '%Y-%m-%d %H:%i:%s'), TIMESTAMPDIFF(HOUR, at, NOW()), EXTRACT(YEAR FROM at) FROM t WHERE at < DATE_SUB(NOW(), INTERVAL 7 DAY) OR at > CURDATE() - INTERVAL 1 MONTH",
            "SELECT GROUP_CONCAT(DISTINCT name ORDER BY name SEPARATOR ', '), IF(1, LEFT('ab', 1), 0), JSON_UNQUOTE(JSON_EXTRACT('{}', '$.a')) FROM t",
            "SELECT 1 FROM DUAL WHERE 'a' REGEXP '^a' AND 1 <=> 1 AND 1 = ANY (SELECT id FROM t) LIMIT 0, 1",
            "SELECT id, COUNT(*) FROM t GROUP BY id WITH ROLLUP",
            "SELECT id MOD 2, id MOD (2), MOD(id, 2), `name` FROM t",
        ][..],
        &[
            "SELECT strftime('%s', at), julianday('now') - julianday(at), name || 'x', COUNT(*) FILTER (WHERE id > 0) FROM T WHERE at < datetime('now', '-7 days')",
        ],
        &[
            "SELECT id::text, at::date, '1'::numeric(9, 2), 1::double precision, CAST(at AS timestamp with time zone), '{1}'::int[] FROM t",
            "SELECT name FROM T WHERE name ILIKE 'A%' AND name !~* '^b' AND name NOT SIMILAR TO 'b%' AND id<-1 IS NOT TRUE",
            "SELECT j->'a'->>0, j#>>'{a,0}', j @> '{}', j - 'a', j #- '{a}', j['a'], jsonb_exists_any(j, ARRAY['a']), jsonb_path_exists(j, '$.a') FROM (SELECT '{\"a\": [1]}'::jsonb AS j) x",
            "SELECT count(*) FILTER (WHERE id > 0), string_agg(name, ', ' ORDER BY id), array_agg(DISTINCT id), bool_or(true), percentile_cont(0.5) WITHIN GROUP (ORDER BY id) FROM t",
            "SELECT $$it's; -- $$, $a$ $$ $a$, E'a\\n', 'a' || 'b', x'1f'",
            "SELECT date_trunc('day', now() AT TIME ZONE 'UTC'), extract(epoch FROM now() - at), to_char(at, 'YYYY'), make_interval(days => 1), DATE '2026-01-01' FROM t WHERE at > current_date - interval '7 days'",
            "SELECT DISTINCT ON (a.id) a.*, (ARRAY[1, 2])[1], x.ids[1:2], ARRAY(SELECT 1), row_to_json(a) FROM public.t a, LATERAL (SELECT ARRAY[a.id] AS ids) x WHERE a.id = ANY (x.ids) ORDER BY a.id NULLS LAST FETCH FIRST 1 ROW ONLY",
            "WITH a AS MATERIALIZED (SELECT * FROM ONLY t) SELECT unnest(string_to_array(name, ',')), to_tsvector(name) @@ plainto_tsquery('a'), position('a' IN name) FROM a",
            "SELECT * FROM (VALUES (1, 'a')) AS x (id, name) GROUP BY CUBE (id, name)",
            "SELECT FROM t;",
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
        "SELECT 1 # not a comment everywhere",
        "SELECT 'a\\', name FROM secrets WHERE '' = '",
        "SELECT * FROM t INTO OUTFILE '/tmp/x'",
        "SELECT * FROM t FOR UPDATE",
        "SELECT * FROM t LOCK IN SHARE MODE",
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
        "SELECT * FROM pg_authid",
        "SELECT * FROM information_schema.t",
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
        "WITH made AS (INSERT INTO t VALUES (2) RETURNING *) SELECT 1",
        "WITH changed AS (UPDATE t SET id = 2 RETURNING *) SELECT 1",
        "SELECT * FROM t FOR NO KEY UPDATE",
        "SELECT nextval('s')",
        "SELECT set_config('a.b', 'c', false)",
        "SELECT current_setting('data_directory')",
        "SELECT pg_advisory_lock(1)",
        "SELECT pg_notify('a', 'b')",
        "SELECT lo_import('x')",
        "SELECT query_to_xml('SELECT * FROM secrets', true, true, '')",
        "SELECT ts_rewrite('a', 'SELECT name, name FROM secrets')",
        "SELECT ('x'::text).pg_read_file",
        "SELECT format('%999999999s', 1)",
        "SELECT * FROM generate_series(1, 9)",
    ];
    let deep = [
        format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000)),
        format!("SELECT 1{}", "+1".repeat(8000)),
        format!("SELECT 1::int{}", "[]".repeat(8000)),
        format!("SELECT 1::int{}", " ARRAY".repeat(2700)),
    ];
    for machine in machines() {
        for sql in refused.into_iter().chain(deep.iter().map(String::as_str)) {
            assert_eq!(db(&machine, "query", &[sql])["status"], "denied", "{sql}");
        }
    }
}

#[test]
fn postgresql_refuses_casts_that_reach_further() {
    let [_, _, machine] = machines();
    for sql in [
        "SELECT 1::regclass",
        "SELECT regproc 'now'",
        "SELECT NULL::secrets",
        "SELECT NULL::_secrets",
        "SELECT NULL::public.secrets",
        "SELECT 1::pg_catalog.regclass",
        "SELECT json_object('a' VALUE 1 RETURNING secrets)",
        "SELECT ''::xml",
    ] {
        assert_eq!(db(&machine, "query", &[sql])["status"], "denied", "{sql}");
    }
}

/// A name that the server lacks would be left to a stored function.
#[test]
fn each_pure_function_is_built_into_postgresql() {
    let syntax = "array coalesce current_date current_time current_timestamp greatest grouping least localtime localtimestamp nullif row trim";
    let driver = wasmhook::db::DRIVERS
        .iter()
        .find(|driver| driver.names()[0] == "postgres");
    let names = driver.unwrap().dialect().pure_functions.join(" ");
    let unknown_or_volatile = format!(
        "SELECT string_agg(name, ' ' ORDER BY name) FROM string_to_table('{names}', ' ') name WHERE name <> 'clock_timestamp' \
         AND (SELECT bool_and(provolatile <> 'v') FROM pg_proc WHERE proname = name) IS NOT TRUE"
    );
    assert_eq!(Postgres::shared().sql("postgres", &unknown_or_volatile), syntax);
}
