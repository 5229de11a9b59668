//! Whether the rows that Flink printed are one of the oracle's outcomes.

mod clusters;
mod comparison;
mod difference;
mod forks;
mod shown;
mod subtract;
mod ties;
mod unmatched;

pub(crate) use comparison::{Comparison, compare};
pub(crate) use difference::Difference;
pub(crate) use shown::{is_hidden_value, shown_value};
pub(crate) use unmatched::unmatched;
