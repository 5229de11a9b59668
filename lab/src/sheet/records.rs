//! Splits delimited text into records.
//!
//! `csv::Reader` tells neither where a cell stood, nor whether it had quotes, nor that a quote is
//! never closed. So this drives its engine, `csv_core`, cell by cell.

use std::io::{self, BufRead, Read};
use std::path::Path;

use common::finding::{Code, Finding};
use csv_core::ReadFieldResult;

use super::record::{CellPlace, Record};

const MAX_RECORD_BYTES: usize = 16 << 20;

pub(super) struct Records<'a, R> {
    input: R,
    path: &'a Path,
    parser: csv_core::Reader,
    /// The lines of the present record. It ends in `\n`, even if the file does not.
    text: String,
    /// How much of `text` has been read.
    at: usize,
    /// Where the parser puts the text of a cell.
    cell: Vec<u8>,
    line: u64,
    /// `"",""` is a row of empty texts, and not a blank row.
    pub keeps_empty_texts: bool,
}

impl<'a, R: BufRead> Records<'a, R> {
    pub fn new(input: R, path: &'a Path, delimiter: u8) -> Self {
        // The parser would drop a byte-order mark from the first text that it gets, and the places
        // of cells would then be off. An empty line gets it past that.
        let mut parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        parser.read_field(b"\n", &mut [0]);

        Self {
            input,
            path,
            parser,
            text: String::new(),
            at: 0,
            cell: Vec::new(),
            line: 1,
            keeps_empty_texts: false,
        }
    }

