//! What becomes of the rows of one group. Windows of every kind work with every fold.

mod best_rows;
mod fold;
mod kept_rows;
mod totals;

pub(super) use best_rows::{BestRows, TieHandling};
pub(super) use fold::{Fold, Group};
pub(super) use kept_rows::KeptRows;
pub(super) use totals::Totals;
