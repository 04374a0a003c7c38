//! A policy's statement as the server gets it, and as the parser does.

use super::calls;
use super::tokens::{self, Kind, Token};
use crate::db::validate::dialect::is_listed;
use crate::db::validate::{Rejection, lexer};

/// The built-in ones. Any other would call a stored function.
const OPERATORS: &str = "+ - * / % ^ < > = <= >= <> != || -> ->> #> #>> #- @> <@ && ~ ~* !~ !~* ~~ ~~* !~~ !~~* ^@ @@ \
    & | # << >> <<= >>= &< &> -|- @ <-> =>";
const QUESTION_MARK_OPERATOR: &str = "one of the operators ?, ?|, ?& and @?; write jsonb_exists, jsonb_exists_any, \
    jsonb_exists_all or jsonb_path_exists";
const MAX_BRACKETS: usize = 100;

/// The functions that take an argument of any type.
const OF_ANY_TYPE: &str = "concat concat_ws count json_build_array json_build_object jsonb_build_array \
    jsonb_build_object num_nonnulls num_nulls row to_json to_jsonb";

pub struct ServerText {
    pub sql: String,
    pub parameters: Vec<Place>,
}

/// Whether the server can tell a parameter's type from where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    GivesType,
    /// As in `? IS NULL` and `concat(?)`.
    TakesAnyType,
}

/// Numbers the parameters. It also makes `CAST(a AS CHAR)` a cast to text, as it is in MySQL and SQLite: here it would
/// keep only the first character, and so take 499 for 425.
pub fn for_server(sql: &str) -> ServerText {
    let tokens = tokens::split(lexer::without_terminator(sql));
    let mut text = ServerText {
        sql: String::new(),
        parameters: Vec::new(),
    };
    // The token before each parenthesis or bracket that is open.
    let mut callers = Vec::new();
    let mut before = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.kind == Kind::Space {
            text.sql += token.text;
            continue;
        }
        let following = &tokens[index + 1..];
        match token.text {
            "(" | "[" => callers.push(before.clone()),
            ")" | "]" => drop(callers.pop()),
            _ => {}
        }
        if token.kind == Kind::Parameter {
            text.parameters.push(place_between(&before, following, callers.last()));
            text.sql += &format!(" ${} ", text.parameters.len());
        } else if before == "as" && token.is_word("char") && first_solid(following).is_some_and(|next| next.text == ")")
        {
            text.sql += "text";
        } else {
            text.sql += token.text;
        }
        before = token.text.to_ascii_lowercase();
    }
    text
}