    /// Reads the next record that is not blank. False at the end.
    pub fn next(&mut self, record: &mut Record) -> Result<bool, Finding> {
        while self.skip_empty_lines()? {
            self.read_record(record)?;

            // Spreadsheets write an empty row as bare delimiters, or as quotes around nothing.
            let has_quotes = || (0..record.width()).any(|index| record.is_quoted(index));
            let quotes_count = record.width() == 1 || self.keeps_empty_texts;
            if !record.values.is_empty() || (quotes_count && has_quotes()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The parser would skip them without counting them. False at the end.
    fn skip_empty_lines(&mut self) -> Result<bool, Finding> {
        loop {
            if self.at == self.text.len() {
                self.text.clear();
                self.at = 0;
                if !self.read_line()? {
                    return Ok(false);
                }
            }

            let rest = self.text[self.at..].trim_start_matches(' ');
            if !rest.starts_with(['\r', '\n']) {
                return Ok(true);
            }
            self.pass_line_end(self.text.len() - rest.len());
        }
    }

    fn read_record(&mut self, record: &mut Record) -> Result<(), Finding> {
        record.line = self.line;
        record.values.clear();
        record.cells.clear();

        let start = self.at;
        while self.read_cell(start, record)? {}

        let end = self.at - 1;
        self.text[start..end].clone_into(&mut record.raw);
        self.line += memchr::memchr_iter(b'\n', record.raw.as_bytes()).count() as u64;
        self.pass_line_end(end);
        Ok(())
    }

    /// Adds a cell to the record that began at `record_start`. False if it is the last.
    fn read_cell(&mut self, record_start: usize, record: &mut Record) -> Result<bool, Finding> {
        // A quote opens a cell even after spaces.
        while self.text.as_bytes()[self.at] == b' ' {
            self.at += 1;
        }

        let start = self.at;
        let mut length = 0;
        let is_last = loop {
            let input = &self.text.as_bytes()[self.at..];
            let (result, read, written) = self.parser.read_field(input, &mut self.cell[length..]);
            self.at += read;
            length += written;

            if let ReadFieldResult::Field { record_end } = result {
                break record_end;
            }
            if !self.read_line()? {
                return Err(self.refuse("a quote on this line is never closed"));
            }
        };

        // What ends the raw cell stands outside any quotes, so its spaces are no part of the text.
        let padded = &self.text[start..self.at - 1];
        let raw = padded.trim_end();
        let value = &self.cell[..length - (padded.len() - raw.len())];
        let value = str::from_utf8(value).expect("only quotes were taken out of the text");

        let raw_start = start - record_start;
        let value_start = record.values.len();
        record.values.push_str(value);
        record.cells.push(CellPlace {
            raw: raw_start..raw_start + raw.len(),
            value: value_start..record.values.len(),
        });
        Ok(!is_last)
    }

    fn pass_line_end(&mut self, end: usize) {
        self.at = end
            + if self.text[end..].starts_with("\r\n") {
                2
            } else {
                1
            };
        self.line += 1;
    }

    /// Adds a line to `text`. False at the end.
    fn read_line(&mut self) -> Result<bool, Finding> {
        let mut input = self.input.by_ref().take(MAX_RECORD_BYTES as u64);
        let length = input
            .read_line(&mut self.text)
            .map_err(|error| match error.kind() {
                io::ErrorKind::InvalidData => Finding::not_utf8(self.path, self.line),
                _ => Finding::unreadable(self.path, &error),
            })?;

        if self.text.len() >= MAX_RECORD_BYTES {
            return Err(self.refuse("this row is over 16 MiB long, or a quote is never closed"));
        }
        if length == 0 {
            return Ok(false);
        }

        if !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        if self.cell.len() <= self.text.len() {
            self.cell.resize(self.text.len() + 1, 0);
        }
        Ok(true)
    }

    fn refuse(&self, problem: &str) -> Finding {
        Finding::bad_input(Code::BadData, problem).at_line(self.path, self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: impl AsRef<[u8]>) -> Result<Vec<Record>, Finding> {
        let mut records = Records::new(text.as_ref(), Path::new("a.csv"), b',');
        let mut record = Record::default();

        let mut all = Vec::new();
        while records.next(&mut record)? {
            all.push(record.clone());
        }
        Ok(all)
    }

    #[test]
    fn only_spaces_inside_quotes_belong_to_a_cell() {
        let record = read(r#" a b , " c,""d"" " ,e"f, ,"""#).unwrap().remove(0);

        let cells: Vec<_> = (0..record.width())
            .map(|index| record.cell(index))
            .collect();
        assert_eq!(
            cells,
            [Some("a b"), Some(" c,\"d\" "), Some("e\"f"), None, Some("")]
        );
        assert!(record.is_quoted(1) && !record.is_quoted(2));
    }

    #[test]
    fn lines_are_counted_with_any_line_end_and_inside_quotes() {
        let records = read("a\r\n\r\n \n\"b\nb\"\rc\r\r,\nd").unwrap();

        let lines: Vec<_> = records
            .iter()
            .map(|record| (record.line, &*record.raw))
            .collect();
        assert_eq!(lines, [(1, "a"), (4, "\"b\nb\""), (6, "c"), (9, "d")]);
    }

    #[test]
    fn a_stray_byte_order_mark_is_text() {
        assert_eq!(read("\u{feff}\n").unwrap()[0].cell(0), Some("\u{feff}"));
    }

    #[test]
    fn a_finding_underlines_its_cell() {
        let record = read("é, \"x\" ,z").unwrap().remove(0);

        let finding = record.locate(Finding::error(Code::BadData, ""), Path::new(""), Some(1));

        let excerpt = finding.location.unwrap().excerpt.unwrap();
        assert_eq!(&excerpt.lines[excerpt.underline], "\"x\"");
    }

    #[test]
    fn an_open_quote_and_bad_bytes_are_named_at_their_line() {
        for (text, code) in [
            (&b"a\n\"b\nc\n"[..], Code::BadData),
            (b"a\n\xff", Code::NotUtf8),
        ] {
            let finding = read(text).unwrap_err();

            assert_eq!((finding.code, finding.location.unwrap().line), (code, 2));
        }
    }
}
