//! Splits delimited text into cells. Unlike a CSV library it keeps each cell's place, to underline
//! it, and whether it had quotes, since only bare cells lose their spaces.

use std::io::BufRead;
use std::ops::Range;
use std::path::Path;

use common::finding::{Code, Finding};

const MAX_RECORD_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, Default)]
pub struct Record {
    pub line: u64,
    raw: String,
    values: String,
    cells: Vec<Cell>,
}

#[derive(Debug, Clone)]
struct Cell {
    raw: Range<usize>,
    value: Range<usize>,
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
        self.cells
            .get(index)
            .is_some_and(|cell| self.raw[cell.raw.clone()].starts_with('"'))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(|cell| &self.values[cell.value.clone()])
    }

    /// As the file has it.
    pub(super) fn raw(&self) -> &str {
        &self.raw
    }

    pub fn filled(&self) -> usize {
        self.texts().filter(|text| !text.is_empty()).count()
    }

    /// The width up to the last cell that is not empty.
    pub fn width_filled(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.value.is_empty())
            .map_or(0, |last| last + 1)
    }

    /// Points at one cell, or at the whole record.
    pub fn locate(&self, finding: Finding, path: &Path, cell: Option<usize>) -> Finding {
        let cell = cell.and_then(|index| self.cells.get(index));
        finding.at_excerpt(
            path,
            self.line,
            &self.raw,
            cell.map_or(0..self.raw.len(), |cell| cell.raw.clone()),
        )
    }

    /// Takes the first record of `text` and returns its length. None if a quote stays open.
    fn split(&mut self, text: &str, delimiter: u8) -> Option<usize> {
        self.values.clear();
        self.cells.clear();
        let bytes = text.as_bytes();
        let mut at = 0;
        loop {
            while bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            let (start, first) = (at, self.values.len());
            while bytes.get(at) == Some(&b'"') {
                let length = memchr::memchr(b'"', &bytes[at + 1..])?;
                self.values
                    .push_str(&text[at + usize::from(at == start)..=at + length]);
                at += length + 2;
            }
            let end = memchr::memchr3(delimiter, b'\n', b'\r', &bytes[at..])
                .map_or(text.len(), |length| at + length);
            let bare = text[at..end].trim_end();
            self.values.push_str(bare);
            self.cells.push(Cell {
                raw: start..at + bare.len(),
                value: first..self.values.len(),
            });
            if bytes.get(end) != Some(&delimiter) {
                text[..end].clone_into(&mut self.raw);
                return Some(end);
            }
            at = end + 1;
        }
    }
}

pub(super) struct Records<'a, R> {
    input: R,
    path: &'a Path,
    delimiter: u8,
    text: String,
    at: usize,
    line: u64,
    /// `"",""` is a row of empty texts, and not a blank row.
    pub keeps_empty_texts: bool,
}

impl<'a, R: BufRead> Records<'a, R> {
    pub fn new(input: R, path: &'a Path, delimiter: u8) -> Self {
        Self {
            input,
            path,
            delimiter,
            text: String::new(),
            at: 0,
            line: 1,
            keeps_empty_texts: false,
        }
    }

    /// Reads the next record that is not blank. False at the end.
    pub fn next(&mut self, record: &mut Record) -> Result<bool, Finding> {
        loop {
            if self.at == self.text.len() {
                self.text.clear();
                self.at = 0;
                if !self.read_line()? {
                    return Ok(false);
                }
            }
            let length = loop {
                if let Some(length) = record.split(&self.text[self.at..], self.delimiter) {
                    break length;
                }
                let mut unread = self.text.len();
                while !self.text[unread..].contains('"') {
                    unread = self.text.len();
                    if !self.read_line()? {
                        return Err(self.refuse("a quote on this line is never closed"));
                    }
                }
            };
            record.line = self.line;
            self.line += 1 + memchr::memchr_iter(b'\n', record.raw.as_bytes()).count() as u64;
            let rest = &self.text[self.at + length..];
            self.at += length
                + if rest.starts_with("\r\n") {
                    2
                } else {
                    rest.len().min(1)
                };
            // Spreadsheets write an empty row as bare delimiters, or as quotes around nothing.
            let has_quotes = || (0..record.width()).any(|index| record.is_quoted(index));
            let quotes_count = record.width() == 1 || self.keeps_empty_texts;
            if !record.values.is_empty() || (quotes_count && has_quotes()) {
                return Ok(true);
            }
        }
    }

    fn read_line(&mut self) -> Result<bool, Finding> {
        match std::io::Read::take(&mut self.input, MAX_RECORD_BYTES).read_line(&mut self.text) {
            Ok(_) if self.text.len() as u64 >= MAX_RECORD_BYTES => {
                Err(self.refuse("this row is over 16 MiB long, or a quote is never closed"))
            }
            Ok(length) => Ok(length > 0),
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                Err(Finding::not_utf8(self.path, self.line))
            }
            Err(error) => Err(Finding::unreadable(self.path, &error)),
        }
    }

    fn refuse(&self, problem: &str) -> Finding {
        Finding::bad_input(Code::BadData, problem).at_line(self.path, self.line)
    }
}
