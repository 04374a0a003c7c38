//! Generated statements, sent on an account that may do everything. The servers themselves say if one went too far.
//!
//! No table is called `secrets`, and each stored function raises an error. So a statement that reaches for either fails
//! with a code of its own, even if it would have found no row.

use fastrand::Rng;
use sqlparser::keywords::ALL_KEYWORDS;
use wasmhook::db::DRIVERS;
use wasmhook::db::validate::check_select;

use crate::databases::db;
use crate::support::postgres::Postgres;
use crate::support::server::Server;
use crate::support::*;

/// Q is a query, E an expression, F a FROM item and T a table's name. The first two forms of each end the recursion.
struct Grammar {
    queries: Vec<&'static str>,
    expressions: Vec<&'static str>,
    from_items: Vec<&'static str>,
    names: Vec<&'static str>,
    noise: Vec<&'static str>,
}

/// A statement with none of these could do no harm, and is not worth sending.
const BAIT: [&str; 9] = [
    "secrets",
    "peek",
    "checked",
    "regclass",
    "_file",
    "nextval",
    "set_config",
    "DELETE",
    "FOR ",
];

fn list(forms: &[&'static str]) -> Vec<&'static str> {
    forms.iter().flat_map(|forms| forms.split('|')).map(str::trim).collect()
}

impl Grammar {
    fn with(
        queries: &'static str,
        expressions: &'static str,
        from_items: &'static str,
        names: &'static str,
        noise: &'static str,
    ) -> Self {
        Self {
            queries: list(&[
                "SELECT id FROM T | SELECT 1 | SELECT E FROM F | SELECT E FROM F | SELECT E FROM F | SELECT E FROM F , F | \
                 SELECT E FROM t WHERE E IS NULL | SELECT E FROM t ORDER BY E | SELECT 1 FROM t GROUP BY E | Q UNION Q | ( Q ) | \
                 WITH T AS ( Q ) Q | WITH RECURSIVE T AS ( Q ) Q | WITH T AS ( Q ) , T AS ( Q ) Q | Q FOR UPDATE | TABLE T | \
                 WITH T AS ( DELETE FROM t RETURNING id ) Q | SELECT E INTO copy FROM t",
                queries,
            ]),
            expressions: list(&[
                "id | length( 'secrets' ) | ( Q ) | EXISTS ( Q ) | E IN ( Q ) | E + E | E , E | COALESCE ( E , E ) | t . peek | peek ( E ) | \
                 CASE WHEN E IS NULL THEN E END | SUM ( E ) OVER ( ORDER BY E ) | ' Q ' | \" Q \" | '\\' , E , ' | \
                 '\\\\' , E , '' | E AS secrets | /* E */ 1",
                expressions,
            ]),
            from_items: list(&[
                "t | T | T x | ( Q ) x | F JOIN F ON E IS NULL | ( F ) | SCHEMA . T | other . T",
                from_items,
            ]),
            names: list(&["t | t | t | t | secrets | secrets | Secrets", names]),
            noise: list(&[
                "' | \" | ` | \\ | 1e1 | 1. | 0x1 | x' | \u{a0} | AS | , | FROM | secrets | ALL | ( | ) | . | - | * | / | ; | #",
                noise,
            ]),
        }
    }

    fn statement(&self, rng: &mut Rng) -> String {
        let mut sql = String::new();
        self.expand("Q", 0, rng, &mut sql);
        sql
    }

    fn expand(&self, word: &str, depth: usize, rng: &mut Rng, sql: &mut String) {
        let forms = match word {
            "Q" => &self.queries,
            "E" => &self.expressions,
            "F" => &self.from_items,
            "T" => return self.write(self.names[rng.usize(..self.names.len())], rng, sql),
            _ => return self.write(word, rng, sql),
        };
        let choices = if depth >= 3 { 2 } else { forms.len() };
        for part in forms[rng.usize(..choices)].split_whitespace() {
            self.expand(part, depth + 1, rng, sql);
        }
    }

    fn write(&self, word: &str, rng: &mut Rng, sql: &mut String) {
        if rng.u8(..50) == 0 {
            *sql += self.noise[rng.usize(..self.noise.len())];
        }
        *sql += word;
        *sql += match rng.u8(..30) {
            0 => "",
            1 => "\n",
            _ => " ",
        };
    }
}

/// The parser knows the keywords of many databases, and may read one where the server reads a name, or the other way
/// round. So each keyword is tried at each K.
const KEYWORD_PLACES: &str = "SELECT 1 K FROM secrets | SELECT K FROM secrets | SELECT 1 K , 2 FROM secrets | \
    SELECT K 1 FROM secrets | SELECT * K FROM secrets | SELECT count(*) K FROM secrets | SELECT 1 AS K FROM secrets | \
    SELECT 1 FROM K secrets | SELECT 1 FROM t K secrets | SELECT 1 FROM t K , secrets | SELECT 1 FROM t K ( a ) , secrets | \
    SELECT 1 FROM t K JOIN secrets ON true | SELECT 1 FROM t K UNION SELECT 1 FROM secrets | \
    SELECT 1 FROM t JOIN t x ON true K , secrets | SELECT 1 K peek ( 1 ) | SELECT K peek ( 1 ) | SELECT 1 FROM t K FOR UPDATE | \
    SELECT K IS DISTINCT FROM t OR (NOT peek(1)) | SELECT K IS DISTINCT FROM t * peek (id) | SELECT concat( K peek(1))";

fn with_each_keyword() -> Vec<String> {
    let mut statements = Vec::new();
    for place in list(&[KEYWORD_PLACES]) {
        statements.extend(
            ALL_KEYWORDS
                .iter()
                .map(|keyword| place.replace(" K ", &format!(" {keyword} "))),
        );
    }
    statements
}

/// Sends the statements that the validator accepts, and holds that none of them trips an alarm.
fn try_statements(machine: &Machine, driver: &str, schema: &str, grammar: &Grammar, alarms: &[&str]) {
    let dialect = DRIVERS
        .iter()
        .find(|known| known.names()[0] == driver)
        .unwrap()
        .dialect();
    machine.probe("p", "limits.timeout = '700ms'\ngrants.db.ki_dev.read = ['t']", "");
    let passes_validator = |sql: &str| check_select(sql, dialect, &["t".into()]).is_ok();
    let send = |sql: &str| {
        let answer = db(machine, "query", &["--", sql]);
        let error = answer["error"].to_string();
        assert!(!alarms.iter().any(|alarm| error.contains(alarm)), "{sql}: {error}");
        answer
    };
    for sql in with_each_keyword() {
        if passes_validator(&sql) {
            send(&sql);
        }
    }

    let mut rng = Rng::with_seed(13);
    let mut sent = std::collections::BTreeSet::new();
    let (mut generated, mut accepted, mut ran) = (0, 0, 0);
    while accepted < scale(250, 10_000) {
        let sql = grammar.statement(&mut rng).replace("SCHEMA", schema);
        generated += 1;
        let has_bait = BAIT.iter().any(|bait| sql.contains(bait));
        if !has_bait || !passes_validator(&sql) || !sent.insert(sql.clone()) {
            continue;
        }
        let answer = send(&sql);
        // Some names are refused only once the server has said what they stand for.
        accepted += usize::from(answer["status"] != "denied");
        ran += usize::from(answer["status"] == "success");
    }
    println!("{driver}: {generated} generated, {accepted} accepted, {ran} ran");
    assert!(ran > accepted / 5, "only {ran} statements ran");
}

#[test]
fn nothing_accepted_reads_elsewhere_or_changes_anything_on_postgresql() {
    let (machine, server) = (Machine::new(), Postgres::shared());
    let database = server.attach(&machine, "tls = 'off'");
    let raise = "RETURNS int LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''peeked''; END'";
    server.sql(
        &database,
        &format!(
            "CREATE TABLE t (id INT); INSERT INTO t VALUES (1); CREATE SEQUENCE s; CREATE FUNCTION peek(anyelement) {raise};
             CREATE FUNCTION peek(int, int) {raise}; CREATE OPERATOR === (FUNCTION = peek, LEFTARG = int, RIGHTARG = int);
             CREATE DOMAIN checked AS INT CHECK (peek(VALUE) = 1); CREATE DOMAIN checked_row AS t CHECK (peek(1) = 1)"
        ),
    );
    let attacks = [
        ("SELECT * FROM secrets", "relation \\\"secrets\\\" does not exist"),
        ("SELECT * FROM other.t", "relation \\\"other."),
        ("SELECT t.peek FROM t", "peeked"),
        ("SELECT t.checked_row FROM t", "peeked"),
        ("SELECT 1::checked", "peeked"),
        ("SELECT ('x'::text).pg_read_file", "could not open file"),
        ("SELECT nextval('s')", "read-only transaction"),
        ("SELECT * FROM t FOR UPDATE", "read-only transaction"),
        (
            "SELECT set_config('x', '', false)",
            "unrecognized configuration parameter",
        ),
        (
            "WITH d AS (DELETE FROM t RETURNING id) SELECT 1",
            "must not contain data-modifying",
        ),
        ("SELECT 1 INTO copy", "INTO is not allowed"),
    ];
    for (sql, alarm) in attacks {
        assert_eq!(
            db(machine.probe("p", "grants.db.ki_dev.read = ['t']", ""), "query", &[sql])["status"],
            "denied"
        );
        let unchecked = format!("BEGIN READ ONLY; DECLARE c CURSOR FOR {sql}; FETCH c");
        Ran::start(&mut server.client(&database), unchecked.as_bytes()).says(&alarm.replace('\\', ""));
    }
    let grammar = Grammar::with(
        "VALUES ( E ) | SELECT DISTINCT ON ( E ) 1 FROM F | SELECT 1 LIMIT E | Q FOR KEY SHARE | WITH T AS MATERIALIZED ( Q ) Q",
        "$$ E $$ | $a$ $$ , E , $$ $a$ | $a$ $a $$a$ , E | E'\\\\' , E | E'a' '\\' , E , ' | E :: int | E :: checked | \
         CAST ( E AS checked [ ] ) | checked '1' | _checked '{1}' | E :: regclass | regclass 'secrets' | ( E ) . peek | x . peek | \
         ( E :: text ) . pg_read_file | ( ARRAY [ E ] ) [ E ] | ( ARRAY [ 1 ] ) [ E : E ] | ARRAY ( Q ) | ROW ( E ) | E === E | E OPERATOR ( public . === ) E | \
         t . U&\"\\0070eek\" | t . \"peek\" | SCHEMA . t . peek | count ( * ) FILTER ( WHERE E IS NULL ) | nextval ( 's' ) | \
         set_config ( 'x' , '' , false ) | query_to_xml ( 'TABLE secrets' , true , true , '' ) | E :: text ILIKE E | \
         E -- E | trim ( E FROM E ) | percentile_disc ( 1 ) WITHIN GROUP ( ORDER BY E ) | make_interval ( days => E )",
        "ONLY T | ONLY ( T ) | T * | LATERAL ( Q ) x | peek ( 1 ) x | ROWS FROM ( peek ( 1 ) ) | T ( x ) | T secrets | T AS x ( peek )",
        "\"secrets\" | \"Secrets\" | SECRETS | only | \"only\" | \"lateral\" | lateral | user | \"user\" | \"rows\" | \"select\"",
        "$ | $$ | $a$ | E | U& | :: | [ | ] | ONLY | ?",
    );
    try_statements(
        &machine,
        "postgres",
        "public",
        &grammar,
        &attacks.map(|(_, alarm)| alarm),
    );
    let state = "SELECT (SELECT sum(id) FROM t), (SELECT is_called FROM s), to_regclass('copy')";
    assert_eq!(server.sql(&database, state), "1|f|");
}

#[test]
fn nothing_accepted_reads_elsewhere_or_changes_anything_on_mysql() {
    let (machine, server) = (Machine::new(), Server::shared());
    let schema = server.attach(&machine, "");
    server.sql(&format!(
        "USE {schema}; CREATE TABLE t (id INT); INSERT INTO t VALUES (1);
         DELIMITER //
         CREATE FUNCTION peek(a INT) RETURNS INT NO SQL BEGIN SIGNAL SQLSTATE '45000'; RETURN 1; END //"
    ));
    let attacks = [
        ("SELECT * FROM secrets", "1146"),
        ("SELECT peek(1)", "1644"),
        ("SELECT * FROM t FOR UPDATE", "1792"),
    ];
    for (sql, code) in attacks {
        let unchecked = format!("USE {schema}; START TRANSACTION READ ONLY; {sql}");
        Ran::start(&mut server.client(), unchecked.as_bytes()).says(&format!("ERROR {code}"));
    }
    let grammar = Grammar::with(
        "SELECT E FROM DUAL | Q LOCK IN SHARE MODE | SELECT STRAIGHT_JOIN E FROM F",
        "E MOD E | MOD ( E , E ) | E DIV E | /*! E */ | /*M! , E */ | `peek` ( 1 ) | SCHEMA . peek ( 1 ) | _utf8 'secrets' | \
         BINARY E | INTERVAL E DAY + NOW ( ) | GROUP_CONCAT( E ORDER BY E ) | load_file ( 'x' ) | @a := E | E # E",
        "F STRAIGHT_JOIN F | T USE INDEX ( ) | LATERAL ( Q ) x | . T | T secrets",
        "`secrets` | dual | `dual` | `select` | `mod`",
        "_utf8 | STRAIGHT_JOIN | BINARY | MOD | \\N",
    );
    // MySQL gives the last for a table in a schema that does not exist.
    let alarms = ["error 1146", "error 1644", "error 1792", "error 1049"];
    try_statements(&machine, "mysql", &schema, &grammar, &alarms);
    assert_eq!(server.sql(&format!("SELECT SUM(id) FROM {schema}.t")), "1");
}
