//! The project that an agent started in: finding its policy directory, and how far the person trusts that.

mod consent;
mod find;
mod secrets;
mod trust;

pub use consent::{Consent, Withheld, permits};
pub use find::{Found, find, find_vanished, hidden_by, is_found_from};
pub use secrets::keep_out_of_git;
pub use trust::{
    Standing, is_trusted, is_trusted_but_gone, is_users_own, outward_grants, revoke, standing, trust, trust_recipe,
};
