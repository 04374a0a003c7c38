//! What the few commands whose output can be foreseen would print.

use crate::{ANY_DEPTH, Command, Context, Options, SOME_NAME, UNKNOWN, Word};

/// What a command prints, with marks for what is not known. Unless it is empty, it ends in one newline.
pub fn predict(command: &Command, context: &Context) -> String {
    if writes_to_file(command) {
        return String::new();
    }
    let mut output = known_output(command, context).unwrap_or_else(|| UNKNOWN.into());
    output.truncate(output.trim_end_matches('\n').len());
    output.push('\n');
    output
}

/// How many bytes, at most, `printf` makes by using its format again. No other output outgrows its command.
pub fn repeated_bytes(command: &Command) -> usize {
    if command.program() != "printf" || writes_to_file(command) {
        return 0;
    }
    match Options::leading(command.args(), "", &[]).operands.as_slice() {
        [format, values @ ..] => {
            let values_in_round = format.text().matches("%s").count().max(1);
            format.text().len().saturating_mul(values.len() / values_in_round)
        }
        [] => 0,
    }
}

/// `/dev/null` does not count, since it is mostly standard error that goes there.
fn writes_to_file(command: &Command) -> bool {
    let mut files = command.redirects.iter();
    files.any(|file| file.writes && file.target.text() != "/dev/null")
}

fn known_output(command: &Command, context: &Context) -> Option<String> {
    let args = command.args();
    let stdin = command.stdin.as_ref().map(Word::text);
    match command.program() {
        "echo" => Some(echo(args)),
        "printf" => printf(args),
        "cat" if args.iter().all(|word| word.text() == "-") => stdin.map(String::from),
        "tee" | "sort" | "uniq" | "tac" | "tr" => stdin.map(String::from),
        "grep" | "egrep" | "rg" => grep(command),
        "head" | "tail" => stdin.map(some_lines_of),
        "pwd" => command.cwd.clone(),
        "getconf" if args.first()?.text() == "DARWIN_USER_TEMP_DIR" => Some(format!("{}/", context.temp.as_ref()?)),
        "mktemp" => mktemp(command, context),
        "date" | "whoami" | "hostname" | "uuidgen" | "uname" | "id" | "basename" | "seq" => Some(SOME_NAME.into()),
        "dirname" => dirname(command),
        "realpath" | "readlink" => Some(command.path(command.options("", &[]).operand(0))),
        "ls" => Some(ls(command)),
        "git" => git(args, context),
        _ => None,
    }
}

fn echo(args: &[Word]) -> String {
    let is_option = |word: &&Word| matches!(word.text(), "-n" | "-e" | "-E" | "-ne" | "-en");
    let option_count = args.iter().take_while(is_option).count();
    let text = Word::join(&args[option_count..], " ").text;
    if option_count > 0 { unescape(&text) } else { text }
}

/// Knows only `%s` and `%b`. The format is used again for as long as there are values left.
fn printf(args: &[Word]) -> Option<String> {
    let operands = Options::leading(args, "", &[]).operands;
    let (format, values) = operands.split_first()?;
    let format = unescape(format.text()).replace("%b", "%s");
    let literals: Vec<&str> = format.split("%s").collect();
    let (start, after_each_value) = literals.split_first()?;
    let mut values = values.iter().peekable();
    let mut text = String::new();
    loop {
        text += start;
        for literal in after_each_value {
            text += values.next().map_or("", |word| word.text());
            text += literal;
        }
        if after_each_value.is_empty() || values.peek().is_none() {
            return Some(text);
        }
    }
}

/// A NUL becomes a newline, which is how `xargs -0` is given its items here.
fn unescape(text: &str) -> String {
    text.replace("\\n", "\n").replace("\\0", "\n").replace("\\t", "\t")
}

