//! From a word as written to the words that a program gets.

use rable::{Node, NodeKind};

use crate::walk::Walker;
use crate::{SOME_NAME, UNKNOWN, Word};

const MAX_ALTERNATIVES: usize = 256;

/// Parameters that always hold something, and never a path.
const NAMES: [&str; 9] = ["$", "!", "?", "#", "RANDOM", "USER", "UID", "BASHPID", "PPID"];

/// Words under construction.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    current: Option<Word>,
    quote: Option<char>,
    /// Expansions outside quotes are split at white space.
    splits: bool,
}

impl Fields {
    fn current(&mut self) -> &mut Word {
        self.current.get_or_insert_default()
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    fn insert(&mut self, value: &Word) {
        let append = |fields: &mut Self, text: &str| {
            fields.current().text += text;
            fields.current().draw_on(&value.sources);
        };
        if !self.splits || self.quote.is_some() {
            return append(self, &value.text);
        }
        for (index, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.end();
            }
            if !piece.is_empty() {
                append(self, piece);
            }
        }
    }
}

impl Walker<'_> {
    pub fn words(&mut self, nodes: &[Node]) -> Vec<Word> {
        let mut words = Vec::new();
        for node in nodes {
            let NodeKind::Word { value, parts, .. } = &node.kind else {
                continue;
            };
            match alternatives(parts) {
                Some(spellings) => spellings
                    .iter()
                    .for_each(|spelling| words.extend(self.respelt(spelling, true))),
                None => words.extend(self.fields(value, parts, true, true)),
            }
        }
        words
    }

    /// A word that is not split.
    pub fn text(&mut self, node: &Node) -> Word {
        let NodeKind::Word { value, parts, .. } = &node.kind else {
            return Word::unknown();
        };
        Word::join(&self.fields(value, parts, false, true), " ")
    }

    /// Text in which only `$` and backticks are special, as in a here-document.
    pub fn interpolate(&mut self, mut text: &str) -> Word {
        let mut pieces = Vec::new();
        // Only the expansions go to the parser: the prose between them may hold anything.
        while let Some(at) = text.find(['$', '`', '\\']).filter(|_| self.afford(0)) {
            let (expansion, rest) = text[at..].split_at(expansion_length(&text[at..]));
            pieces.push(Word::new(&text[..at]));
            match expansion {
                "$" | "\\" => pieces.push(Word::new(expansion)),
                "\\\n" => {}
                _ if expansion.starts_with('\\') => pieces.push(Word::new(&expansion[1..])),
                _ if expansion.starts_with('`') || expansion.contains(['(', '{']) => {
                    pieces.extend(self.respelt(&format!("\"{expansion}\""), false));
                }
                _ => pieces.extend(
                    self.variable(&expansion[1..])
                        .into_iter()
                        .filter(|value| self.afford(value.text.len())),
                ),
            }
            text = rest;
        }
        pieces.push(Word::new(text));
        Word::join(&pieces, "")
    }

    pub fn assign(&mut self, node: &Node) {
        let NodeKind::Word { value, .. } = &node.kind else {
            return;
        };
        let Some((name, written)) = value.split_once('=') else {
            return drop(self.text(node));
        };
        let mut words = match written.strip_prefix('(').and_then(|list| list.strip_suffix(')')) {
            Some(list) => self.respelt(
                &list
                    .lines()
                    .filter(|line| !line.trim_start().starts_with('#'))
                    .collect::<Vec<_>>()
                    .join(" "),
                true,
            ),
            None => {
                let whole = self.text(node);
                let text = whole.text.split_once('=').map_or("", |parts| parts.1);
                vec![whole.with_text(if written.starts_with('~') {
                    self.tilde(text)
                } else {
                    text.into()
                })]
            }
        };
        if let Some(name) = name.strip_suffix('+') {
            words.splice(..0, self.variable(name));
            words = if written.starts_with('(') {
                words
            } else {
                vec![Word::join(&words, "")]
            };
        }
        self.set(name.trim_end_matches('+'), words);
    }

    pub fn variable(&self, name: &str) -> Vec<Word> {
        let (name, index) = name
            .strip_suffix(']')
            .and_then(|name| name.split_once('['))
            .unwrap_or((name, "0"));
        let (name, index) = match name.parse::<usize>() {
            Ok(position) => ("@", Some(position.wrapping_sub(1))),
            Err(_) if name == "@" || name == "*" => ("@", None),
            Err(_) => (name, index.parse().ok()),
        };
        match (self.shell.variables.get(name), index) {
            _ if name == "PWD" => vec![self.shell.cwd.clone().map_or(Word::unknown(), Word::new)],
            (Some(words), None) => words.to_vec(),
            (Some(words), Some(index)) => vec![words.get(index).cloned().unwrap_or_else(Word::unknown)],
            (None, _) => vec![Word::new(if NAMES.contains(&name) { SOME_NAME } else { UNKNOWN })],
        }
    }

    /// Expands text that the parser has not taken apart.
    fn respelt(&mut self, spelling: &str, splits: bool) -> Vec<Word> {
        let mut words = Vec::new();
        self.deeper(|walker| {
            for node in walker.parse(&format!(": {spelling}")) {
                let NodeKind::Command { words: nodes, .. } = &node.kind else {
                    continue;
                };
                for node in nodes.iter().skip(1) {
                    if let NodeKind::Word { value, parts, .. } = &node.kind {
                        words.extend(walker.fields(value, parts, splits, false));
                    }
                }
            }
        });
        words
    }

    fn fields(&mut self, written: &str, parts: &[Node], splits: bool, may_respell: bool) -> Vec<Word> {
        // Two substitutions down, the parser leaves further ones as plain text.
        let unopened = |part: &Node| matches!(&part.kind, NodeKind::WordLiteral { value } if ["$(", "<(", ">("].iter().any(|start| value.starts_with(start)));
        if parts.iter().any(unopened) {
            if may_respell {
                return self.respelt(written, splits);
            }
            self.give_up("a substitution in it is not valid Bash");
        }
        let mut fields = Fields {
            splits,
            ..Fields::default()
        };
        for part in parts {
            let value = match &part.kind {
                NodeKind::WordLiteral { value } => {
                    self.literal(value, &mut fields);
                    continue;
                }
                NodeKind::AnsiCQuote { decoded: text, .. }
                | NodeKind::LocaleString { inner: text, .. }
                | NodeKind::BraceExpansion { content: text } => {
                    fields.current().text += text;
                    continue;
                }
                NodeKind::ParamExpansion { param, op, arg } => {
                    self.parameter(param, op.as_deref(), arg.as_deref().unwrap_or_default())
                }
                NodeKind::CommandSubstitution { command, .. } => {
                    vec![trimmed(self.capture(|walker| walker.node(command)))]
                }
                NodeKind::ProcessSubstitution { command, .. } => {
                    vec![self.capture(|walker| walker.node(command)).with_text("/dev/fd/63")]
                }
                NodeKind::ArithmeticExpansion { .. } => {
                    if let Some((_, inside)) = written
                        .split_once("$((")
                        .filter(|parts| parts.1.contains("$(") || parts.1.contains('`'))
                    {
                        self.interpolate(inside);
                    }
                    vec![Word::new(SOME_NAME)]
                }
                _ => vec![Word::unknown()],
            };
            for (index, word) in value
                .iter()
                .enumerate()
                .take_while(|(_, word)| self.afford(word.text.len()))
            {
                if index > 0 {
                    fields.end();
                }
                fields.insert(word);
            }
        }
        fields.end();
        if let Some(first) = fields
            .done
            .first_mut()
            .filter(|_| written.starts_with('~') || written.contains("=~/"))
        {
            first.text = match first
                .text
                .split_once("=~/")
                .filter(|_| !written.starts_with(['~', '-']))
            {
                Some((name, rest)) => format!("{name}={}", self.tilde(&format!("~/{rest}"))),
                None => self.tilde(&first.text),
            };
        }
        fields.done
    }

    fn tilde(&self, text: &str) -> String {
        let Some(rest) = text.strip_prefix('~') else {
            return text.into();
        };
        let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        match user {
            "" | "+" => Word::join(&self.variable(if user == "+" { "PWD" } else { "HOME" }), "").text + rest,
            _ => format!("{UNKNOWN}{rest}"),
        }
    }

    /// Removes quotes. The parser leaves backticks in the text too.
    fn literal(&mut self, text: &str, fields: &mut Fields) {
        let mut rest = text;
        while let Some(at) = rest.find(if fields.quote == Some('\'') {
            &['\''][..]
        } else {
            &['\'', '"', '\\', '`']
        }) {
            fields.current().text += &rest[..at];
            let mut chars = rest[at..].chars();
            match (chars.next().unwrap_or_default(), fields.quote) {
                ('\\', quote) => match chars.next() {
                    Some('\n') | None => {}
                    Some(c) if quote.is_none() || "$`\"\\".contains(c) => fields.current().text.push(c),
                    Some(c) => fields.current().text.extend(['\\', c]),
                },
                ('`', _) => {
                    let mut code = String::new();
                    while let Some(c) = chars.next().filter(|c| *c != '`') {
                        let escaped = c == '\\' && chars.as_str().starts_with(['`', '\\', '$']);
                        code.extend(if escaped { chars.next() } else { Some(c) });
                    }
                    fields.insert(&trimmed(self.capture(|walker| walker.source(&code))));
                }
                (c, None) => fields.quote = Some(c),
                (c, Some(open)) if c == open => fields.quote = None,
                (c, _) => fields.current().text.push(c),
            }
            rest = chars.as_str();
        }
        if !rest.is_empty() {
            fields.current().text += rest;
        }
    }

    fn parameter(&mut self, name: &str, operator: Option<&str>, argument: &str) -> Vec<Word> {
        let (value, other) = (self.variable(name), self.interpolate(argument.trim_matches('"')));
        let first = value.first().cloned().unwrap_or_default();
        let plain = other.known().filter(|text| !text.contains(['*', '?', '[']));
        match (operator, plain) {
            (None | Some(":?" | "?"), _) => value,
            (Some(":-" | "-" | ":=" | "="), _) if first.text.is_empty() => vec![other],
            (Some(":-" | "-" | ":=" | "="), _) => value,
            (Some("%" | "%%"), Some(end)) => vec![first.with_text(first.text.strip_suffix(end).unwrap_or(&first.text))],
            (Some("#" | "##"), Some(start)) => {
                vec![first.with_text(first.text.strip_prefix(start).unwrap_or(&first.text))]
            }
            _ => vec![first.with_text(UNKNOWN)],
        }
    }
}

