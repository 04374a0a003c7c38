//! What a line has done to the variables that a command inherits.

use std::rc::Rc;

use crate::walk::Environment;
use crate::{Command, Word};

/// One variable, as a command would find it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variable<'a> {
    /// The line has not exported it or taken it away, so it is as the shell had it.
    Inherited,
    /// The line keeps it from the command.
    Unset,
    /// The line has exported it with this value.
    Set(&'a Word),
}

#[derive(Clone, Debug)]
pub(crate) struct Variables {
    /// With no words for one that is kept from the command.
    changed: Vec<(String, Rc<[Word]>)>,
    inherits_none: bool,
}

impl Variables {
    pub(crate) fn passed_on_by(env: &Environment) -> Self {
        let mut changed = Vec::new();
        for (name, &is_exported) in env.exported.iter() {
            if !is_exported {
                changed.push((name.clone(), Rc::default()));
            } else if let Some(value) = env.variables.get(name) {
                changed.push((name.clone(), Rc::clone(value)));
            }
        }
        Self {
            changed,
            inherits_none: env.inherits_none,
        }
    }
}

impl Command {
    /// Follows `NAME=value command`, `export`, `unset` and `env`.
    pub fn variable(&self, name: &str) -> Variable<'_> {
        match self.variables.changed.iter().find(|(known, _)| known == name) {
            Some((_, words)) => words.first().map_or(Variable::Unset, Variable::Set),
            None if self.variables.inherits_none => Variable::Unset,
            None => Variable::Inherited,
        }
    }

    /// The variables that the line has exported to it, in order of name.
    pub fn exported(&self) -> impl Iterator<Item = (&str, &Word)> {
        let changed = self.variables.changed.iter();
        changed.filter_map(|(name, words)| Some((name.as_str(), words.first()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::Variable;
    use crate::testing::last_command;

    #[test]
    fn a_variable_is_set_unset_or_left_as_it_was() {
        for (line, expected) in [
            ("psql", "inherited"),
            ("X=a psql", "a"),
            ("X=a true; psql", "inherited"),
            ("export X=$OUT; sh -c psql", "…"),
            ("export X; psql", "inherited"),
            ("unset X; psql", "unset"),
            ("unset X; X=a psql", "a"),
            ("env -u X psql", "unset"),
            ("env -i psql", "unset"),
            ("env -i true; psql", "inherited"),
            ("X=a ssh host psql", "unset"),
        ] {
            let found = match last_command(line).variable("X") {
                Variable::Inherited => "inherited".into(),
                Variable::Unset => "unset".into(),
                Variable::Set(word) => word.to_string(),
            };
            assert_eq!(found, expected, "{line}");
        }
    }
}
