//! The table of `wasmhook stats --by`, for a terminal or a spreadsheet.

use std::io;

use csv::{QuoteStyle, Terminator, WriterBuilder};

use super::Out;
use crate::commands::breakdown::{Breakdown, Group, Grouping};
use crate::util::text::one_line;

const COUNT_TITLES: [&str; 7] = [
    "calls",
    "refused",
    "asked",
    "failed",
    "would_refuse",
    "would_ask",
    "overridden",
];

struct Row {
    names: Vec<String>,
    counts: Vec<String>,
}

pub fn print_table(breakdown: &Breakdown, out: &mut Out) -> io::Result<()> {
    let rows = rows(breakdown);
    let name_width = |column: usize| rows.iter().map(|row| row.names[column].chars().count()).max();
    let count_width = |column: usize| rows.iter().map(|row| row.counts[column].len()).max();
    let name_widths: Vec<usize> = (0..rows[0].names.len()).filter_map(name_width).collect();
    let count_widths: Vec<usize> = (0..COUNT_TITLES.len()).filter_map(count_width).collect();
    for row in &rows {
        let mut cells = Vec::new();
        for (name, width) in row.names.iter().zip(&name_widths) {
            let padding = " ".repeat(width - name.chars().count());
            cells.push(format!("{name}{padding}"));
        }
        for (count, width) in row.counts.iter().zip(&count_widths) {
            cells.push(format!("{count:>width$}"));
        }
        out.line(cells.join("  "))?;
    }
    Ok(())
}

pub fn print_csv(breakdown: &Breakdown, out: &mut Out) -> io::Result<()> {
    let mut writer = WriterBuilder::new()
        .quote_style(QuoteStyle::NonNumeric)
        .terminator(Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows(breakdown) {
        writer.write_record(row.names.iter().map(|name| as_cell_text(name)).chain(row.counts))?;
    }
    out.verbatim(&writer.into_inner().map_err(|error| error.into_error())?)
}

/// The titles come first. No name has a control character left in it.
fn rows(breakdown: &Breakdown) -> Vec<Row> {
    let policy_title = (breakdown.by == Grouping::Rule).then(|| Grouping::Policy.to_string());
    let mut rows = vec![Row {
        names: policy_title.into_iter().chain([breakdown.by.to_string()]).collect(),
        counts: COUNT_TITLES.map(String::from).into(),
    }];
    for Group { key, counts } in &breakdown.groups {
        let numbers = [
            counts.calls,
            counts.refused,
            counts.asked,
            counts.failed,
            counts.would_refuse,
            counts.would_ask,
            counts.overridden,
        ];
        rows.push(Row {
            names: key
                .policy
                .iter()
                .chain([&key.name])
                .map(|name| one_line(name))
                .collect(),
            counts: numbers.iter().map(u64::to_string).collect(),
        });
    }
    rows
}

/// A spreadsheet takes text that starts with a sign for a formula, even in quotes, unless an apostrophe comes first.
///
/// Where it splits lines at semicolons, each of those starts a cell too.
fn as_cell_text(text: &str) -> String {
    const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let defuse = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let apostrophe = if start.starts_with(FORMULA_STARTS) { "'" } else { "" };
        format!("{apostrophe}{part}")
    };
    text.split(';').map(defuse).collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::as_cell_text;

    #[test]
    fn no_cell_starts_a_formula() {
        for (text, cell) in [
            ("force-push", "force-push"),
            ("a=b", "a=b"),
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("-2+3", "'-2+3"),
            ("＝1", "'＝1"),
            ("a;=1+1;b", "a;'=1+1;b"),
        ] {
            assert_eq!(as_cell_text(text), cell);
        }
    }
}
