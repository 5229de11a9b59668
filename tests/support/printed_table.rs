//! A table of a transcript, in a form that a test can change and print again.

use common::tableau::{Entry, Layout, Mode, Op, Table, read_transcript};

#[derive(Clone)]
pub struct PrintedTable {
    mode: Mode,
    names: Vec<String>,
    pub rows: Vec<PrintedRow>,
}

#[derive(Clone)]
pub struct PrintedRow {
    op: Op,
    pub cells: Vec<String>,
}

impl PrintedTable {
    pub fn all_in(transcript: &str) -> Vec<Self> {
        let mut tables = Vec::new();
        for entry in read_transcript(transcript) {
            if let Entry::Table(table) = entry {
                tables.push(Self::of(&table));
            }
        }
        tables
    }

    fn of(table: &Table) -> Self {
        let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();

        let mut rows = Vec::new();
        let mut cells = Vec::new();
        for row in &table.rows {
            table.split(row, &mut cells);
            rows.push(PrintedRow {
                op: row.op,
                cells: owned(&cells),
            });
        }

        Self {
            mode: table.mode,
            names: owned(&table.names),
            rows,
        }
    }

    pub fn print(&self) -> String {
        let mut layout = Layout::new(self.mode, self.names.clone());
        for row in &self.rows {
            layout.fit(&row.cells);
        }

        let count = self.rows.len() as u64;
        let mut text = Vec::new();
        layout.write_header(&mut text, count).unwrap();
        for row in &self.rows {
            layout.write_row(&mut text, row.op, &row.cells).unwrap();
        }
        layout.write_trailer(&mut text, count).unwrap();
        String::from_utf8(text).unwrap()
    }
}
