//! Gathers what the rules say about one call, and makes one verdict of it.

use guard_kit::escaped;
use wasmhook_sdk::{Error, Event, Result, Verdict, reply};

use crate::call::Call;
use crate::matching::{self, Outcome};
use crate::rule::{Cost, Rule};
use crate::template::Fields;

const MAX_ERROR_CHARS: usize = 2000;

#[derive(Default)]
pub struct Findings<'a> {
    denials: Vec<Message<'a>>,
    questions: Vec<Message<'a>>,
    context: Vec<Message<'a>>,
    notices: Vec<Message<'a>>,
    /// The first rule's failure.
    failure: Option<Error>,
}

struct Message<'a> {
    /// Its rule's place in the file.
    position: usize,
    rule: &'a str,
    text: String,
}

impl<'a> Message<'a> {
    fn new(rule: &'a Rule, text: String) -> Self {
        Self {
            position: rule.position,
            rule: &rule.name,
            text,
        }
    }
}

impl<'a> Findings<'a> {
    /// After a denial, a rule is applied only if it can neither use a turn nor end the run, which would lose the denial.
    pub fn apply(&mut self, rule: &'a Rule, call: &Call<'_>) {
        if !self.denials.is_empty() && (rule.cost() >= Cost::Query || !call.is_small()) {
            return;
        }
        match matching::apply(rule, call) {
            Ok(Outcome::Match(fields)) => {
                self.add_reasons(rule, call.event, &fields);
                self.add_remarks(rule, call.event, &fields);
            }
            Ok(Outcome::Unsure(question)) => self.questions.push(Message::new(rule, question)),
            Ok(Outcome::Miss) => {}
            Err(error) => {
                // It can quote a path or a value from the call.
                let error = escaped(&error.to_string(), MAX_ERROR_CHARS);
                self.failure
                    .get_or_insert(Error::new(format!("rule `{}`: {error}", rule.name)));
            }
        }
    }

    /// A paused rule is asked only while nothing objects. Its context, its notice and its failure are dropped.
    pub fn apply_paused(&mut self, rule: &'a Rule, call: &Call<'_>) {
        let is_objected_to = !self.denials.is_empty() || !self.questions.is_empty() || self.failure.is_some();
        if is_objected_to || !rule.stops_calls() {
            return;
        }
        if let Ok(Outcome::Match(fields)) = matching::apply(rule, call) {
            self.add_reasons(rule, call.event, &fields);
        }
    }

    fn add_reasons(&mut self, rule: &'a Rule, event: &Event, fields: &Fields) {
        if let Some(template) = &rule.deny {
            self.denials
                .push(Message::new(rule, template.fill_escaped(event, fields)));
        }
        if let Some(template) = &rule.ask {
            self.questions
                .push(Message::new(rule, template.fill_escaped(event, fields)));
        }
    }

    fn add_remarks(&mut self, rule: &'a Rule, event: &Event, fields: &Fields) {
        if let Some(template) = &rule.context {
            self.context.push(Message::new(rule, template.fill(event, fields)));
        }
        if let Some(template) = &rule.notify {
            self.notices
                .push(Message::new(rule, template.fill_escaped(event, fields)));
        }
    }

    /// Gives the host the remarks and the rule that decided, and then the verdict. Messages go in the file's order.
    pub fn conclude(mut self) -> Result<Verdict> {
        for messages in [
            &mut self.denials,
            &mut self.questions,
            &mut self.context,
            &mut self.notices,
        ] {
            messages.sort_by_key(|message| message.position);
        }
        for context in &self.context {
            reply::add_context(&context.text);
        }
        for notice in &self.notices {
            reply::notify(&notice.text);
        }
        let first_remark = self
            .context
            .iter()
            .chain(&self.notices)
            .min_by_key(|remark| remark.position);
        if let Some(deciding) = self.denials.first().or(self.questions.first()).or(first_remark) {
            reply::rule(deciding.rule);
        }
        self.verdict()
    }

    /// One rule's failed lookup must not cost another its denial or its question.
    fn verdict(self) -> Result<Verdict> {
        if !self.denials.is_empty() {
            return Ok(Verdict::Deny(join(&self.denials)));
        }
        if !self.questions.is_empty() {
            let mut question = join(&self.questions);
            if let Some(error) = self.failure {
                question += &format!("\nNot checked: {error}");
            }
            return Ok(Verdict::Ask(question));
        }
        match self.failure {
            Some(error) => Err(error),
            None => Ok(Verdict::Pass),
        }
    }
}

fn join(reasons: &[Message<'_>]) -> String {
    let lines: Vec<String> = reasons
        .iter()
        .map(|Message { rule, text, .. }| format!("{text} (rule {rule})"))
        .collect();
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each denial and question is given as its rule's name.
    #[track_caller]
    fn check(denials: &[&str], questions: &[&str], failure: Option<&str>, expected: Result<Verdict, &str>) {
        let findings = Findings {
            denials: reasons(denials),
            questions: reasons(questions),
            failure: failure.map(Error::new),
            ..Findings::default()
        };
        let verdict = findings.verdict().map_err(|error| error.to_string());
        assert_eq!(verdict, expected.map_err(String::from));
    }

    fn reasons<'a>(rules: &[&'a str]) -> Vec<Message<'a>> {
        rules
            .iter()
            .map(|rule| Message {
                position: 0,
                rule,
                text: "No.".into(),
            })
            .collect()
    }

    #[test]
    fn denials_come_before_questions() {
        check(&[], &[], None, Ok(Verdict::Pass));
        check(&[], &["a"], None, Ok(Verdict::ask("No. (rule a)")));
        check(
            &["b", "c"],
            &["a"],
            None,
            Ok(Verdict::deny("No. (rule b)\nNo. (rule c)")),
        );
    }

    #[test]
    fn a_failure_costs_no_other_rule_its_say() {
        check(&[], &[], Some("down"), Err("down"));
        check(
            &[],
            &["a"],
            Some("down"),
            Ok(Verdict::ask("No. (rule a)\nNot checked: down")),
        );
        check(&["a"], &[], Some("down"), Ok(Verdict::deny("No. (rule a)")));
    }
}
