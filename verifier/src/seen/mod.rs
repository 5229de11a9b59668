//! The rows that Flink printed, as values, with a changelog folded into its final rows.

mod rows;
mod table;

pub(crate) use rows::{Fidelity, Seen, read_cell};
pub(crate) use table::SavedTable;
