//! "Where did this line go?" and "why is this number what it is?", from the evaluator's trace.

mod draw;
mod line;
mod overview;
mod question;
mod rows;

pub use question::{Question, explain};
