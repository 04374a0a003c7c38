//! Holds one rule's conditions against one call.

use guard_kit::{is_vague, quoted};
use wasmhook_sdk::{Json, Result};
use wasmhook_shell::MARKS;

use crate::call::Call;
use crate::conditions::{Conditions, Key, Role};
use crate::paths::{self, Hit};
use crate::rule::Rule;
use crate::step::{Step, Subject};
use crate::template::Fields;
use crate::{approval, branch, project, quotes};

/// The host ends a run that makes more.
const MAX_STATEMENTS: usize = 64;

pub enum Outcome {
    Match(Match),
    /// The call could hold what the rule stops. With the question to ask.
    Unsure(String),
    Miss(Miss),
}

pub struct Match {
    /// Those of the first part of the call that matches.
    pub fields: Fields,
    /// The project's files that match, for `{paths}`.
    pub paths: Vec<String>,
}

/// Why a rule does not match. The later its variant, the closer it came.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    /// By its place in [`Conditions::KEYS`].
    Condition(usize),
    Excepted,
    /// `sql`, `http` or `count`.
    Lookup(Key),
    NotSent,
    NotApproved(String),
}

impl Miss {
    fn condition(key: Key) -> Self {
        Self::Condition(Conditions::KEYS.iter().position(|known| *known == key).unwrap_or(0))
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Condition(place) => format!("`{}` does not hold", Conditions::KEYS[*place]),
            Self::Lookup(key) => format!("`{key}` does not hold"),
            Self::Excepted => "`except` holds".into(),
            Self::NotSent => "all holds up to `http`, which is not known, since no request is sent".into(),
            Self::NotApproved(why) => format!("it does not approve, since {why}"),
        }
    }
}

pub fn apply(rule: &Rule, call: &Call<'_>) -> Result<Outcome> {
    if let Some(key) = rule.when.unmet_by_call(call)? {
        return Ok(Outcome::Miss(Miss::condition(key)));
    }
    let mut search = Search {
        rule,
        call,
        missed_params: Vec::new(),
        question: None,
        closest: Miss::Condition(0),
    };
    let found = if rule.approves() {
        search.match_all()?
    } else {
        search.match_any()?
    };
    Ok(match found {
        Some(found) => Outcome::Match(found),
        None => search.into_outcome(),
    })
}

struct Search<'a> {
    rule: &'a Rule,
    call: &'a Call<'a>,
    /// The parameters for which the rule's `sql` did not hold, so that none is sent twice.
    missed_params: Vec<Vec<Json>>,
    /// About the first subject that could not be looked up.
    question: Option<String>,
    closest: Miss,
}

impl<'a> Search<'a> {
    fn role(&self) -> Role {
        if self.rule.objects() {
            Role::Objects
        } else {
            Role::Reacts
        }
    }

