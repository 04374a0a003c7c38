//! The files that wasmhook stores, and that may come back damaged.

use std::rc::Rc;

use wasmhook::audit::{Caller, Entry, parse_line};
use wasmhook::catalog::envelope;
use wasmhook::forward::batches::{Batches, Wanted};
use wasmhook::report::{self, Builder, Scope};
use wasmhook::services::snapshot::Reader;

use crate::folder_with;

pub fn cache(bytes: &[u8]) {
    if let Some(body) = envelope::open("entry", bytes) {
        assert_eq!(envelope::seal("entry", body.into()), bytes);
    }
    let sealed = envelope::seal("entry", bytes.into());
    assert_eq!(
        (envelope::open("entry", &sealed), envelope::open("other", &sealed)),
        (Some(bytes), None)
    );
}

pub fn snapshot(bytes: &[u8]) {
    let folder = folder_with(&[("snapshot", bytes)]);
    let contents = Reader::open(&folder.path().join("snapshot")).and_then(Reader::contents);
    for (entry, content) in contents.unwrap_or_default() {
        assert!(entry.path.is_absolute());
        assert_eq!(entry.kind.size(), content.len() as u64);
    }
}

/// The forwarder gets through the whole log, and never steps back.
pub fn batches(log: &[u8]) {
    let wanted = Wanted {
        dir: "/shop/.wasmhook".into(),
        allowed_calls: false,
    };
    let mut batches = Batches::new(log, 0, &wanted);
    let mut position = 0;
    while let Some(batch) = batches.next_batch().unwrap() {
        assert!(batch.end >= position);
        position = batch.end;
    }
    assert_eq!(position, log.len() as u64);
}

/// No record adds markup to the page.
pub fn report(log: &[u8]) {
    let count_tags = |log| page_of(log).matches('<').count();
    assert_eq!(count_tags(log), count_tags(b""));
}

fn page_of(log: &[u8]) -> String {
    let mut builder = Builder::new(Scope {
        origin: "a log".into(),
        since: None,
        until: None,
        has_allowed_calls: true,
        expected_hosts: Vec::new(),
    });
    let mut caller = Rc::default();
    for line in log.split(|&byte| byte == b'\n') {
        let Ok(mut entry) = parse_line::<Entry<'_>>(line) else {
            continue;
        };
        if entry.dir.is_some() {
            caller = Rc::new(Caller::take_from(&mut entry));
        }
        builder.add(entry, &caller, line);
    }
    report::render(&builder.finish(0)).unwrap()
}
