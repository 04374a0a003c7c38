//! The WIT interface `state`.

use super::{Change, Request, Response, Scope, State};
use crate::services::Services;
use crate::services::binding::GuestResult;
use crate::wit::state as wit;

impl wit::Host for Services {
    async fn get(&mut self, scope: wit::Scope, key: String) -> GuestResult<Option<String>> {
        let pick = |response| match response {
            Response::Value(value) => Some(value),
            _ => None,
        };
        self.call_for_guest::<State, _>(request(scope, key, Change::Get), pick)
            .await
    }

    async fn set(&mut self, scope: wit::Scope, key: String, value: String, ttl_ms: Option<u64>) -> GuestResult<()> {
        self.call_for_guest::<State, _>(request(scope, key, Change::Set(value, ttl_ms)), pick_done)
            .await
    }

    async fn add(&mut self, scope: wit::Scope, key: String, amount: i64, ttl_ms: Option<u64>) -> GuestResult<i64> {
        let pick = |response| match response {
            Response::Sum(sum) => Some(sum),
            _ => None,
        };
        self.call_for_guest::<State, _>(request(scope, key, Change::Add(amount, ttl_ms)), pick)
            .await
    }

    async fn remove(&mut self, scope: wit::Scope, key: String) -> GuestResult<()> {
        self.call_for_guest::<State, _>(request(scope, key, Change::Remove), pick_done)
            .await
    }

    async fn clear(&mut self, scope: wit::Scope, prefix: String) -> GuestResult<()> {
        self.call_for_guest::<State, _>(request(scope, prefix, Change::Clear), pick_done)
            .await
    }

    async fn entries(&mut self, scope: wit::Scope, prefix: String) -> GuestResult<Vec<(String, String)>> {
        let pick = |response| match response {
            Response::Entries(entries) => Some(entries),
            _ => None,
        };
        self.call_for_guest::<State, _>(request(scope, prefix, Change::Entries), pick)
            .await
    }
}

fn request(scope: wit::Scope, key: String, change: Change) -> Request {
    let scope = match scope {
        wit::Scope::Session => Scope::Session,
        wit::Scope::Project => Scope::Project,
    };
    Request::OnKey { scope, key, change }
}

fn pick_done(response: Response) -> Option<()> {
    matches!(response, Response::Done).then_some(())
}
