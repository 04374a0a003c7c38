//! What the earlier commands of a line have done to a repository by the time that a later one runs.

use guard_kit::protect::{Change, Rescue, Timeline};
use guard_kit::{Touch, WordList, could_cover, is_within};
use wasmhook_sdk::Access;
use wasmhook_sdk::git::WorkKind::{self, Changed, Ignored, InUntrackedFolder, Staged, Untracked};
use wasmhook_shell::{Command, Options, Place, Word};

use crate::git::OwnCommits;
use crate::git::arguments::{self, created_branch, looks_like_path, switch_target};
use crate::shell_names::is_shell;

/// Programs that write no file but those that their touches name, and wrappers whose commands are followed.
const UNDERSTOOD: WordList = WordList(
    "cd pushd popd pwd echo printf true false : test [ exit return break continue set export unset local declare read \
     shift sleep date ls tree stat file du df wc which type whoami id uname env printenv basename dirname realpath \
     readlink cat head tail less nl tac sort uniq cut tr diff cmp comm grep egrep fgrep rg ag awk sed jq yq find fd xargs \
     mkdir mktemp rm rmdir unlink cp mv ln touch tee chmod sudo time timeout nice command eval trap wait kill pkill ps \
     sha256sum md5sum curl ssh",
);
/// A line with more moves than this has only its latest ones followed into a delete.
const MAX_MOVES: usize = 64;

/// It reads the line only as far as it is asked to, since most lines lose nothing.
pub struct Earlier<'a> {
    commands: &'a [Command],
    touches: &'a [Vec<Touch>],
    read_up_to: usize,
    pub timeline: Timeline,
    pub repository: RepositoryChanges,
    pub own_commits: OwnCommits,
    /// What `git add` has staged for the next commit.
    added: Vec<Rescue>,
    /// Where the line's stashes are among the rescues.
    stashes: Vec<usize>,
    /// The touches of each `mv`.
    moves: Vec<&'a [Touch]>,
}

#[derive(Default)]
pub struct RepositoryChanges {
    /// What was untracked may be staged by now, and what was staged may no longer be.
    pub has_added: bool,
    pub has_unstaged: bool,
    /// It has taken a stash from before the line, whose files the host cannot see.
    pub has_popped: bool,
    /// On the branch that it is now on. [`OwnCommits`] follows those that it has left.
    pub has_committed: bool,
    head_keeper: Option<HeadKeeper>,
    pub switched_to: Option<Word>,
}

/// What holds HEAD's commits besides its branch.
#[derive(Clone, Copy)]
enum HeadKeeper {
    Ref,
    /// The command at this index, which may well fail.
    Push(usize),
}

impl<'a> Earlier<'a> {
    pub fn new(commands: &'a [Command], touches: &'a [Vec<Touch>]) -> Self {
        Self {
            commands,
            touches,
            read_up_to: 0,
            timeline: Timeline::default(),
            repository: RepositoryChanges::default(),
            own_commits: OwnCommits::default(),
            added: Vec::new(),
            stashes: Vec::new(),
            moves: Vec::new(),
        }
    }

    /// Takes in the commands before the one at `index`.
    pub fn read_before(&mut self, index: usize) {
        for index in self.read_up_to..index {
            let command = &self.commands[index];
            if command.place != Place::Here {
                continue;
            }
            match command.git_subcommand() {
                Some(subcommand) => self.read_git(index, &subcommand),
                None => self.read_program(index, command),
            }
        }
        self.read_up_to = self.read_up_to.max(index);
    }

