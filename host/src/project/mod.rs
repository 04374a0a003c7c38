//! The project that an agent started in: finding its policy directory, and how far the person trusts that.

mod find;
mod secrets;
mod trust;

pub use find::{Found, find, find_vanished, hidden_by, is_found_from};
pub use secrets::keep_out_of_git;
pub use trust::{
    Consent, Standing, Withheld, is_trusted, is_trusted_but_gone, outward_grants, revoke, standing, trust,
};
