//! Guards an interval join, whose treatment of rows behind the watermark is not modelled.

use common::source::Span;

use super::context::Run;
use super::operator::{Emit, Operator};
use crate::values::{Batch, Origin, Result, unsupported};

pub(super) struct InTime {
    /// The column with the event time.
    pub time: usize,
    pub span: Span,
}

impl Operator for InTime {
    fn on_rows(&mut self, _: usize, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let Some(row) = (0..batch.len).find(|row| batch.is_behind(*row, &batch.columns[self.time]))
        else {
            return emit(batch, run);
        };

        let finding = unsupported(
            "an interval join with a row behind the watermark",
            &self.span,
        );
        Err(run
            .files
            .blame(finding, Origin::first(&batch.origins.get(row))))
    }
}

#[cfg(test)]
mod tests {
    use crate::TableRows;
    use crate::testing::{rows_of, table};

    #[test]
    fn a_late_row_in_an_interval_join_is_named_and_not_judged() {
        let sql = "SELECT a.v FROM a JOIN b
                   ON a.k = b.k AND a.ts BETWEEN b.ts AND b.ts + INTERVAL '5' SECOND";
        let tables = [
            ("a", TableRows::inserts(table(&[[1, 1, 20], [1, 2, 10]]))),
            ("b", TableRows::inserts(table(&[[1, 1, 10]]))),
        ];

        assert_eq!(
            rows_of(sql, &tables).unwrap_err().message,
            "the oracle cannot judge an interval join with a row behind the watermark (a:2)"
        );
    }
}
