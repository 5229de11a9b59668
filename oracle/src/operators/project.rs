//! Computes columns.

use super::context::Run;
use super::operator::{Emit, Operator};
use crate::functions::Expr;
use crate::values::{Batch, Result};

/// Gives the rows once for each list of columns: once for a SELECT, and more often for a ROLLUP.
pub(super) struct Project(pub Vec<Vec<Expr>>);

impl Operator for Project {
    fn on_rows(&mut self, _: usize, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        for projection in &self.0 {
            let columns = run.scalars.all(projection, &batch)?;
            emit(
                Batch {
                    columns,
                    ..batch.clone()
                },
                run,
            )?;
        }
        Ok(())
    }
}

/// `columns`, with NULL for those that nothing needs.
pub(super) fn pruned(columns: &[Expr], needed: &[bool]) -> Vec<Expr> {
    let column = |(expr, is_needed): (&Expr, &bool)| {
        if *is_needed {
            expr.clone()
        } else {
            Expr::null(&expr.span)
        }
    };
    columns.iter().zip(needed).map(column).collect()
}
