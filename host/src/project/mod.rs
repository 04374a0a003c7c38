//! The project that an agent started in: finding its policy directory, and how far the person trusts that.

mod consent;
mod find;
mod outward;
mod secrets;
mod trust;

pub use consent::{Consent, Trusted, Withheld, inward_grants, permits};
pub use find::{Found, find, find_vanished, hidden_by, is_found_from};
pub use outward::{forwarding, grants_of_policies, outward_grants};
pub use secrets::keep_out_of_git;
pub use trust::{
    Standing, is_trusted, is_trusted_but_gone, is_users_own, may_fetch, may_forward, revoke, standing, trust,
    trust_recipe,
};