    fn match_any(&mut self) -> Result<Option<Match>> {
        let mut first = None;
        let mut paths = Vec::new();
        'steps: for step in self.call.steps(self.rule.granularity())? {
            for subject in self.matching_subjects(step, self.role())? {
                let Some(fields) = self.look_up(step, &subject)? else {
                    continue;
                };
                first.get_or_insert(fields);
                if !self.rule.wants_paths() {
                    break 'steps;
                }
                paths.extend(subject.real_path(self.call.folders()).map(String::from));
            }
        }
        self.conclude(first, paths)
    }

    fn match_all(&mut self) -> Result<Option<Match>> {
        if let Some(doubt) = approval::doubt_about_line(self.rule, self.call)? {
            self.note(Miss::NotApproved(doubt));
            return Ok(None);
        }
        let granularity = self.rule.granularity();
        let mut first = None;
        for step in self.call.steps(granularity)? {
            let subjects = self.matching_subjects(step, Role::Permits)?;
            if subjects.len() < step.subjects(granularity).len() {
                return Ok(None);
            }
            for subject in subjects {
                let Some(fields) = self.look_up(step, &subject)? else {
                    return Ok(None);
                };
                first.get_or_insert(fields);
            }
        }
        self.conclude(first, Vec::new())
    }

    /// The count comes last, since it counts the call.
    fn conclude(&mut self, fields: Option<Fields>, mut paths: Vec<String>) -> Result<Option<Match>> {
        let Some(mut fields) = fields else { return Ok(None) };
        let Self { rule, call, .. } = *self;
        if let Some(count) = &rule.count
            && !count.is_exceeded(&rule.name)?
        {
            self.note(Miss::Lookup("count"));
            return Ok(None);
        }
        if rule.wants_paths() {
            paths.retain(|path| project::lies_in_project(call, path) && !path.contains(MARKS));
            if !rule.when.is_about_edits() && !rule.when.changed.is_empty() {
                paths = project::changed_files(call, &rule.when.changed)?;
            }
            paths.sort();
            paths.dedup();
            fields.insert("paths".into(), quotes::list(&paths, call).into());
        }
        Ok(Some(Match { fields, paths }))
    }

    /// Those for which the rule's conditions hold, and none of its exceptions.
    fn matching_subjects(&mut self, step: &'a Step, role: Role) -> Result<Vec<Subject<'a>>> {
        let Self { rule, call, .. } = *self;
        let sorted = rule.when.sort(call, step, step.subjects(rule.granularity()), role)?;
        for key in sorted.unmet {
            self.note(Miss::condition(key));
        }
        if let Some(name) = sorted.unknown_variable {
            self.question
                .get_or_insert(format!("What {name} holds here cannot be known before the line runs."));
        }
        let mut subjects = sorted.matching;
        if !subjects.is_empty()
            && let Some(key) = rule.when.unmet_by_project(call)?
        {
            self.note(Miss::condition(key));
            subjects.clear();
        }
        let opposite = if role == Role::Permits {
            Role::Objects
        } else {
            Role::Permits
        };
        for exception in &rule.except {
            if subjects.is_empty() || exception.unmet_by_call(call)?.is_some() {
                continue;
            }
            let sorted = exception.sort(call, step, subjects.clone(), opposite)?;
            let is_in_doubt = role == Role::Permits && sorted.unknown_variable.is_some();
            if is_in_doubt || (!sorted.matching.is_empty() && exception.unmet_by_project(call)?.is_none()) {
                self.note(Miss::Excepted);
                subjects = if is_in_doubt { Vec::new() } else { sorted.others };
            }
        }
        Ok(subjects)
    }

    /// The subject's fields, if the rule's lookups hold under one of its file's names, or if the rule has none.
    fn look_up(&mut self, step: &Step, subject: &Subject<'_>) -> Result<Option<Fields>> {
        let mut fields = self.fields(step, subject)?;
        if subject.file.is_none() {
            return Ok(self.lookups_hold(&mut fields)?.then_some(fields));
        }
        for hit in self.names(subject) {
            fields.insert("path".into(), hit.path.replace(MARKS, "…").into());
            if self.lookups_hold(&mut fields)? {
                return Ok(Some(fields));
            }
            if hit.could_be_several && self.rule.lookup_templates().any(|template| template.quotes("path")) {
                self.question.get_or_insert_with(|| {
                    let path = quoted(hit.path);
                    format!("{path} can stand for several files, and each has to be looked up. Name them one by one.")
                });
            }
        }
        Ok(None)
    }

    fn names<'s>(&self, subject: &Subject<'s>) -> Vec<Hit<'s>> {
        if !self.rule.when.path.is_empty() {
            return paths::hits(&self.rule.when.path, self.role().case(), subject, self.call.folders());
        }
        let as_written = subject.file.map(|file| Hit {
            path: &file.touch.path,
            could_be_several: is_vague(&file.touch.path) || paths::could_be_folder(&file.touch.path, subject),
        });
        as_written.into_iter().collect()
    }

    /// Only those that are quoted: a command can be long, and the branch needs a grant.
    fn fields(&self, step: &Step, subject: &Subject<'_>) -> Result<Fields> {
        let mut fields = Fields::new();
        if let Some(command) = subject.command
            && self.rule.quotes("command")
        {
            fields.insert("command".into(), command.to_string().into());
        }
        if self.rule.quotes("branch") {
            fields.insert("branch".into(), branch::of(self.call, subject)?.into());
        }
        if self.rule.quotes("match.") {
            quotes::capture(self.rule, self.call, step, &mut fields)?;
        }
        quotes::look_up(self.rule.lookup_templates(), self.call, &mut fields)?;
        Ok(fields)
    }

    fn lookups_hold(&mut self, fields: &mut Fields) -> Result<bool> {
        if !self.sql_holds(fields)? {
            self.note(Miss::Lookup("sql"));
            return Ok(false);
        }
        let Some(http) = &self.rule.http else { return Ok(true) };
        match http.holds(self.call, fields)? {
            Some(true) => return Ok(true),
            Some(false) => self.note(Miss::Lookup("http")),
            None => self.note(Miss::NotSent),
        }
        Ok(false)
    }

    fn sql_holds(&mut self, fields: &mut Fields) -> Result<bool> {
        let Some(sql) = &self.rule.sql else {
            return Ok(true);
        };
        let params = sql.param_values(self.call.event, fields)?;
        if self.missed_params.contains(&params) {
            return Ok(false);
        }
        let statements = &self.call.statements;
        if statements.get() == MAX_STATEMENTS {
            self.question.get_or_insert_with(|| {
                format!("It would take more than {MAX_STATEMENTS} queries to check this. Split it into smaller calls.")
            });
            return Ok(false);
        }
        statements.set(statements.get() + 1);
        let holds = sql.holds(&params, fields)?;
        if !holds {
            self.missed_params.push(params);
        }
        Ok(holds)
    }

    fn note(&mut self, miss: Miss) {
        if miss > self.closest {
            self.closest = miss;
        }
    }

    /// Now that nothing has matched: what to ask, if anything.
    fn into_outcome(self) -> Outcome {
        let when = &self.rule.when;
        let is_about_shell = when.is_about_commands() || when.is_about_files();
        let question = match self.call.unparsed_question(self.rule.granularity()) {
            Some(question) if is_about_shell => Some(question.into()),
            _ => self.question,
        };
        let could_stop = self.rule.objects() || (self.rule.run.is_some() && self.call.precedes_tool());
        match question {
            Some(question) if could_stop && !when.is_about_edits() => Outcome::Unsure(question),
            _ => Outcome::Miss(self.closest),
        }
    }
}
