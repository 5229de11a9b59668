//! Passwords and their like, which stay out of all that we print or save.

mod in_source;
mod names;
mod values;

pub use in_source::{mask, secret_ranges};
pub use names::{MASK, SENSITIVE_KEYS, is_secret_name, is_variable_name};
pub use values::{Placeholders, Secrets};
