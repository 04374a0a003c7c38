//! `.env` files, read as python-dotenv reads them. dotenvy expands `$word` and refuses spaces, which changes passwords.

use std::collections::HashMap;
use std::path::Path;
use std::{env, iter};

use super::Mistake;
use crate::base::text::line_at;
use crate::base::{disk, places};

/// The real environment, then the directory's `.env`, then the user's.
pub struct Secrets(Vec<EnvFile>);

#[derive(Default)]
struct EnvFile {
    values: HashMap<String, String>,
    /// Lines that python-dotenv would skip, each with the name that it seems to set.
    skipped: Vec<(Option<String>, Mistake)>,
}

impl Secrets {
    pub fn read(dir: &Path) -> Result<Self, Mistake> {
        let mut files = Vec::new();
        for path in iter::once(dir.to_owned()).chain(places::config().ok().filter(|user| user != dir)) {
            let path = path.join(".env");
            // A virtual environment is often called `.env`.
            let read = if path.is_dir() {
                Ok(None)
            } else {
                disk::optional(disk::read_text(&path))
            };
            let read = read.map_err(|error| Mistake::in_file(&path, format!("cannot be read: {error}")))?;
            files.extend(read.map(|(text, _)| EnvFile::parse(&path, &text)));
        }
        Ok(Self(files))
    }

    /// A skipped line that names the variable is an error, since its default would be the wrong account.
    pub fn get(&self, name: &str) -> Result<Option<String>, Mistake> {
        if let Ok(value) = env::var(name) {
            return Ok(Some(value));
        }
        for file in &self.0 {
            if let Some(value) = file.values.get(name) {
                return Ok(Some(value.clone()));
            }
            if let Some((_, mistake)) = file.skipped.iter().find(|(key, _)| key.as_deref() == Some(name)) {
                return Err(mistake.clone());
            }
        }
        Ok(None)
    }

    pub fn skipped(&self) -> impl Iterator<Item = &Mistake> {
        self.0.iter().flat_map(|file| &file.skipped).map(|(_, mistake)| mistake)
    }
}

impl EnvFile {
    fn parse(path: &Path, text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut file = Self::default();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let key = take_key(&mut rest);
            let value = take_value(&mut rest);
            let (tail, next) = rest.split_once('\n').unwrap_or((rest, ""));
            let ends = tail.trim_start().is_empty() || tail.trim_start().starts_with('#');
            match (key, value) {
                (Some(key), Some(Some(value))) if ends => _ = file.values.insert(key.into(), file.expand(&value)),
                (_, Some(None)) if ends => {}
                _ => {
                    let mistake = Mistake::in_file(path, "this line is not NAME=VALUE; check its quotes");
                    file.skipped.push((
                        key.map(String::from),
                        Mistake {
                            line: Some(line_at(&text, start)),
                            ..mistake
                        },
                    ));
                }
            }
            rest = next.trim_start();
        }
        file
    }

    /// Only `${NAME}` and `${NAME:-default}`, and in every kind of quotes.
    fn expand(&self, mut value: &str) -> String {
        let mut out = String::new();
        while let Some((before, after)) = value.split_once("${") {
            out += before;
            let reference = after
                .split_once('}')
                .and_then(|(inside, rest)| match inside.split_once(':') {
                    Some((name, default)) => Some((name, default.strip_prefix('-')?, rest)),
                    None => Some((inside, "", rest)),
                });
            let Some((name, default, rest)) = reference else {
                (out, value) = (out + "${", after);
                continue;
            };
            let outer = env::vars_os()
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.to_string_lossy().into_owned());
            out += outer.as_ref().or(self.values.get(name)).map_or(default, String::as_str);
            value = rest;
        }
        out + value
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && c != '\n'
}

fn take_key<'a>(rest: &mut &'a str) -> Option<&'a str> {
    if let Some(after) = rest.strip_prefix("export").filter(|after| after.starts_with(is_blank)) {
        *rest = after.trim_start_matches(is_blank);
    }
    let (key, after) = match rest.strip_prefix('\'') {
        Some(quoted) => quoted.split_once('\'')?,
        None => rest.split_at(
            rest.find(|c: char| c == '=' || c == '#' || c.is_whitespace())
                .unwrap_or(rest.len()),
        ),
    };
    *rest = after.trim_start_matches(is_blank);
    Some(key).filter(|key| !key.is_empty())
}

/// `None` for an open quote, and `Some(None)` where there is no `=`.
fn take_value(rest: &mut &str) -> Option<Option<String>> {
    let Some(after) = rest.strip_prefix('=') else {
        return Some(None);
    };
    *rest = after.trim_start_matches(is_blank);
    let Some(quote) = rest.chars().next().filter(|c| ['\'', '"'].contains(c)) else {
        let line = after.split('\n').next().unwrap_or_default();
        *rest = &after[line.len()..];
        let comment = line
            .match_indices('#')
            .find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
        return Some(Some(comment.map_or(line, |(at, _)| &line[..at]).trim().into()));
    };
    let mut value = String::new();
    let mut chars = rest[1..].chars();
    loop {
        match chars.next()? {
            c if c == quote => break,
            '\\' => match (chars.next()?, quote) {
                (c @ ('\\' | '\''), _) | (c @ '"', '"') => value.push(c),
                (c, '"') if "abfnrtv".contains(c) => {
                    value.extend("\x07\x08\x0c\n\r\t\x0b".chars().nth("abfnrtv".find(c)?))
                }
                (c, _) => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
    *rest = chars.as_str();
    Some(Some(value))
}
