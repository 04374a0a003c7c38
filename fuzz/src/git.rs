//! What git prints and stores.

use std::path::Path;

use wasmhook::services::git::status;
use wasmhook::services::git::unsaved::listing;
use wasmhook::sync::checkout;
use wasmhook::util;

use crate::folder_with;

pub fn git_output(output: &[u8]) {
    let top = Path::new("/shop");
    status::parse(&String::from_utf8_lossy(output));
    listing::parse_status(top, output);
    listing::parse_index_entry(top, output);
    checkout::parse_listing(output).ok();
}

pub fn reftable(table: &[u8]) {
    let git_dir = folder_with(&[("reftable/tables.list", b"table\n"), ("reftable/table", table)]);
    util::reftable::head(git_dir.path()).ok();
}
