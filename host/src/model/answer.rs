//! What goes back to the agent.

use serde::Serialize;
use serde_json::value::RawValue;

use super::Verdict;
use crate::util::hiding::Hider;
use crate::util::text::printable;

/// Text for the person, which the model does not see.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub text: String,
    /// Notices with the same key are shown once in a session.
    pub once_key: Option<String>,
    /// It is about something that went wrong, and so it also goes to standard error, on every call.
    pub is_warning: bool,
    /// The person has seen it earlier in this session.
    pub is_repeat: bool,
}

impl Notice {
    pub fn always(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            once_key: None,
            is_warning: false,
            is_repeat: false,
        }
    }

    pub fn once(key: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            once_key: Some(key.into()),
            ..Self::always(text)
        }
    }

    pub fn into_warning(self) -> Self {
        Self {
            is_warning: true,
            ..self
        }
    }
}

/// What all the policies together tell the agent, in no particular agent's form.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub verdict: Verdict,
    /// Text for the model.
    pub context: Vec<String>,
    pub notices: Vec<Notice>,
    /// A tool input to use in place of the agent's.
    pub rewrite: Option<Box<RawValue>>,
    /// Texts to replace in the tool's output.
    pub hidden: Vec<String>,
    /// What the policies wanted and the agent could not do, for the audit log.
    pub degraded: Vec<String>,
    /// A policy that counts has failed. It might have objected, so the agent's own prompt must stay.
    pub has_failure: bool,
}

impl Answer {
    pub fn warn(&mut self, notice: Notice) {
        self.notices.push(notice.into_warning());
    }

    /// A reason or a note may quote the output.
    pub fn hide_in_own_texts(&mut self) {
        if self.hidden.is_empty() {
            return;
        }
        let hider = Hider::new(&self.hidden);
        let reason = match &mut self.verdict {
            Verdict::Pass => None,
            Verdict::Approve(reason) | Verdict::Ask(reason) | Verdict::Deny(reason) => Some(reason),
        };
        let notices = self.notices.iter_mut().map(|notice| &mut notice.text);
        for text in self.context.iter_mut().chain(notices).chain(reason) {
            *text = hider.hide(text).into_owned();
        }
    }

    /// At Stop, context keeps the agent working just as a denial does.
    pub fn sends_back(&self) -> bool {
        self.verdict.is_denial() || !self.context.is_empty()
    }

    pub fn joined_context(&self) -> Option<String> {
        if self.context.is_empty() {
            None
        } else {
            Some(self.context.join("\n\n"))
        }
    }

    /// For an agent that takes no denial after a tool: the reason of one goes to the model as context instead.
    pub fn context_with_reason(&self) -> Option<String> {
        let mut texts: Vec<&str> = self.context.iter().map(String::as_str).collect();
        texts.extend(self.verdict.reason());
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    /// All that is news to the person, safe for a terminal.
    pub fn message(&self) -> Option<String> {
        let news: Vec<&str> = self.texts(|notice| !notice.is_repeat).collect();
        if news.is_empty() {
            None
        } else {
            Some(printable(&news.join("\n")))
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.texts(|notice| notice.is_warning)
    }

    /// The news that is no warning.
    pub fn other_notices(&self) -> impl Iterator<Item = &str> {
        self.texts(|notice| !notice.is_warning && !notice.is_repeat)
    }

    fn texts(&self, wanted: fn(&Notice) -> bool) -> impl Iterator<Item = &str> {
        self.notices
            .iter()
            .filter(move |notice| wanted(notice))
            .map(|notice| notice.text.as_str())
    }
}

/// An answer in one agent's wire format.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
    /// The reply refuses something, whatever its exit code.
    #[serde(skip)]
    pub refuses: bool,
}
