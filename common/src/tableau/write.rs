//! Writes a table in two passes, so that its rows need not be held in memory.

use std::io::{self, Write};

use super::cause::Cause;
use super::format::{Mode, Op};
use super::read::{Entry, read_transcript};
use super::width::display_width;
use crate::secrets::Secrets;

/// Column widths that fit their content: call [`Layout::fit`] on every row, then write.
#[derive(Debug, Clone)]
pub struct Layout {
    mode: Mode,
    names: Vec<String>,
    widths: Vec<usize>,
}

impl Layout {
    pub fn new(mode: Mode, names: Vec<String>) -> Self {
        let widths = names.iter().map(|name| display_width(name)).collect();
        Self {
            mode,
            names,
            widths,
        }
    }

    pub fn fit(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        for (width, cell) in self.widths.iter_mut().zip(cells) {
            *width = display_width(cell.as_ref()).max(*width);
        }
    }

    /// Fits what either of two layouts of the same columns fits.
    pub fn widest(mut self, other: Self) -> Self {
        for (own, other) in self.widths.iter_mut().zip(other.widths) {
            *own = other.max(*own);
        }
        self
    }

    /// Opens a table of `rows` rows. An empty batch result has no table, only a trailer.
    pub fn write_header(&self, out: &mut impl Write, rows: u64) -> io::Result<()> {
        if self.mode == Mode::Batch && rows == 0 {
            return Ok(());
        }
        self.write_border(out)?;
        self.write_line(out, "op", &self.names)?;
        self.write_border(out)
    }

    pub fn write_row(
        &self,
        out: &mut impl Write,
        op: Op,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<()> {
        self.write_line(out, op.symbol(), cells)
    }

    /// Closes the table. It names no duration, so that the same rows give the same file.
    pub fn write_trailer(&self, out: &mut impl Write, rows: u64) -> io::Result<()> {
        if rows > 0 {
            self.write_border(out)?;
        }
        let unit = if rows > 1 { "rows" } else { "row" };
        match self.mode {
            Mode::Streaming => writeln!(out, "Received a total of {rows} {unit}"),
            Mode::Batch if rows == 0 => writeln!(out, "Empty set"),
            Mode::Batch => writeln!(out, "{rows} {unit} in set"),
        }
    }

    fn write_border(&self, out: &mut impl Write) -> io::Result<()> {
        if self.mode == Mode::Streaming {
            out.write_all(b"+----")?;
        }
        for width in &self.widths {
            write!(out, "+{}", "-".repeat(width + 2))?;
        }
        out.write_all(b"+\n")
    }

    fn write_line(
        &self,
        out: &mut impl Write,
        op: &str,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<()> {
        if self.mode == Mode::Streaming {
            write!(out, "| {op} ")?;
        }
        for (width, cell) in self.widths.iter().zip(cells) {
            let cell = cell.as_ref();
            out.write_all(b"| ")?;
            write_spaces(out, width.saturating_sub(display_width(cell)))?;
            out.write_all(cell.as_bytes())?;
            out.write_all(b" ")?;
        }
        out.write_all(b"|\n")
    }
}

/// `format!` pads to at most 65,535 columns, and a cell may be wider.
fn write_spaces(out: &mut impl Write, count: usize) -> io::Result<()> {
    const SPACES: [u8; 64] = [b' '; 64];

    for _ in 0..count / SPACES.len() {
        out.write_all(&SPACES)?;
    }
    out.write_all(&SPACES[..count % SPACES.len()])
}

/// Reports a failed statement in sql-client's words. A blank line ends the reason.
pub fn write_error(out: &mut impl Write, reason: &str) -> io::Result<()> {
    writeln!(
        out,
        "[ERROR] Could not execute SQL statement. Reason:\n{}\n",
        reason.trim_end()
    )
}

/// Writes a transcript's tables and errors again, without secrets and without the echo of the SQL.
pub fn write_without_secrets(
    out: &mut impl Write,
    transcript: &str,
    secrets: &Secrets,
) -> io::Result<()> {
    for entry in read_transcript(transcript) {
        let table = match entry {
            Entry::Table(table) => table,
            Entry::Damaged { problem, .. } => {
                write_error(out, &Cause::Unreadable.explain(&format!(": {problem}")))?;
                continue;
            }
            Entry::Error { reason, .. } => {
                write_error(out, &secrets.redact(&reason))?;
                continue;
            }
            Entry::Predicted { .. } => continue,
        };

        let hide = |cells: &[&str]| {
            cells
                .iter()
                .map(|cell| secrets.hide(cell).into_owned())
                .collect::<Vec<_>>()
        };
        let mut cells = Vec::new();
        let mut hidden = |row| {
            table.split(row, &mut cells);
            hide(&cells)
        };

        let mut layout = Layout::new(table.mode, hide(&table.names));
        for row in &table.rows {
            layout.fit(hidden(row));
        }

        layout.write_header(out, table.rows.len() as u64)?;
        for row in &table.rows {
            layout.write_row(out, row.op, hidden(row))?;
        }
        layout.write_trailer(out, table.rows.len() as u64)?;
    }
    Ok(())
}
