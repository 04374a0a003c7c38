//! The WIT interface `http`.

use super::{Http, Outgoing, Request, Response};
use crate::services::Services;
use crate::services::binding::GuestResult;
use crate::wit::http as wit;

impl wit::Host for Services {
    async fn send(&mut self, request: wit::Request) -> GuestResult<wit::Response> {
        let outgoing = Outgoing {
            endpoint: request.endpoint,
            method: request.method.to_ascii_uppercase(),
            path: request.path,
            headers: request.headers,
            body: request.body,
        };
        let pick = |Response::Reply(reply)| {
            Some(wit::Response {
                sent: reply.was_sent(),
                status: reply.status,
                headers: reply.headers,
                body: reply.body,
            })
        };
        self.call_for_guest::<Http, _>(Request::Send(outgoing), pick).await
    }
}
