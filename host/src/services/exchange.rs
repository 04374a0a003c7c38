//! A request with its answer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Service;
use crate::model::Status;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Exchange<S: Service> {
    pub request: S::Request,
    pub answer: Result<S::Response, Refused>,
}

impl<S: Service> Exchange<S> {
    pub(super) fn describe(&self) -> (String, String) {
        let answer = match &self.answer {
            Ok(response) => S::describe_response(response),
            Err(refused) => format!("failed: {refused}"),
        };
        (S::describe_request(&self.request), answer)
    }
}

// Deriving these two would demand them of the service itself.

impl<S: Service> Clone for Exchange<S> {
    fn clone(&self) -> Self {
        Self {
            request: self.request.clone(),
            answer: self.answer.clone(),
        }
    }
}

impl<S: Service> fmt::Debug for Exchange<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} -> {:?}", self.request, self.answer)
    }
}

/// Why a request has no response. The guest can handle the first four; the others end its run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum Refused {
    /// By the grants or the validator. Nothing was done.
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Error(String),
    /// A program or a server took too long. If the guest then fails, that counts as a timeout.
    #[error("{0}")]
    Overran(String),
    /// The same, but before the program's own timeout, since the hook entry allows no more.
    #[error("{0}")]
    CutShort(String),
    #[error("timed out")]
    TimedOut,
    #[error("the recording lacks this lookup")]
    Unrecorded,
}

impl Refused {
    pub fn error(cause: impl fmt::Display) -> Self {
        Self::Error(cause.to_string())
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Denied(_) => Status::Denied,
            Self::Error(_) | Self::Overran(_) | Self::CutShort(_) | Self::TimedOut | Self::Unrecorded => Status::Error,
        }
    }
}
