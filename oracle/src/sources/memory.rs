//! Rows in memory in place of a file, so that a search can try many data sets quickly.

use std::sync::Arc;

use common::finding::{Code, Finding};
use common::tableau::Op;

use super::clock::{Delivery, Progress};
use super::reader::{Reader, admit};
use super::source::Source;
use crate::values::{Batch, Column, Files, Origin, Result, Rows};

/// The rows of one table, in the order of their arrival. Each has one value for each column that
/// is not computed.
#[derive(Debug, Clone)]
pub struct TableRows {
    columns: Vec<Column>,
    len: usize,
    kinds: Option<Arc<[Op]>>,
}

impl TableRows {
    pub fn inserts(rows: Rows) -> Self {
        Self {
            len: rows.len(),
            columns: rows.into_columns(),
            kinds: None,
        }
    }

    /// Changes as Debezium reports them: a row that is taken back is given in full. `kinds` has one
    /// entry for each row.
    pub fn changes(rows: Rows, kinds: &[Op]) -> Self {
        assert_eq!(rows.len(), kinds.len(), "each row has one kind");
        Self {
            kinds: Some(kinds.into()),
            ..Self::inserts(rows)
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.columns
            .iter()
            .map(|column| column.bytes(self.len))
            .sum()
    }
}

pub(crate) struct MemoryReader<'a> {
    source: &'a Source,
    files: &'a Files,
    /// None once it has been read.
    batch: Option<Batch>,
}

impl<'a> MemoryReader<'a> {
    /// The rows count as the lines of the file with this `number`.
    pub fn new(source: &'a Source, rows: &TableRows, number: usize, files: &'a Files) -> Self {
        let lines = (1..=rows.len as u64).map(|line| Origin::new(number, line).0);
        let mut batch = Batch::new(rows.columns.clone(), rows.len, Column::ints(lines));
        batch.kinds = rows.kinds.clone();

        Self {
            source,
            files,
            batch: Some(batch),
        }
    }

    fn check_shape(&self, batch: &Batch) -> Result<()> {
        let Source { name, fields, .. } = self.source;

        let problem = if batch.columns.len() != fields.len() {
            let given = batch.columns.len();
            format!(
                "`{name}` stores {} columns, and its rows have {given}",
                fields.len()
            )
        } else if batch.kinds.is_some() && !self.source.is_changelog {
            format!("`{name}` is no changelog, so its rows can only be inserts")
        } else {
            return Ok(());
        };
        Err(Finding::bad_input(Code::BadData, problem).at(&self.source.span))
    }
}

impl Reader for MemoryReader<'_> {
    fn read(&mut self) -> Result<Vec<Delivery>> {
        let Some(batch) = self.batch.take() else {
            return Ok(Vec::new());
        };
        self.check_shape(&batch)?;

        let needed = vec![true; batch.columns.len()];
        let caused = admit(self.source, &needed, &batch).map_err(|refusal| {
            let finding = refusal.fault.at(&self.source.span);
            self.files.blame(finding, refusal.origin)
        })?;

        let interval = self.source.clock.as_ref().and_then(|clock| clock.interval);
        Ok(vec![
            Progress::new(interval).deliver(batch, caused.as_ref()),
        ])
    }

    fn has_ended(&self) -> bool {
        self.batch.is_none()
    }
}
