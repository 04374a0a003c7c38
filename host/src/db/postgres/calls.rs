//! A second check of function calls, made on the tokens alone. It holds where the parser takes a call for something else.

use super::dialect::{DIALECT, PLAIN_TYPES};
use super::tokens::{Kind, Token};
use crate::db::validate::Rejection;
use crate::db::validate::dialect::is_listed;

/// The words that a parenthesis can follow in a SELECT, apart from the names of pure functions and types.
/// `replace` is among them, since the checker judges it by its arguments.
const KEYWORDS: &str = "all and any as between both by case cast cube distinct else escape except exists extract filter \
    first for from group having ilike in intersect join lateral leading like limit materialized next not offset on only or \
    over overlaps overlay placing position replace rollup select sets some symmetric then to trailing union using values \
    varying when where zone";

pub fn check(tokens: &[Token<'_>]) -> Result<(), Rejection> {
    let solid: Vec<&Token<'_>> = tokens.iter().filter(|token| token.kind != Kind::Space).collect();
    for (index, name) in solid.iter().enumerate() {
        let (before, after) = (&solid[..index], &solid[index + 1..]);
        let is_name = name.kind == Kind::Word || name.text.starts_with('"');
        let opens_list = after.first().is_some_and(|next| next.text == "(");
        if is_name && opens_list && !is_known(name) && !follows_type_or_alias_mark(before) && !defines_cte(after) {
            return Err(Rejection::Function(name.text.into()));
        }
    }
    Ok(())
}

fn is_known(name: &Token<'_>) -> bool {
    let word = name.text.to_ascii_lowercase();
    DIALECT.is_pure(&word) || is_listed(&word, KEYWORDS) || is_listed(&word, PLAIN_TYPES)
}

/// As in `a::vector(3)`, `t AS x (a)` and `(VALUES (1)) x (a)`.
fn follows_type_or_alias_mark(before: &[&Token<'_>]) -> bool {
    before
        .last()
        .is_some_and(|token| token.is_word("as") || token.text == "::" || token.text == ")")
}

/// As in `WITH n (i) AS (…)`.
fn defines_cte(after: &[&Token<'_>]) -> bool {
    let mut past_columns = after.iter().skip_while(|token| token.text != ")").skip(1);
    let has_as = past_columns.next().is_some_and(|token| token.is_word("as"));
    let opening = past_columns.find(|token| !token.is_word("not") && !token.is_word("materialized"));
    has_as && opening.is_some_and(|token| token.text == "(")
}

#[cfg(test)]
mod tests {
    use super::super::tokens::split;
    use super::*;

    #[test]
    fn a_name_before_a_parenthesis_must_be_known_or_no_call() {
        for (sql, refused) in [
            (
                "SELECT count(*), a::vector(3) FROM (VALUES (1)) x (a), t AS y (b) WHERE a IN (1)",
                None,
            ),
            ("WITH n (i) AS NOT MATERIALIZED (SELECT 1) SELECT 1", None),
            ("SELECT peek (a) AS b", Some("peek")),
            ("SELECT \"abs\"(a)", Some("\"abs\"")),
            ("SELECT concat(variadic xor(1))", Some("xor")),
            ("SELECT a ORDER BY a USING OPERATOR(other.<)", Some("OPERATOR")),
        ] {
            assert_eq!(
                check(&split(sql)).err(),
                refused.map(|name| Rejection::Function(name.into()))
            );
        }
    }
}
