//! Puts a report into its page, with the page's style and script, so that one file needs nothing else.

use include_dir::{Dir, File, include_dir};

use super::Report;
use crate::util::digest;
use crate::util::text::printable_json;

const TEMPLATE: &str = include_str!("../../assets/report/page.html");
const STYLE: &str = include_str!("../../assets/report/page.css");
static SCRIPTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/report/js");

pub fn render(report: &Report) -> serde_json::Result<String> {
    // With no `<` in it, no text can end the element that holds it.
    let data = printable_json(&serde_json::to_string(report)?).replace('<', "\\u003c");
    // The page runs only a script that bears this value. No record can hold it, since it depends on them all.
    let nonce = digest::sha256(&data);
    let page = TEMPLATE
        .replace("{{nonce}}", &nonce)
        .replace("{{style}}", STYLE)
        .replace("{{script}}", &script());
    // Last, so that a record's text is never searched for a placeholder.
    Ok(page.replacen("{{data}}", &data, 1))
}

fn script() -> String {
    let mut files: Vec<&File<'_>> = SCRIPTS.files().collect();
    files.sort_by_key(|file| (file.path().ends_with("main.js"), file.path()));
    let texts: Vec<&str> = files.into_iter().filter_map(File::contents_utf8).collect();
    texts.join("\n")
}
