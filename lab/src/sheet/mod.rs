//! Tables as people and spreadsheets save them: finds the delimiter and the header.

mod dates;
mod habit;
mod header;
mod numbers;
mod records;
mod write;

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

pub use dates::{DateOrder, Moment, read_moment, read_time};
pub use habit::{Habit, Reading};
use header::Head;
pub use numbers::{DecimalMark, plain_digits, read_number, with_mark};
pub use records::Record;
use records::Records;
pub use write::{Cell, CsvWriter, csv_text, unguard};

use common::files;
use common::finding::{Code, Finding, counted};
use sql::Field;

pub struct Sheet<'a> {
    pub path: &'a Path,
    pub delimiter: u8,
    /// None if the columns go by their places.
    pub header: Option<Record>,
    /// Also true for one whose names are not used.
    pub has_header: bool,
    /// The program that saved it quotes every text, so its quotes say nothing about a cell.
    pub quotes_freely: bool,
    fields: &'a [Field],
    possible_header: Option<Record>,
    records: Records<'a, Box<dyn BufRead>>,
}

/// Opens text, which a byte-order mark may declare to be UTF-16.
pub fn open_text(path: &Path) -> Result<Box<dyn BufRead>, Finding> {
    files::refuse_binary(path)?;

    let file = files::regular_file_size(path).and_then(|_| File::open(path));
    let file = file.map_err(|error| Finding::unreadable(path, &error))?;
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    Ok(Box::new(BufReader::with_capacity(1 << 16, text)))
}

/// Enough of a text's start to tell its layout.
pub(crate) fn read_head(path: &Path) -> Result<String, Finding> {
    let mut head = Vec::new();
    let read = open_text(path)?.take(1 << 16).read_to_end(&mut head);
    read.map_err(|error| Finding::unreadable(path, &error))?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// `Order ID` names the column `order_id`.
pub fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
    }
    a == b || (letters(a).next().is_some() && letters(a).eq(letters(b)))
}

/// The one of `names` that is `wanted`, exactly if possible. The error is that two are.
pub fn find_name<'n>(
    names: impl Iterator<Item = &'n str>,
    wanted: &str,
) -> Result<Option<usize>, String> {
    let mut alike: Vec<_> = names
        .enumerate()
        .filter(|(_, name)| is_same_name(name, wanted))
        .collect();
    if alike.iter().any(|(_, name)| *name == wanted) {
        alike.retain(|(_, name)| *name == wanted);
    }
    match alike[..] {
        [_, _, ..] => Err(format!("two columns are named `{wanted}`")),
        _ => Ok(alike.first().map(|found| found.0)),
    }
}

impl<'a> Sheet<'a> {
    /// `fields` are the columns that a header would name. `has_header` is what the user has said.
    pub fn open(
        path: &'a Path,
        fields: &'a [Field],
        has_header: Option<bool>,
    ) -> Result<Self, Finding> {
        let head = Head::read(&read_head(path)?, path, fields, has_header != Some(false));
        let place = head
            .header_place()
            .or((has_header == Some(true)).then_some(0));
        let is_open = place.is_none() && has_header.is_none();

        let mut sheet = Self {
            path,
            delimiter: head.delimiter,
            header: None,
            has_header: place.is_some(),
            quotes_freely: false,
            fields,
            possible_header: head.possible_header(fields).filter(|_| is_open).cloned(),
            records: Records::new(open_text(path)?, path, head.delimiter),
        };
        if let Some(place) = place {
            sheet.read_header(&head.rows[..place], has_header == Some(true))?;
        }

        let is_all_text = fields.iter().all(|field| field.data_type.is_text());
        sheet.records.keeps_empty_texts = is_all_text && sheet.has_header && !sheet.quotes_freely;
        Ok(sheet)
    }