fn place_between(before: &str, following: &[Token<'_>], caller: Option<&String>) -> Place {
    let next_three = following.iter().filter(|token| token.kind != Kind::Space).take(3);
    let words: Vec<String> = next_three.map(|token| token.text.to_ascii_lowercase()).collect();
    let (after, words) = (words.first().map_or("", String::as_str), words.join(" "));
    let is_null_test = words.starts_with("is null") || words == "is not null";
    let is_tested = is_null_test && !is_listed(before, OPERATORS);
    let is_whole_argument = matches!(before, "(" | ",") && matches!(after, ")" | ",");
    if is_tested || (is_whole_argument && caller.is_some_and(|name| is_listed(name, OF_ANY_TYPE))) {
        Place::TakesAnyType
    } else {
        Place::GivesType
    }
}

fn first_solid<'a>(tokens: &'a [Token<'a>]) -> Option<&'a Token<'a>> {
    tokens.iter().find(|token| token.kind != Kind::Space)
}

/// Spaces and plain strings leave the parser no way to split the text otherwise than the server.
pub fn for_parser(sql: &str) -> Result<String, Rejection> {
    let tokens = tokens::split(lexer::without_terminator(lexer::within_length(sql)?));
    lexer::check_nesting(tokens.iter().map(|token| token.text))?;
    // Each `[]` after a type nests it once more, and the parser sets no limit on that.
    if tokens.iter().filter(|token| token.text == "[").count() > MAX_BRACKETS {
        return Err(Rejection::Holds("more than 100 pairs of square brackets"));
    }
    let mut text = String::new();
    let mut open_brackets = 0;
    for (index, token) in tokens.iter().enumerate() {
        check_token(token)?;
        check_sequence(&tokens[index..])?;
        match token.text {
            "[" => open_brackets += 1,
            "]" => open_brackets -= 1,
            // Only a slice, as in `a[1:2]`, has a colon.
            ":" if open_brackets == 0 => return Err(Rejection::Placeholder),
            _ => {}
        }
        match token.kind {
            Kind::Parameter => text += " $1 ",
            Kind::Mark if token.text == ":" => text += " : ",
            Kind::Operator => text += &format!(" {} ", token.text),
            Kind::DollarQuoted => {
                let delimiter = tokens::dollar_delimiter(token.text).unwrap_or_default();
                text += &format!(" '{}' ", "x".repeat(token.text.len() - 2 * delimiter.len()));
            }
            _ => text += token.text,
        }
    }
    calls::check(&tokens)?;
    Ok(text)
}

fn check_token(token: &Token<'_>) -> Result<(), Rejection> {
    let text = token.text;
    if text.contains('\0') {
        return Err(Rejection::Character('\0'));
    }
    match token.kind {
        Kind::Comment => Err(Rejection::Holds("a comment")),
        Kind::OpenQuote => Err(Rejection::Holds("an open quote")),
        Kind::Junk => Err(Rejection::Holds(lexer::LIKE_A_NUMBER)),
        Kind::Word if token.is_word("into") => Err(Rejection::Holds("INTO")),
        Kind::Word if token.is_word("table") => Err(Rejection::Holds("TABLE")),
        Kind::Word => only_of(text, |c| c.is_alphanumeric() || c == '_'),
        // Whether that ends a string depends on its prefix, and on the string before it.
        Kind::Quoted if text.replace(r"\\", "").contains(r"\'") => Err(Rejection::Holds(lexer::BACKSLASH_BEFORE_QUOTE)),
        Kind::Operator if !is_listed(text, OPERATORS) => Err(Rejection::Holds("an operator that is not built in")),
        Kind::Mark if text == ";" => Err(Rejection::Holds("a second statement")),
        Kind::Mark if text == "$" => Err(Rejection::Placeholder),
        Kind::Mark => only_of(text, |c| "()[],.:".contains(c)),
        _ => Ok(()),
    }
}

fn only_of(text: &str, is_allowed: impl Fn(char) -> bool) -> Result<(), Rejection> {
    match text.chars().find(|c| !is_allowed(*c)) {
        Some(character) => Err(Rejection::Character(character)),
        None => Ok(()),
    }
}

/// Looks at the first token together with those after it.
fn check_sequence(tokens: &[Token<'_>]) -> Result<(), Rejection> {
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);
    match (text_at(0), text_at(1)) {
        ("%", "s") => Err(Rejection::Placeholder),
        ("u" | "U", "&") if text_at(2).starts_with(['\'', '"']) => Err(Rejection::Holds("a Unicode escape; use ?")),
        ("?", "|" | "&") | ("@", "?") => Err(Rejection::Holds(QUESTION_MARK_OPERATOR)),
        ("?", _) if first_solid(&tokens[1..]).is_some_and(is_a_value) => Err(Rejection::Holds(QUESTION_MARK_OPERATOR)),
        _ => Ok(()),
    }
}

fn is_a_value(token: &Token<'_>) -> bool {
    token.text.starts_with(['\'', '$', '?'])
}

#[cfg(test)]
mod tests {
    use super::Place::{GivesType, TakesAnyType};
    use super::for_server;

    #[test]
    fn some_places_take_any_type() {
        for (sql, expected) in [
            ("? IS NULL OR a = ?", [TakesAnyType, GivesType]),
            ("a + ? IS NULL OR ? is not null", [GivesType, TakesAnyType]),
            ("? IS DISTINCT FROM a OR a IN (?, 1)", [GivesType, GivesType]),
            ("CONCAT(abs(?), ?)", [GivesType, TakesAnyType]),
        ] {
            assert_eq!(for_server(sql).parameters, expected, "{sql}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn only_a_question_mark_in_the_code_is_a_parameter() {
        for (sql, expected, parameters) in [
            ("a=? AND b=?::int;", "a= $1  AND b= $2 ::int", 2),
            ("'?' \"?\" $$?$$ E'\\'?' /* ? */ -- ?", "'?' \"?\" $$?$$ E'\\'?' /* ? */ -- ?", 0),
            ("CAST(a AS CHAR) = cast(? as char )", "CAST(a AS text) = cast( $1  as text )", 1),
            ("CAST(a AS CHAR(2)), a::char, 'AS CHAR)'", "CAST(a AS CHAR(2)), a::char, 'AS CHAR)'", 0),
        ] {
            let text = for_server(sql);
            assert_eq!((&*text.sql, text.parameters.len()), (expected, parameters));
        }
    }
}
