//! The WIT interface `env`.

use super::{Env, Request, Response};
use crate::services::Services;
use crate::services::binding::GuestResult;
use crate::wit::env as wit;

impl wit::Host for Services {
    async fn get(&mut self, name: String) -> GuestResult<Option<String>> {
        self.call_for_guest::<Env, _>(Request::Get(name), |Response::Value(value)| Some(value))
            .await
    }
}
