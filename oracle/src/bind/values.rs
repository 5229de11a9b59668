//! `VALUES`.

use std::sync::Arc;

use itertools::Itertools;
use sql::ast;

use super::binder::Binder;
use crate::functions::{Expr, Scalars};
use crate::logical::{LogicalPlan, Slot};
use crate::values::{Batch, Result, Rows, invalid, types};

impl Binder<'_> {
    pub(super) fn values(&self, values: &ast::Values) -> Result<Arc<LogicalPlan>> {
        let span = self.span(values);

        let mut rows: Vec<Vec<Expr>> = Vec::new();
        for row in &values.rows {
            let cells = row.content.iter().map(|cell| self.constant(cell));
            rows.push(cells.try_collect()?);
        }
        if !rows.iter().map(Vec::len).all_equal() {
            return Err(invalid("the rows of VALUES differ in length", &span));
        }

        let width = rows.first().map_or(0, Vec::len);
        let mut slots = Vec::new();
        for index in 0..width {
            let column = rows.iter_mut().map(|row| &mut row[index]);
            let data_type = Expr::unify(column, types::planned, &span)?;
            slots.push(Slot::new(format!("EXPR${index}"), &data_type));
        }

        let mut table = Rows::new(width);
        let mut scalars = Scalars::new(self.shared.config.zone);
        for row in rows {
            let cells = scalars.all(&row, &Batch::unit())?;
            table.push(cells.iter().map(|cell| cell.value(0)));
        }
        Ok(LogicalPlan::values(Arc::new(table), slots))
    }
}
