//! Small tools that know nothing of policies.

pub mod clock;
pub mod digest;
pub mod disk;
pub mod json;
pub mod places;
pub mod process;
pub mod text;