    /// The paths that the line has moved to where a delete of this one could reach them.
    pub fn moved_into(&mut self, index: usize, path: &str) -> Vec<&'a str> {
        self.read_before(index);
        let mut sources = Vec::new();
        if self.moves.is_empty() {
            return sources;
        }
        let path = path.trim_end_matches("/*");
        // Comparing plain paths costs far less fuel than matching a glob.
        let is_plain = path.is_ascii() && !path.contains(['*', '?', '[', '{']);
        let covers = |target: &str| {
            if is_plain {
                is_within(target, path)
            } else {
                could_cover(path, target)
            }
        };
        for touches in self.moves.iter().rev().take(MAX_MOVES) {
            let with_access = |access| touches.iter().filter(move |touch| touch.access == access);
            if with_access(Access::Write).any(|target| is_within(path, &target.path) || covers(&target.path)) {
                sources.extend(with_access(Access::Delete).map(|source| source.path.as_str()));
            }
        }
        sources
    }

    fn read_program(&mut self, index: usize, command: &Command) {
        let program = command.program();
        let is_followed_shell = is_shell(program) && command.options("o", &[]).has("c", "");
        if !program.is_empty() && !UNDERSTOOD.contains(program) && !is_followed_shell && !only_sets_up(command) {
            return self.add_change(index, None);
        }
        let touches = self.touches[index].as_slice();
        if program == "mv" {
            self.moves.push(touches);
        }
        for touch in touches.iter().filter(|touch| touch.access == Access::Write) {
            self.add_change(index, Some(touch.path.clone()));
        }
    }

    fn read_git(&mut self, index: usize, subcommand: &Command) {
        let options = arguments::options(subcommand);
        if options.has("", "dry-run") || options.has("", "help") {
            return;
        }
        self.own_commits.read(index, &self.commands[index], subcommand);
        let first = options.operand(0);
        let repository = &mut self.repository;
        match subcommand.program() {
            "stash" => self.read_stash(index, subcommand, &options),
            "add" | "stage" => self.read_add(index, subcommand, &options),
            "commit" => self.read_commit(index, subcommand, &options),
            "apply" => self.add_change(index, None),
            "am" => repository.has_committed = true,
            "reset" if options.has("", "hard") => {}
            // It turns commits into changes.
            "reset" if !matches!(first, "" | "HEAD") && !looks_like_path(first) && options.before_dashes != Some(0) => {
                self.unstage();
                self.add_change(index, None);
            }
            "reset" => self.unstage(),
            "restore" | "rm" if options.has("S", "staged") || options.has("", "cached") => self.unstage(),
            "mv" => self.moves.push(self.touches[index].as_slice()),
            "branch" | "tag" if names_head_anew(subcommand, &options) => repository.keep_head(HeadKeeper::Ref),
            "push" if matches!(options.operand(1), "" | "HEAD") && !options.has("nd", "tags") => {
                repository.keep_head(HeadKeeper::Push(index));
            }
            "checkout" | "switch" if created_branch(&options).is_some() => repository.keep_head(HeadKeeper::Ref),
            "checkout" | "switch" if switch_target(&options).is_some() => {
                repository.switched_to = switch_target(&options).cloned();
                (repository.has_committed, repository.head_keeper) = (false, None);
            }
            _ => {}
        }
    }

    fn read_stash(&mut self, index: usize, subcommand: &Command, options: &Options<'_>) {
        let verb = if options.before_dashes == Some(0) {
            ""
        } else {
            options.operand(0)
        };
        let paths = match verb {
            "" => &options.operands[..],
            "push" => &options.operands[1..],
            "save" => &[],
            "pop" | "branch" | "drop" | "clear" => {
                return self.take_stash(index, verb == "pop" && options.operands.len() == 1);
            }
            // The stash still holds what this brings back.
            _ => return,
        };
        let mut kinds = vec![Staged];
        if !options.has("S", "staged") {
            kinds.push(Changed);
        }
        if options.has("ua", "include-untracked") || options.has("", "all") {
            kinds.extend([Untracked, InUntrackedFolder]);
        }
        if options.has("a", "all") {
            kinds.push(Ignored);
        }
        if !options.has("p", "patch") {
            self.stashes.push(self.timeline.rescues.len());
            self.timeline.rescues.push(rescue(index, subcommand, kinds, paths));
        }
    }

    fn take_stash(&mut self, index: usize, is_latest: bool) {
        let own = self.stashes.pop();
        if let Some(position) = own {
            self.timeline.rescues[position].undone_at = Some(index);
        }
        self.repository.has_popped |= own.is_none() || !is_latest;
        self.unstage();
    }

    fn unstage(&mut self) {
        self.repository.has_unstaged = true;
        self.added.clear();
    }

    fn read_add(&mut self, index: usize, subcommand: &Command, options: &Options<'_>) {
        let mut kinds = vec![Changed];
        if !options.has("u", "update") {
            kinds.extend([Untracked, InUntrackedFolder]);
            self.repository.has_added = true;
        }
        let names_files = !options.operands.is_empty() || options.has("Au", "all") || options.has("", "update");
        if names_files && !options.has("pNin", "patch") {
            self.added.push(rescue(index, subcommand, kinds, &options.operands));
        }
    }

    fn read_commit(&mut self, index: usize, subcommand: &Command, options: &Options<'_>) {
        (self.repository.has_committed, self.repository.head_keeper) = (true, None);
        let takes_changes = options.has("a", "all") || !options.operands.is_empty();
        let kinds = if takes_changes {
            vec![Staged, Changed]
        } else if self.repository.has_unstaged {
            Vec::new()
        } else {
            vec![Staged]
        };
        self.timeline
            .rescues
            .push(rescue(index, subcommand, kinds, &options.operands));
        if options.operands.is_empty() {
            let added = self.added.drain(..).map(|added| Rescue { index, ..added });
            self.timeline.rescues.extend(added);
        }
    }

    fn add_change(&mut self, index: usize, path: Option<String>) {
        let typed = self.commands[index].typed().into();
        self.timeline.changes.push(Change { index, typed, path });
    }
}

