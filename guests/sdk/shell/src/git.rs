//! What git's own options and variables say, before its subcommand: where the repository and the working tree are.

use crate::path::{absolute, known_folder};
use crate::word::owned;
use crate::{Command, Options, Variable, Word};

const LONG_WITH_VALUE: &[&str] = &["git-dir", "work-tree", "namespace", "config-env", "attr-source"];

impl Command {
    /// For `git`: the subcommand and what follows it, in the folder that `-C`, `--work-tree` and `GIT_WORK_TREE` lead to.
    pub fn git_subcommand(&self) -> Option<Self> {
        let options = self.git_options()?;
        let work_tree = self.git_path(&options, "work-tree", "GIT_WORK_TREE");
        let mut words = owned(&options.operands);
        if let Some(alias) = alias(&options) {
            words.splice(..1, alias.split_whitespace().map(Word::new));
        }
        Some(Self {
            words,
            cwd: work_tree,
            fallback_cwds: Vec::new(),
            usual_name: None,
            ..self.clone()
        })
    }

    /// The path from which the command finds its git repository, if that is known.
    ///
    /// It is the working directory, unless the command is `git` with `-C`, `--git-dir` or `GIT_DIR`.
    pub fn repository_path(&self) -> Option<String> {
        match self.git_options() {
            Some(options) => self.git_path(&options, "git-dir", "GIT_DIR"),
            None => self.cwd.clone(),
        }
    }

    fn git_options(&self) -> Option<Options<'_>> {
        (self.program() == "git").then(|| Options::leading(self.args(), "Cc", LONG_WITH_VALUE))
    }

    /// What the option names, or else the variable, or else git's own folder. Every `-C` applies first.
    fn git_path(&self, options: &Options<'_>, option: &str, variable: &str) -> Option<String> {
        let exported = match self.variable(variable) {
            Variable::Set(word) => Some(word),
            Variable::Inherited | Variable::Unset => None,
        };
        let named = options.values("", option).last().or(exported);
        let mut path = self.cwd.clone();
        for step in options.values("C", "").chain(named) {
            path = known_folder(absolute(path.as_deref(), step.text()));
        }
        path
    }
}

/// What the subcommand stands for, as in `git -c alias.x=clean x`.
fn alias(options: &Options<'_>) -> Option<String> {
    let setting = format!("alias.{}=", options.operands.first()?.text());
    let definitions = options
        .values("c", "")
        .filter_map(|word| word.text().strip_prefix(&setting));
    definitions.last().map(String::from)
}

#[cfg(test)]
mod tests {
    use crate::testing::last_command;

    #[track_caller]
    fn check_subcommand(line: &str, expected: &str) {
        let subcommand = last_command(line).git_subcommand().unwrap();
        let cwd = subcommand.cwd.as_deref().unwrap_or("?");
        assert_eq!(format!("{cwd}: {subcommand}"), expected, "{line}");
    }

    #[track_caller]
    fn check_repository(line: &str, expected: &str) {
        let path = last_command(line).repository_path();
        assert_eq!(path.as_deref().unwrap_or("?"), expected, "{line}");
    }

    #[test]
    fn gits_own_options_lead_to_the_subcommand() {
        check_subcommand("git --no-pager -c a=b log -C", "/shop: log -C");
        check_subcommand("git -C api -C ../web status", "/shop/web: status");
        check_subcommand("git --git-dir x --work-tree=/a status", "/a: status");
        check_subcommand("git --work-tree=b -C /a status", "/a/b: status");
        check_subcommand("GIT_WORK_TREE=/a git status", "/a: status");
        check_subcommand("git -C $OUT status", "?: status");
        check_subcommand("git -c 'alias.x=log -p' x -1", "/shop: log -p -1");
    }

    #[test]
    fn options_name_the_repository() {
        check_repository("git -C api commit", "/shop/api");
        check_repository("git --git-dir=a/.git commit", "/shop/a/.git");
        check_repository("git --git-dir .git -C /a commit", "/a/.git");
        check_repository("GIT_DIR=/a git --git-dir=/b commit", "/b");
        check_repository("git --work-tree=/a commit", "/shop");
        check_repository("git --git-dir=$OUT commit", "?");
        check_repository("GIT_DIR=/a make", "/shop");
    }

    #[test]
    fn a_variable_counts_only_while_git_inherits_it() {
        for line in [
            "GIT_DIR=/a git commit",
            "GIT_DIR=/a sh -c 'git commit'",
            "env GIT_DIR=/a git commit",
            "export GIT_DIR=/a; git commit",
            "GIT_DIR=/a; export GIT_DIR; git commit",
            "declare -x GIT_DIR=/b; GIT_DIR=/a; git commit",
        ] {
            check_repository(line, "/a");
        }
        for line in [
            "GIT_DIR=/a; git commit",
            "GIT_DIR=/a git log; git commit",
            "(export GIT_DIR=/a); git commit",
            "export GIT_DIR=/a; unset GIT_DIR; git commit",
            "export GIT_DIR=/a; export -n GIT_DIR; git commit",
            "export GIT_DIR=/a; env -u GIT_DIR git commit",
            "export GIT_DIR=/a; env -i git commit",
        ] {
            check_repository(line, "/shop");
        }
    }
}
