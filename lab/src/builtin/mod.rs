//! The `windows` lab, embedded in the binary.

mod exercise;
pub mod orders;
mod solved;

pub use exercise::write_exercise;
pub use solved::{DATA, FILES, NAME, manifest, step_names, write};
