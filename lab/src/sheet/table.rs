//! The rows of a sheet, below its titles and its header.

use std::io::BufRead;
use std::path::Path;

use common::finding::{Code, Finding, counted};
use sql::Field;

use super::header::{self, Head};
use super::names::find_name;
use super::record::Record;
use super::records::Records;
use super::text::{open_text, read_head};
use super::write::{Cell, unguard};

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

impl<'a> Sheet<'a> {
    /// `fields` are the columns that a header would name. `has_header` is what the user has said.
    pub fn open(
        path: &'a Path,
        fields: &'a [Field],
        has_header: Option<bool>,
    ) -> Result<Self, Finding> {
        let head = Head::read(&read_head(path)?, path, fields, has_header != Some(false));
        let mut place = head.header_place();
        let mut possible_header = None;
        match (place, has_header) {
            (None, Some(true)) => place = Some(0),
            (None, None) => possible_header = head.possible_header(fields).cloned(),
            _ => {}
        }

        let mut sheet = Self {
            path,
            delimiter: head.delimiter,
            header: None,
            has_header: place.is_some(),
            quotes_freely: false,
            fields,
            possible_header,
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

        let may_be_data = |row: &&Record| header::may_be_data(row, &names, self.fields);
        if let Some(row) = titles.iter().find(may_be_data) {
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
        let finding = Finding::bad_input(Code::BadData, problem).help(help);
        row.locate(finding, self.path, None)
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
                self.refuse_late_header(record)?;
                self.check_width(record)?;
                return Ok(true);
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

        record.raw.strip_prefix('\u{feff}') == Some(&header.raw)
            || (header.width() > 1
                && header.texts().eq(record.texts())
                && (0..header.width()).all(is_quoted_alike))
    }

    fn refuse_late_header(&self, record: &Record) -> Result<(), Finding> {
        let is_name = |(text, field): (&str, &Field)| text.eq_ignore_ascii_case(&field.name);
        if !self.has_header
            && record.line > 1
            && record.width() > 1
            && record.texts().zip(self.fields).all(is_name)
        {
            let problem = "this row is a header, and rows of data stand above it";
            return Err(self.refuse(record, problem, "move it to the top"));
        }
        Ok(())
    }

    fn check_width(&self, record: &Record) -> Result<(), Finding> {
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
        let problem = format!("this row has {cells}, and the {whose} has {least}");
        Err(self.refuse(record, &problem, help))
    }
}

#[cfg(test)]
mod tests {
    use common::files;
    use common::scratch::Scratch;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use sql::DataType;

    use super::*;
    use crate::sheet::write::csv_text;

    fn read(text: &str, fields: &[Field]) -> Result<Vec<Vec<String>>, Finding> {
        let folder = Scratch::private_folder()?;
        let path = folder.path().join("sheet");
        files::write_text(&path, text)?;

        let mut sheet = Sheet::open(&path, fields, None)?;
        let mut record = Record::default();
        let mut rows = Vec::new();
        while sheet.next(&mut record)? {
            sheet.refuse_layout(&record)?;
            rows.push(
                record
                    .texts()
                    .map(|text| unguard(text).to_owned())
                    .collect(),
            );
        }
        Ok(rows)
    }

    fn read_orders(text: &str) -> Result<Vec<Vec<String>>, Finding> {
        read(
            text,
            &[
                Field::new("id", DataType::Int),
                Field::new("shop", DataType::STRING),
            ],
        )
    }

    #[test]
    fn titles_blank_rows_and_a_repeated_header_are_skipped() {
        let rows = read_orders("Sales in March;\n\nID;Shop\n1;a\n;\n\u{feff}ID;Shop\n2;b");

        assert_eq!(rows.unwrap(), [["1", "a"], ["2", "b"]]);
    }

    #[test]
    fn a_row_that_does_not_belong_is_refused_at_its_line() {
        for (text, line, problem) in [
            ("1,a\nid,shop\n2,b", 1, "could be data as well as a title"),
            ("id,shop\n1,a\nshop,id", 3, "a second header"),
            ("id|shop\n---|---", 2, "a ruled line"),
            (
                "id,shop\n1,\"a\nb\"\n2,b,c",
                4,
                "has 3 cells, and the header has 2",
            ),
            ("1,a\n2", 2, "has 1 cell, and the table has 2"),
        ] {
            let finding = read_orders(text).unwrap_err();

            assert!(finding.message.contains(problem), "{}", finding.message);
            assert_eq!(finding.location.unwrap().line, line, "{text}");
        }
    }

    fn table() -> impl Strategy<Value = Vec<Vec<String>>> {
        const CELL: &str = "[a-c0-9|+' \n\r\t,;\"=é中😀-]{0,6}";

        let row = |width| prop::collection::vec(CELL, width);
        (1..4usize).prop_flat_map(move |width| prop::collection::vec(row(width), 1..5))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_written_sheet_reads_back(rows in table()) {
            let names = &["c0", "c1", "c2"][..rows[0].len()];
            let fields: Vec<_> = names.iter().map(|name| Field::new(*name, DataType::STRING)).collect();
            let lines = csv_text(rows.iter().map(|row| row.iter().map(Cell::guarded)));

            let text = format!("{}\n{lines}", names.join(","));

            prop_assert_eq!(read(&text, &fields).unwrap(), rows);
        }
    }
}
