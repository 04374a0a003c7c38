//! Gathers what the rules say about one call, and makes one verdict of it.

use wasmhook_sdk::{Error, Event, Result, Verdict, reply};

use crate::call::Call;
use crate::rule::{Counting, Rule};
use crate::template::Fields;

#[derive(Default)]
pub struct Findings<'a> {
    denials: Vec<Reason<'a>>,
    questions: Vec<Reason<'a>>,
    /// The first rule that gave context or a notice.
    first_to_remark: Option<&'a str>,
    /// The first rule's failure.
    failure: Option<Error>,
}

struct Reason<'a> {
    rule: &'a str,
    text: String,
}

impl<'a> Findings<'a> {
    pub fn apply(&mut self, rule: &'a Rule, call: &Call<'_>) {
        let counting = if self.denials.is_empty() {
            Counting::On
        } else {
            Counting::Off
        };
        match rule.first_match(call, counting) {
            Ok(Some(fields)) => {
                self.add_reasons(rule, call.event, &fields);
                self.add_remarks(rule, call.event, &fields);
            }
            Ok(None) => {
                if let Some(text) = call.unparsed_question()
                    && rule.could_hide_in_shell(call)
                {
                    self.questions.push(Reason { rule: &rule.name, text });
                }
            }
            Err(error) => {
                self.failure
                    .get_or_insert(Error::new(format!("rule `{}`: {error}", rule.name)));
            }
        }
    }

    /// A paused rule is asked only while nothing objects. Its context, its notice and its failure are dropped.
    pub fn apply_paused(&mut self, rule: &'a Rule, call: &Call<'_>) {
        let is_objected_to = !self.denials.is_empty() || !self.questions.is_empty() || self.failure.is_some();
        if is_objected_to {
            return;
        }
        if let Ok(Some(fields)) = rule.first_match(call, Counting::On) {
            self.add_reasons(rule, call.event, &fields);
        }
    }

    fn add_reasons(&mut self, rule: &'a Rule, event: &Event, fields: &Fields) {
        if let Some(message) = &rule.deny {
            let text = message.fill(event, fields);
            self.denials.push(Reason { rule: &rule.name, text });
        }
        if let Some(message) = &rule.ask {
            let text = message.fill(event, fields);
            self.questions.push(Reason { rule: &rule.name, text });
        }
    }

    /// Context and notices go to the host at once.
    fn add_remarks(&mut self, rule: &'a Rule, event: &Event, fields: &Fields) {
        if let Some(message) = &rule.context {
            reply::add_context(&message.fill(event, fields));
            self.first_to_remark.get_or_insert(&rule.name);
        }
        if let Some(message) = &rule.notify {
            reply::notify(&message.fill(event, fields));
            self.first_to_remark.get_or_insert(&rule.name);
        }
    }

    /// Tells the host which rule decided, and gives the verdict.
    pub fn conclude(self) -> Result<Verdict> {
        let deciding_reason = self.denials.first().or(self.questions.first());
        if let Some(rule) = deciding_reason.map(|reason| reason.rule).or(self.first_to_remark) {
            reply::rule(rule);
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

fn join(reasons: &[Reason<'_>]) -> String {
    let lines: Vec<String> = reasons
        .iter()
        .map(|Reason { rule, text }| format!("{text} (rule {rule})"))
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
            first_to_remark: None,
            failure: failure.map(Error::new),
        };
        let verdict = findings.verdict().map_err(|error| error.to_string());
        assert_eq!(verdict, expected.map_err(String::from));
    }

    fn reasons<'a>(rules: &[&'a str]) -> Vec<Reason<'a>> {
        rules
            .iter()
            .map(|rule| Reason {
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
