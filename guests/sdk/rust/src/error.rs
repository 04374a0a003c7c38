//! The SDK's one error type, which remembers where it was made.

use std::fmt;
use std::panic::Location;

use crate::host::db::Failure;

/// The result of anything that can make a policy fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the policy, never a denial: the policy's `on_failure` decides what follows.
///
/// `?` makes one from any standard error, and remembers the line.
#[derive(Debug)]
pub struct Error {
    message: String,
    denied: bool,
    pub(crate) location: Option<&'static Location<'static>>,
}

impl Error {
    /// An error with this message.
    #[track_caller]
    pub fn new(message: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            denied: false,
            location: Some(Location::caller()),
        }
    }

    /// The same error, reported without the line that made it, for a reader who does not have the source.
    pub fn without_location(self) -> Self {
        Self { location: None, ..self }
    }

    /// Whether the host refused the request for lack of a grant, or as unsafe SQL.
    pub fn is_denied(&self) -> bool {
        self.denied
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// Converts a host service's result. Here and elsewhere a `match` does that, since `map_err` would lose the caller.
#[track_caller]
pub(crate) fn from_host<T>(result: Result<T, Failure>) -> Result<T> {
    match result {
        Ok(value) => Ok(value),
        Err(Failure::Error(message)) => Err(Error::new(message)),
        Err(Failure::Denied(message)) => Err(Error {
            denied: true,
            ..Error::new(format!("denied: {message}"))
        }),
    }
}