    fn read_header(&mut self, titles: &[Record], may_go_by_place: bool) -> Result<(), Finding> {
        let mut names = Record::default();
        for _ in 0..=titles.len() {
            self.has_header = self.records.next(&mut names)?;
        }
        if let Some(row) = titles
            .iter()
            .find(|row| header::may_be_data(row, &names, self.fields))
        {
            let problem = "this row stands above the header, and could be data as well as a title";
            return Err(self.refuse(row, problem, "delete it, or move it below the header"));
        }

        let is_quoted_freely = |(index, name): (usize, &str)| {
            names.is_quoted(index) && !Cell::guarded(unguard(name)).is_quoted()
        };
        self.quotes_freely = names.texts().enumerate().any(is_quoted_freely);

        let is_in_place = |(index, field): (usize, &Field)| {
            header::place_of(field, &names).is_none_or(|place| place == index)
        };
        let goes_by_place = may_go_by_place
            && names.width() == self.fields.len()
            && self.fields.iter().enumerate().all(is_in_place);
        self.header = (!goes_by_place).then_some(names);
        Ok(())
    }

    fn refuse(&self, row: &Record, problem: &str, help: &str) -> Finding {
        row.locate(
            Finding::bad_input(Code::BadData, problem).help(help),
            self.path,
            None,
        )
    }

    /// The first row, if it is taken for data and could as well be a header with other names.
    pub fn possible_header(&self) -> Option<&Record> {
        self.possible_header.as_ref()
    }

    /// Where the header has the column `name`.
    pub fn column(&self, name: &str) -> Result<Option<usize>, Finding> {
        let Some(header) = &self.header else {
            return Ok(None);
        };
        find_name(header.texts(), name).map_err(|problem| {
            header.locate(Finding::bad_input(Code::BadData, problem), self.path, None)
        })
    }

    /// Reads the next row. False at the end.
    pub fn next(&mut self, record: &mut Record) -> Result<bool, Finding> {
        while self.records.next(record)? {
            if !self.repeats_header(record) {
                return self.check(record).map(|()| true);
            }
        }
        Ok(false)
    }

    /// Refuses a row that fits the table, and yet is a part of the file's layout.
    pub fn refuse_layout(&self, record: &Record) -> Result<(), Finding> {
        let (problem, help) = match &self.header {
            Some(names) if header::is_other_header(record, names) => (
                "this row is a second header, and differs from the first",
                "delete it, and give the rows below it the first header's order",
            ),
            Some(names) if header::is_rule(record, names) => (
                "this row is a ruled line, as in a printed table",
                "save the table as CSV; if the row is data, put its cells in quotes",
            ),
            _ => return Ok(()),
        };
        Err(self.refuse(record, problem, help))
    }

    /// As where files were joined. A row that is quoted differently only has the names as values.
    fn repeats_header(&self, record: &Record) -> bool {
        let Some(header) = &self.header else {
            return false;
        };
        let is_quoted_alike = |index: usize| header.is_quoted(index) == record.is_quoted(index);

        record.raw().strip_prefix('\u{feff}') == Some(header.raw())
            || (header.width() > 1
                && header.texts().eq(record.texts())
                && (0..header.width()).all(is_quoted_alike))
    }

    fn check(&self, record: &Record) -> Result<(), Finding> {
        let is_name = |(text, field): (&str, &Field)| text.eq_ignore_ascii_case(&field.name);
        if !self.has_header
            && record.line > 1
            && record.width() > 1
            && record.texts().zip(self.fields).all(is_name)
        {
            let problem = "this row is a header, and rows of data stand above it";
            return Err(self.refuse(record, problem, "move it to the top"));
        }

        let (least, most) = match &self.header {
            Some(header) => (header.width_filled(), header.width()),
            None => (self.fields.len(), self.fields.len()),
        };
        if record.width() >= least && record.texts().skip(most).all(str::is_empty) {
            return Ok(());
        }

        let (whose, help) = match (&self.header, record.width() > most) {
            (Some(_), true) => (
                "header",
                "put quotes around a value that holds the delimiter",
            ),
            (Some(_), false) => ("header", "delete the row if it is a note, or complete it"),
            (None, _) => (
                "table",
                "add a header that names the columns, or give each row the table's columns in order",
            ),
        };
        let cells = counted(record.width(), "cell");
        Err(self.refuse(
            record,
            &format!("this row has {cells}, and the {whose} has {least}"),
            help,
        ))
    }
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
