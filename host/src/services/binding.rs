//! What the services' WIT bindings share.

use super::{Refused, Registered, Services};
// Every service's error. It is in the interface `db` because a released WIT type cannot move.
use crate::wit::db::Failure as GuestError;

/// The outer error traps the guest. The inner one is returned to it.
pub type GuestResult<T> = wasmtime::Result<Result<T, GuestError>>;

impl Services {
    /// Makes a request for a guest. `pick` takes from the response the one kind that this request can have.
    pub(super) async fn call_for_guest<S: Registered, T>(
        &mut self,
        request: S::Request,
        pick: impl FnOnce(S::Response) -> Option<T>,
    ) -> GuestResult<T> {
        match self.call::<S>(request).await? {
            Ok(response) => match pick(response) {
                Some(value) => Ok(Ok(value)),
                None => Err(wasmtime::format_err!("the recording holds an answer of the wrong kind")),
            },
            Err(Refused::Denied(message)) => Ok(Err(GuestError::Denied(message))),
            Err(refused) => Ok(Err(GuestError::Error(refused.to_string()))),
        }
    }
}
