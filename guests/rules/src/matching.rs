//! Holds one rule against one call.

use guard_kit::{is_vague, quoted};
use wasmhook_sdk::{Json, Result};
use wasmhook_shell::MARKS;

use crate::branch;
use crate::call::{Call, Step, Subject};
use crate::conditions::Role;
use crate::paths::{self, Hit};
use crate::rule::Rule;
use crate::template::Fields;

/// The host ends a run that makes more.
const MAX_STATEMENTS: usize = 64;

pub enum Outcome {
    /// With the fields of the first part of the call that matches.
    Match(Fields),
    /// The call could hold what the rule stops. With the question to ask.
    Unsure(String),
    Miss,
}

pub fn apply(rule: &Rule, call: &Call<'_>) -> Result<Outcome> {
    if !rule.when.hold_for_call(call)? {
        return Ok(Outcome::Miss);
    }
    let mut search = Search {
        rule,
        call,
        missed_params: Vec::new(),
        question: None,
    };
    for step in call.steps(rule.granularity())? {
        for subject in search.matching_subjects(step)? {
            // The count comes last, since it counts the call.
            if let Some(fields) = search.look_up(&subject)?
                && search.is_past_count()?
            {
                return Ok(Outcome::Match(fields));
            }
        }
    }
    Ok(match search.into_question() {
        Some(question) if rule.stops_calls() => Outcome::Unsure(question),
        _ => Outcome::Miss,
    })
}

struct Search<'a> {
    rule: &'a Rule,
    call: &'a Call<'a>,
    /// The parameters for which the rule's `sql` did not hold, so that none is sent twice.
    missed_params: Vec<Vec<Json>>,
    /// About the first subject that could not be looked up.
    question: Option<String>,
}

impl<'a> Search<'a> {
    /// Those for which the rule's conditions hold, and none of its exceptions.
    fn matching_subjects(&self, step: &'a Step) -> Result<Vec<Subject<'a>>> {
        let Self { rule, call, .. } = self;
        let subjects = step.subjects(rule.granularity());
        let mut subjects = rule.when.sort(call, step, subjects, Role::Rule)?.matching;
        for exception in &rule.except {
            if !subjects.is_empty() && exception.hold_for_call(call)? {
                subjects = exception.sort(call, step, subjects, Role::Exception)?.others;
            }
        }
        Ok(subjects)
    }

    /// The subject's fields, if the rule's `sql` holds under one of its file's names, or if the rule has none.
    fn look_up(&mut self, subject: &Subject<'_>) -> Result<Option<Fields>> {
        let mut fields = self.fields(subject)?;
        if subject.file.is_none() {
            return Ok(self.sql_holds(&mut fields)?.then_some(fields));
        }
        for hit in self.names(subject) {
            fields.insert("path".into(), hit.path.replace(MARKS, "…").into());
            if self.sql_holds(&mut fields)? {
                return Ok(Some(fields));
            }
            if hit.could_be_several && self.rule.sql.as_ref().is_some_and(|sql| sql.quotes("path")) {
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
            return paths::hits(&self.rule.when.path, subject, self.call.folders());
        }
        let as_written = subject.file.map(|file| Hit {
            path: &file.touch.path,
            could_be_several: is_vague(&file.touch.path) || paths::could_be_folder(&file.touch.path, subject),
        });
        as_written.into_iter().collect()
    }

    /// Only those that are quoted: a command can be long, and the branch needs a grant.
    fn fields(&self, subject: &Subject<'_>) -> Result<Fields> {
        let mut fields = Fields::new();
        if let Some(command) = subject.command
            && self.rule.quotes("command")
        {
            fields.insert("command".into(), command.to_string().into());
        }
        if self.rule.quotes("branch") {
            fields.insert("branch".into(), branch::of(self.call, subject)?.into());
        }
        Ok(fields)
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

    fn is_past_count(&self) -> Result<bool> {
        match &self.rule.count {
            Some(count) => count.is_exceeded(&self.rule.name),
            None => Ok(true),
        }
    }

    /// What to ask, now that nothing has matched.
    fn into_question(self) -> Option<String> {
        let when = &self.rule.when;
        let is_about_shell = !when.command.is_empty() || when.is_about_files();
        match self.call.unparsed_question(self.rule.granularity()) {
            Some(question) if is_about_shell => Some(question.into()),
            _ => self.question,
        }
    }
}
