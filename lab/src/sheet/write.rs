//! Writes CSV.
//!
//! Quotes carry meaning here: `""` is empty text and not NULL, and `"7"` is no number.
//! `csv::Writer` has one style of quoting for a whole file, so this drives its engine, `csv_core`,
//! cell by cell.

use std::borrow::Cow;
use std::io::{self, Write};

use csv_core::{QuoteStyle, WriterBuilder};

/// A cell to be written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cell<'a> {
    text: Cow<'a, str>,
    is_quoted: bool,
}

impl<'a> Cell<'a> {
    /// In quotes only if it would otherwise not read back the same, whatever the delimiter.
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        let cell = Self::between_commas(text);
        if cell.text.contains([';', '|', '\t']) {
            cell.quoted()
        } else {
            cell
        }
    }

    /// As [`Cell::new`], for a reader that is sure to take the comma for the delimiter.
    pub fn between_commas(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        let is_padded = text.trim().len() < text.len();
        let is_quoted = text.is_empty() || is_padded || text.contains([',', '"', '\n', '\r']);
        Self { text, is_quoted }
    }

    /// For a file that people open: a spreadsheet shows it as text, and never runs it as a formula.
    pub fn guarded(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        let is_number = text.starts_with('-') && text.parse::<f64>().is_ok_and(f64::is_finite);
        if starts_formula(&text) && !is_number {
            Self::new(format!("'{text}")).quoted()
        } else {
            Self::new(text)
        }
    }

    /// With no quotes, whatever it holds.
    pub(crate) fn bare(text: &'a str) -> Self {
        Self {
            text: text.into(),
            is_quoted: false,
        }
    }

    /// The same cell, always in quotes.
    pub fn quoted(self) -> Self {
        Self {
            is_quoted: true,
            ..self
        }
    }

    pub fn is_quoted(&self) -> bool {
        self.is_quoted
    }
}

fn starts_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r', '\''])
}

/// Takes off the apostrophe that [`Cell::guarded`] adds.
pub fn unguard(text: &str) -> &str {
    match text.strip_prefix('\'') {
        Some(rest) if starts_formula(rest) => rest,
        _ => text,
    }
}

/// Writes each row to `out` as it comes, with commas and `\n`.
pub struct CsvWriter<W> {
    out: W,
    bare: csv_core::Writer,
    quoting: csv_core::Writer,
    buffer: Vec<u8>,
}

impl<W: Write> CsvWriter<W> {
    pub fn new(out: W) -> Self {
        let with_style = |style| WriterBuilder::new().quote_style(style).build();
        Self {
            out,
            bare: with_style(QuoteStyle::Never),
            quoting: with_style(QuoteStyle::Always),
            buffer: Vec::new(),
        }
    }

    pub fn write_row<'a>(&mut self, row: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        let mut cells = row.into_iter().peekable();
        let mut length = 0;

        while let Some(cell) = cells.next() {
            // Room for each byte to be a doubled quote, two quotes around them, and what follows.
            let most = length + 2 * cell.text.len() + 3;
            if self.buffer.len() < most {
                self.buffer.resize(most, 0);
            }

            let writer = if cell.is_quoted {
                &mut self.quoting
            } else {
                &mut self.bare
            };
            let (_, _, written) = writer.field(cell.text.as_bytes(), &mut self.buffer[length..]);
            length += written;

            let (_, written) = if cells.peek().is_some() {
                writer.delimiter(&mut self.buffer[length..])
            } else {
                writer.terminator(&mut self.buffer[length..])
            };
            length += written;
        }

        self.out.write_all(&self.buffer[..length])
    }

    pub(crate) fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    pub fn into_inner(self) -> W {
        self.out
    }
}

/// The rows as CSV.
pub fn csv_text<'a>(rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell<'a>>>) -> String {
    let mut writer = CsvWriter::new(Vec::new());
    for row in rows {
        writer.write_row(row).expect("memory takes every write");
    }
    String::from_utf8(writer.into_inner()).expect("the cells are text")
}

/// A CSV cell that a spreadsheet shows as text, and never runs as a formula.
pub fn write_cell(text: &str) -> Cow<'_, str> {
    let mut line = csv_text([[Cell::guarded(text)]]);
    line.pop();
    line.into()
}

/// As [`write_cell`], and always in quotes.
pub fn write_quoted_cell(text: &str) -> String {
    let mut line = csv_text([[Cell::guarded(text).quoted()]]);
    line.pop();
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_has_quotes_only_where_they_are_needed() {
        let row = ["a b", "", " a", "a,b", "a;b", "\"", "a\nb", "7"].map(Cell::new);

        assert_eq!(
            csv_text([row]),
            "a b,\"\",\" a\",\"a,b\",\"a;b\",\"\"\"\",\"a\nb\",7\n"
        );
    }

    #[test]
    fn between_commas_other_delimiters_need_no_quotes() {
        let row = ["a;b|c", "a,b"].map(Cell::between_commas);

        assert_eq!(csv_text([row]), "a;b|c,\"a,b\"\n");
    }

    #[test]
    fn each_cell_keeps_its_own_quotes_at_the_end_of_a_row() {
        let rows = [
            vec![Cell::new("7"), Cell::new("7").quoted()],
            vec![Cell::new("7").quoted(), Cell::new("7")],
            vec![Cell::new("")],
            vec![Cell::new("a"), Cell::new("")],
        ];

        assert_eq!(csv_text(rows), "7,\"7\"\n\"7\",7\n\"\"\na,\"\"\n");
    }

    #[test]
    fn a_formula_is_guarded_and_a_negative_number_is_not() {
        let row = ["=1+1", "-1.5", "-x", "'a"].map(Cell::guarded);

        assert_eq!(csv_text([row]), "\"'=1+1\",-1.5,\"'-x\",\"''a\"\n");
        assert_eq!(["'=1", "''a", "'a"].map(unguard), ["=1", "'a", "'a"]);
    }
}