/// The length of the expansion or escape that `text` starts with.
fn expansion_length(text: &str) -> usize {
    let closing = |open, close| {
        let mut depth = 0;
        let last = text.bytes().skip(1).position(|byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth == 0
        });
        last.map_or(text.len(), |last| last + 2)
    };
    match text.as_bytes() {
        [b'\\', b'$' | b'`' | b'\\' | b'\n', ..] => 2,
        [b'\\', ..] => 1,
        [b'`', ..] => text[1..].find('`').map_or(text.len(), |last| last + 2),
        [_, b'(', ..] => closing(b'(', b')'),
        [_, b'{', ..] => closing(b'{', b'}'),
        _ => text[1..]
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .map_or(text.len(), |end| end + 1),
    }
}

fn trimmed(mut output: Word) -> Word {
    output.text.truncate(output.text.trim_end_matches('\n').len());
    output
}

/// Each spelling of a word with `{a,b}` in it, where the rest is text or plain variables.
fn alternatives(parts: &[Node]) -> Option<Vec<String>> {
    parts
        .iter()
        .find(|part| matches!(&part.kind, NodeKind::BraceExpansion { content } if content.contains(',')))?;
    parts.iter().try_fold(vec![String::new()], |starts, part| {
        let choices = match &part.kind {
            NodeKind::BraceExpansion { content } => choices(content, 0),
            NodeKind::WordLiteral { value } => vec![value.clone()],
            NodeKind::ParamExpansion { param, op: None, .. } => vec![format!("${{{param}}}")],
            _ => return None,
        };
        let all = starts
            .iter()
            .flat_map(|start| choices.iter().map(move |choice| format!("{start}{choice}")));
        (starts.len() * choices.len() <= MAX_ALTERNATIVES).then(|| all.collect())
    })
}

/// Expands the innermost braces first, which gives the same set as Bash in another order.
fn choices(text: &str, depth: usize) -> Vec<String> {
    let inner = text
        .split_once('}')
        .and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
    let Some(((before, list), after)) = inner.filter(|((_, list), _)| list.contains(',') && depth < 4) else {
        return vec![text.into()];
    };
    let all = list
        .split(',')
        .flat_map(|item| choices(&format!("{before}{item}{after}"), depth + 1));
    all.take(MAX_ALTERNATIVES + 1).collect()
}
