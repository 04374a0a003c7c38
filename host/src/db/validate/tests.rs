//! What holds in every dialect. Each driver tests its own differences.

use super::Rejection::{Function, Holds, NotSelect, Table};
use super::*;
use crate::db::DRIVERS;

#[track_caller]
fn check(sql: &str, expected: &Result<(), Rejection>) {
    for driver in DRIVERS {
        let checked = check_select(sql, driver.dialect(), &["t".into(), "u".into()]).map(drop);
        assert_eq!(checked, *expected, "{sql} for {}", driver.url_form());
    }
}

#[test]
fn selects_on_granted_tables_pass() {
    for sql in [
        "SELECT 1;\n",
        "select a, count(*) from t where b = ? group by a having max(c) > 1.5e3 order by 1 limit 5",
        "SELECT t.a FROM t JOIN u ON t.id = u.id WHERE EXISTS (SELECT 1 FROM u)",
        "(SELECT a FROM t) UNION SELECT a FROM u",
        "SELECT 'it''s -- not /* a */ comment; @x', .5, 5 %sign(a) FROM t",
        "SELECT CASE WHEN a IS NULL THEN 0 ELSE CAST(a AS DECIMAL(10, 2)) END FROM t WHERE a IN (1, 2)",
        "SELECT REPLACE(a, 'xy', 'z') FROM t",
        "SELECT t.from, SUBSTRING(a FROM 2), EXTRACT(YEAR FROM b) FROM t",
        "WITH a AS (SELECT * FROM t), b AS (SELECT * FROM a) SELECT * FROM b",
        "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 9) SELECT * FROM n",
    ] {
        check(sql, &Ok(()));
    }
}

#[test]
#[rustfmt::skip]
fn everything_else_is_rejected_with_its_cause() {
    for (sql, rejection) in [
        ("", NotSelect),
        ("INSERT INTO t VALUES (1)", NotSelect),
        ("SELECT * FROM t FOR UPDATE", Holds("a locking clause")),
        ("SELECT * FROM secret", Table("secret".into())),
        ("SELECT (SELECT a FROM secret) FROM t", Table("secret".into())),
        ("SELECT * FROM own.secret", Table("secret".into())),
        ("WITH secret AS (SELECT 1) SELECT * FROM own.secret", Table("secret".into())),
        ("SELECT * FROM own.dual", Table("dual".into())),
        ("SELECT * FROM a.b.t", Holds("a name with more parts than a schema, a table and a column")),
        ("SELECT * FROM json_each('[]')", Holds("a table function")),
        ("SELECT sleep(9)", Function("sleep".into())),
        ("SELECT REPLACE(a, 'x', 'yy') FROM t", Function("REPLACE".into())),
        ("SELECT CAST(1 AS CHAR(99999))", Holds("a cast to a very long type")),
        ("WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a", Table("b".into())),
        ("SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a) x, a", Table("a".into())),
        ("WITH a AS (WITH b AS (SELECT 1) SELECT 1) SELECT 1", Holds("a WITH clause inside the scope of another")),
    ] {
        check(sql, &Err(rejection));
    }
}

#[test]
fn the_names_that_only_the_database_can_judge_are_listed() {
    let set = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let expected = Ok(Names {
        schemas: set(&["one", "two"]),
        qualified_columns: set(&["a", "b"]),
        types: set(&["decimal", "date"]),
        qualified_types: set(&[]),
    });
    let sql = "SELECT t.a, two.t.b, c, CAST(d AS DECIMAL(9, 2)), DATE '2026-01-01' FROM one.t";
    for driver in DRIVERS {
        assert_eq!(check_select(sql, driver.dialect(), &["t".into()]), expected);
    }
}

#[test]
fn a_quoted_name_stays_one_name() {
    for driver in DRIVERS {
        let dialect = driver.dialect();
        for name in ["plain", "a`b", "a``b", "a\"b"] {
            let sql = format!("SELECT 1 FROM {}", dialect.quote(name));
            assert_eq!(check_select(&sql, dialect, &[]), Err(Table(name.into())));
        }
    }
}

#[test]
fn a_quoted_function_may_be_a_stored_one() {
    for driver in DRIVERS {
        let name = driver.dialect().quote("abs");
        assert_eq!(
            check_select(&format!("SELECT {name}(1)"), driver.dialect(), &[]),
            Err(Function(name))
        );
    }
}

#[test]
fn text_that_could_hide_something_is_rejected() {
    for driver in DRIVERS {
        for sql in [
            "SELECT 1; SELECT 2",
            "SELECT 1 -- x",
            "SELECT /*! 1 */ 1",
            "SELECT 1 INTO x",
            "SELECT 'open",
            "SELECT 1 end, pw FROM secret",
            "SELECT *, 1 and FROM secret",
            "SELECT interval IS DISTINCT FROM t * abs(ALL peek('x'))",
            "SELECT interval IS DISTINCT FROM t OR (NOT peek(1))",
            "SELECT string(1) 'x'",
            "SELECT *, 1 collate FROM secret",
            "SELECT *, 1 overlaps FROM secret",
            "SELECT (SELECT interval FROM secret) FROM t",
        ] {
            assert!(
                check_select(sql, driver.dialect(), &[]).is_err(),
                "{sql} for {}",
                driver.url_form()
            );
        }
    }
}
