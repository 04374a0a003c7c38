//! Refuses text that would overflow the parser's stack or outlast a guest's fuel.

const MAX_BYTES: usize = 4 << 20;
const MAX_NESTING: usize = 100;
const MAX_SUBSTITUTIONS: usize = 12;
const MAX_BREAKS: usize = 60_000;

/// `breaks` counts the words of all the text that one line has had parsed.
pub fn check(source: &str, breaks: &mut usize) -> Result<(), &'static str> {
    if source.len() > MAX_BYTES {
        return Err("it is longer than 4 MiB");
    }
    // For each open bracket, how many substitutions are open. The parser reads each one's text more than once.
    let mut open = Vec::new();
    let mut lines = source.split('\n');
    while let Some(line) = lines.next() {
        let mut last = b' ';
        for byte in line.bytes().chain([b'\n']) {
            match byte {
                b'(' | b'{' | b'[' => {
                    open.push(open.last().unwrap_or(&0) + usize::from(matches!(last, b'$' | b'<' | b'>')))
                }
                b')' | b'}' | b']' => _ = open.pop(),
                b' ' | b'\t' | b'\n' | b';' | b'|' | b'&' if last != b' ' => *breaks += 1,
                _ => {}
            }
            if open.len() > MAX_NESTING || open.last() > Some(&MAX_SUBSTITUTIONS) {
                return Err("it is nested too deeply");
            }
            last = byte;
        }
        if *breaks > MAX_BREAKS {
            return Err("it has too many words");
        }
        // A here-document is only data. Taking something else for one costs no more than this check.
        if let Some(end) = delimiter(line) {
            let mut after = lines.clone();
            if after.any(|line| line.trim() == end) {
                lines = after;
            } else {
                *breaks += 1000;
            }
        }
    }
    Ok(())
}

fn delimiter(line: &str) -> Option<&str> {
    let after = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\\', '\'', '"']);
    after
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()
        .filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}
