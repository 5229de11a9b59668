//! One row of a sheet, with the place of each cell in the file.

use std::ops::Range;
use std::path::Path;

use common::finding::Finding;

#[derive(Debug, Clone, Default)]
pub struct Record {
    pub line: u64,
    /// As the file has it, without the line's end.
    pub(super) raw: String,
    /// The texts of all cells, one after the other.
    pub(super) values: String,
    pub(super) cells: Vec<CellPlace>,
}

#[derive(Debug, Clone)]
pub(super) struct CellPlace {
    pub raw: Range<usize>,
    pub value: Range<usize>,
}

impl Record {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// None for a cell that is empty and has no quotes, or is not there.
    pub fn cell(&self, index: usize) -> Option<&str> {
        let cell = self.cells.get(index).filter(|cell| !cell.raw.is_empty())?;
        Some(&self.values[cell.value.clone()])
    }

    pub fn is_quoted(&self, index: usize) -> bool {
        let cell = self.cells.get(index);
        cell.is_some_and(|cell| self.raw[cell.raw.clone()].starts_with('"'))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let cells = self.cells.iter();
        cells.map(|cell| &self.values[cell.value.clone()])
    }

    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.texts().filter(|text| !text.is_empty()).count()
    }

    /// The width up to the last cell that is not empty.
    pub fn width_filled(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.value.is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// Points at one cell, or at the whole record.
    pub fn locate(&self, finding: Finding, path: &Path, cell: Option<usize>) -> Finding {
        let underline = match cell.and_then(|index| self.cells.get(index)) {
            Some(cell) => cell.raw.clone(),
            None => 0..self.raw.len(),
        };
        finding.at_excerpt(path, self.line, &self.raw, underline)
    }
}