fn grep(command: &Command) -> Option<String> {
    let options = command.options("", &[]);
    if options.has("l", "files-with-matches") {
        let is_recursive = command.program() == "rg" || options.has("rR", "recursive");
        if !is_recursive && options.operands.len() > 1 {
            return Some(
                options.operands[1..]
                    .iter()
                    .map(|file| file.text())
                    .collect::<Vec<_>>()
                    .join("\n")
                    .replace('*', &SOME_NAME.to_string()),
            );
        }
        let folder = if options.operand(1).is_empty() {
            "."
        } else {
            options.operand(1)
        };
        return Some(some_file_in(folder));
    }
    command.stdin.as_ref().map(|stdin| some_lines_of(stdin.text()))
}

/// Once a listing of all the files below a folder is filtered, it names only some of them.
fn some_lines_of(text: &str) -> String {
    text.replace(&format!("{ANY_DEPTH}/*"), &format!("{ANY_DEPTH}/{SOME_NAME}"))
}

fn some_file_in(folder: &str) -> String {
    format!("{folder}/{ANY_DEPTH}/{SOME_NAME}")
}

fn mktemp(command: &Command, context: &Context) -> Option<String> {
    let options = command.options("p", &[]);
    let template = options.operand(0);
    let folder = match options.values("p", "tmpdir").last() {
        Some(folder) => folder.text(),
        None if template.is_empty() || options.has("t", "tmpdir") => context.temp.as_deref()?,
        None => parent(template),
    };
    Some(format!("{folder}/{SOME_NAME}"))
}

fn dirname(command: &Command) -> Option<String> {
    // What is unknown may hold slashes.
    if command.args().iter().any(|word| word.text().contains(UNKNOWN)) {
        return None;
    }
    let path = command.options("", &[]).operand(0);
    Some(parent(path.trim_end_matches('/')).into())
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(parent, _name)| parent)
}

/// With `-d` or a glob, `ls` prints its operands. Otherwise its names could be those of any file here.
fn ls(command: &Command) -> String {
    let options = command.options("", &[]);
    let operands: Vec<&str> = options.operands.iter().map(|word| word.text()).collect();
    if options.has("d", "") || operands.iter().any(|operand| operand.contains('*')) {
        operands.join("\n")
    } else {
        format!("./{ANY_DEPTH}/*")
    }
}

fn git(args: &[Word], context: &Context) -> Option<String> {
    let has = |wanted: &str| args.iter().any(|word| word.text() == wanted);
    if has("--show-toplevel") {
        context.project.clone()
    } else if has("ls-files") || has("--name-only") {
        Some(some_file_in("."))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::last_args;

    #[track_caller]
    fn check(code: &str, expected: &str) {
        assert_eq!(last_args(&format!("show \"$({code})\"")), [expected], "{code}");
    }

    #[test]
    fn echo_and_printf() {
        check("echo a  b", "a b");
        check(r"echo 'a\nb'", r"a\nb");
        check(r"echo -e 'a\tb'", "a\tb");
        check("printf '%s-%s' a b", "a-b");
        check(r"printf '%s\n' a b c", "a\nb\nc");
        check("printf '%s,%s;' a b c", "a,b;c,;");
        check("printf text unused", "text");
    }

    #[test]
    fn text_passes_through_a_pipe() {
        check("echo a | cat | sort | head -1", "a");
        check("echo a | cat file", "<unknown>");
    }

    #[test]
    fn output_to_a_file_is_gone() {
        check("echo a > file", "");
        check("echo a 2> /dev/null", "a");
    }

    #[test]
    fn paths() {
        check("pwd", "/shop");
        check("dirname /a/b/", "/a");
        check("dirname a", ".");
        check("dirname $OUT", "<unknown>");
        check("realpath ../a", "/a");
        check("git rev-parse --show-toplevel", "/shop");
    }

    #[test]
    fn temporary_files() {
        check("mktemp -d", "/tmp/<name>");
        check("mktemp -t a.XXX", "/tmp/<name>");
        check("mktemp -p /var/a", "/var/a/<name>");
        check("mktemp build/a.XXX", "build/<name>");
    }

    #[test]
    fn lists_of_files() {
        check("ls", "./<depth>/*");
        check("ls *.log", "*.log");
        check("ls | grep log", "./<depth>/<name>");
        check("grep -rl word src", "src/<depth>/<name>");
        check("git ls-files", "./<depth>/<name>");
    }
}
