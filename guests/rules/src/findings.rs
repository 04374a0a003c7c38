//! Gathers what the rules say about one call, and makes one verdict of it.

use guard_kit::escaped;
use wasmhook_sdk::{Error, Event, Result, Verdict, reply};

use crate::rule::{Approval, Rule};
use crate::template::{Fields, escaped_lines};

const MAX_ERROR_CHARS: usize = 2000;

#[derive(Default)]
pub struct Findings<'a> {
    denials: Vec<Message<'a>>,
    questions: Vec<Message<'a>>,
    approvals: Vec<Message<'a>>,
    context: Vec<Message<'a>>,
    notices: Vec<Message<'a>>,
    failures: Vec<String>,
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
    pub fn passes(&self) -> bool {
        self.denials.is_empty() && self.questions.is_empty() && self.failures.is_empty()
    }

    pub fn has_denial(&self) -> bool {
        !self.denials.is_empty()
    }

    pub fn has_denial_before(&self, rule: &Rule) -> bool {
        self.denials.iter().any(|denial| denial.position < rule.position)
    }

    /// The rule's `deny` or `ask`, if it has one.
    pub fn add_objection(&mut self, rule: &'a Rule, event: &Event, fields: &Fields) {
        if let Some(template) = &rule.deny {
            self.add_denial(rule, template.fill_escaped(event, fields));
        }
        if let Some(template) = &rule.ask {
            self.add_question(rule, template.fill_escaped(event, fields));
        }
    }

    pub fn add_failed_program(&mut self, rule: &'a Rule, name: &str, exit_code: i32, output: &str) {
        let ending = match exit_code {
            ..0 => format!("was ended by signal {}", -exit_code),
            _ => format!("failed with exit code {exit_code}"),
        };
        let text = match output {
            "" => format!("`{name}` {ending}."),
            _ => format!("`{name}` {ending}:\n{}\n", escaped_lines(output)),
        };
        self.add_denial(rule, text);
    }

    /// Such a rule would skip its program for ever, and so be off without a word.
    pub fn add_missing_paths(&mut self, rule: &'a Rule, name: &str) {
        let text = format!(
            "`{name}` was skipped: it takes {{paths}}, but rule `{}` has no `edited`, `changed` or `path`.",
            rule.name
        );
        self.notices.push(Message::new(rule, text));
    }

    pub fn add_question(&mut self, rule: &'a Rule, text: String) {
        self.questions.push(Message::new(rule, text));
    }

    pub fn add_approval(&mut self, rule: &'a Rule, event: &Event, fields: &Fields) {
        let text = match &rule.approve {
            Approval::Because(template) => template.fill_escaped(event, fields),
            Approval::Plain => "Approved.".into(),
            Approval::None => return,
        };
        self.approvals.push(Message::new(rule, text));
    }

    /// One that comes out empty, as that of a missing file does, is not made.
    pub fn add_remarks(&mut self, rule: &'a Rule, event: &Event, fields: &Fields) {
        let context = rule.context.as_ref().map(|template| template.fill(event, fields));
        let notice = rule
            .notify
            .as_ref()
            .map(|template| template.fill_escaped(event, fields));
        for (text, remarks) in [(context, &mut self.context), (notice, &mut self.notices)] {
            let text = text.filter(|text| !text.trim().is_empty());
            remarks.extend(text.map(|text| Message::new(rule, text)));
        }
    }

    pub fn add_failure(&mut self, rule: Option<&Rule>, error: &Error) {
        // It can quote a path or a value from the call.
        let error = escaped(&error.to_string(), MAX_ERROR_CHARS);
        self.failures.push(match rule {
            Some(rule) => format!("rule `{}`: {error}", rule.name),
            None => error,
        });
    }

    /// The host holds it, in case a later rule uses up the policy's fuel or time.
    fn add_denial(&mut self, rule: &'a Rule, text: String) {
        self.denials.push(Message::new(rule, text));
        if self.denials.len() == 1 {
            reply::rule(&rule.name);
            reply::hold_denial(&join(&self.denials));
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
        let first_verdict = self.denials.iter().chain(&self.questions).chain(&self.approvals).next();
        if let Some(deciding) = first_verdict.or(first_remark) {
            reply::rule(deciding.rule);
        }
        if self.has_denial() && !self.failures.is_empty() {
            reply::notify(&format!("Not checked: {}", self.failures.join("; ")));
        }
        self.verdict()
    }

    /// One rule's failed lookup must not cost another its denial or its question.
    fn verdict(self) -> Result<Verdict> {
        if !self.denials.is_empty() {
            return Ok(Verdict::Deny(join(&self.denials)));
        }
        let failures = self.failures.join("; ");
        if !self.questions.is_empty() {
            let mut question = join(&self.questions);
            if !failures.is_empty() {
                question += &format!("\nNot checked: {failures}");
            }
            return Ok(Verdict::Ask(question));
        }
        if !failures.is_empty() {
            return Err(Error::new(failures).without_location());
        }
        if !self.approvals.is_empty() {
            return Ok(Verdict::Approve(join(&self.approvals)));
        }
        Ok(Verdict::Pass)
    }
}

fn join(reasons: &[Message<'_>]) -> String {
    let lines: Vec<String> = reasons
        .iter()
        .map(|Message { rule, text, .. }| {
            let gap = if text.ends_with('\n') { "" } else { " " };
            format!("{text}{gap}(rule {rule})")
        })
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
            failures: failure.into_iter().map(String::from).collect(),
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