impl RepositoryChanges {
    fn keep_head(&mut self, keeper: HeadKeeper) {
        self.head_keeper = Some(keeper);
    }

    /// Whether the line has surely made a branch or a tag of HEAD, or pushed it, before this command.
    pub fn has_kept_head(&self, command: &Command) -> bool {
        match self.head_keeper {
            Some(HeadKeeper::Ref) => true,
            Some(HeadKeeper::Push(index)) => command.succeeded.contains(&index),
            None => false,
        }
    }
}

/// `git branch NAME` and `git tag NAME`, as against the forms that list or delete.
fn names_head_anew(subcommand: &Command, options: &Options<'_>) -> bool {
    let mut flags = subcommand
        .args()
        .iter()
        .map(Word::text)
        .filter(|word| word.starts_with('-'));
    let only_creates =
        flags.all(|flag| flag == "-f" || (subcommand.program() == "tag" && matches!(flag, "-a" | "-m" | "-s")));
    only_creates && !options.operand(0).is_empty() && matches!(options.operand(1), "" | "HEAD")
}

/// `source .venv/bin/activate` and its like change only the shell.
fn only_sets_up(command: &Command) -> bool {
    let first = command.args().first().map_or("", Word::text);
    match command.program() {
        "source" | "." => ["/activate", "/conda.sh", "/nvm.sh", "/env", ".env", "rc", "profile"]
            .iter()
            .any(|end| first.ends_with(end)),
        "conda" | "mamba" | "micromamba" | "nvm" | "pyenv" | "fnm" => {
            matches!(first, "activate" | "deactivate" | "use" | "shell")
        }
        "deactivate" => true,
        _ => command.args().len() == 1 && first == "--version",
    }
}

fn rescue(index: usize, subcommand: &Command, mut kinds: Vec<WorkKind>, paths: &[&Word]) -> Rescue {
    // A pathspec such as `:!a` leaves files out.
    if paths.iter().any(|path| path.text().starts_with(':')) {
        kinds.clear();
    }
    Rescue {
        index,
        undone_at: None,
        folder: subcommand.cwd.clone().unwrap_or_default(),
        kinds,
        paths: paths.iter().map(|path| subcommand.path(path.text())).collect(),
    }
}
