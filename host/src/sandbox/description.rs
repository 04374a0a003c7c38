//! What a policy says about itself in its `describe` function.

use serde::{Deserialize, Serialize};

use crate::model::{BadPattern, EventName, Trigger, check_tool_patterns};
use crate::services::Needs;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub summary: String,
    pub triggers: Vec<Trigger>,
    pub needs: Needs,
}

/// Each of these would leave a policy silently off.
#[derive(Debug, thiserror::Error)]
pub enum BadTrigger {
    #[error("the policy declares no trigger, so it would never run")]
    None,
    #[error("the policy asks for the unknown event `{0}`")]
    UnknownEvent(EventName),
    #[error("the policy asks for the unknown event `{written}`; did you mean {meant}?")]
    MisspeltEvent { written: EventName, meant: EventName },
    #[error(transparent)]
    Pattern(#[from] BadPattern),
}

impl Description {
    pub fn check_triggers(&self) -> Result<(), BadTrigger> {
        if self.triggers.is_empty() {
            return Err(BadTrigger::None);
        }
        for trigger in &self.triggers {
            if let EventName::Unknown(name) = &trigger.event {
                let written = trigger.event.clone();
                return Err(match EventName::nearest(name) {
                    Some(meant) => BadTrigger::MisspeltEvent { written, meant },
                    None => BadTrigger::UnknownEvent(written),
                });
            }
            check_tool_patterns(&trigger.tools)?;
        }
        Ok(())
    }
}
