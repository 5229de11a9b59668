//! Tells a sheet's header from its titles and from its data.

use std::path::Path;

use super::records::{Record, Records};
use super::{is_same_name, read_moment, read_number, read_time};
use sql::{DataType, Field};

/// How many rows may stand above the header.
const MAX_TITLE_ROWS: usize = 20;
/// How many rows the first is compared with.
const SAMPLE_ROWS: usize = 200;

/// The first rows of a sheet, as one delimiter cuts them.
pub(super) struct Head {
    pub delimiter: u8,
    pub rows: Vec<Record>,
    /// The row that names the most columns, and how many it names.
    header: Option<(usize, usize)>,
}

impl Head {
    /// Takes the delimiter that gives the best header, or else the most rows of the right width.
    pub fn read(text: &str, path: &Path, fields: &[Field], may_have_header: bool) -> Self {
        let cut = |delimiter: u8| {
            let mut records = Records::new(text.as_bytes(), path, delimiter);
            let next = || {
                let mut record = Record::default();
                records.next(&mut record).unwrap_or(false).then_some(record)
            };

            let rows: Vec<Record> = std::iter::from_fn(next).take(SAMPLE_ROWS).collect();
            let header = if may_have_header {
                best_header(&rows, fields)
            } else {
                None
            };
            Self {
                delimiter,
                rows,
                header,
            }
        };
        let score = |head: &Self| {
            let fits = |row: &&Record| (row.filled()..=row.width()).contains(&fields.len());
            let fitting = head
                .rows
                .iter()
                .take(MAX_TITLE_ROWS + 1)
                .filter(fits)
                .count();
            (head.header.map(|(_, named)| named), fitting)
        };

        b"|\t;,"
            .map(cut)
            .into_iter()
            .max_by_key(score)
            .expect("there are delimiters")
    }

    pub fn header_place(&self) -> Option<usize> {
        self.header.map(|(place, _)| place)
    }

    /// The first row, if it names no column and yet may be a header, as one in another language.
    pub fn possible_header(&self, fields: &[Field]) -> Option<&Record> {
        let (first, below) = self.rows.split_first()?;
        let is_words = |(text, field): (&str, &Field)| text.is_empty() || holds_any_text(field);
        if first.width() < fields.len() || !first.texts().zip(fields).all(is_words) {
            return None;
        }

        // `u1` above `u2` is data, and so is a value that comes again.
        let letters = |text: &str| {
            text.chars()
                .filter(|c| c.is_alphabetic())
                .collect::<String>()
        };
        let is_alike =
            |(a, b): (&str, &str)| !a.is_empty() && !b.is_empty() && letters(a) == letters(b);
        let is_repeat = |row: &Record| first.width() > 1 && row.texts().eq(first.texts());
        let has_like =
            |row: &Record| !is_repeat(row) && first.texts().zip(row.texts()).any(is_alike);

        (!below.iter().any(has_like)).then_some(first)
    }
}

fn best_header(rows: &[Record], fields: &[Field]) -> Option<(usize, usize)> {
    let mut best = None;
    for (place, row) in rows.iter().enumerate().take(MAX_TITLE_ROWS + 1) {
        let named = fields
            .iter()
            .filter(|field| place_of(field, row).is_some())
            .count();
        let holds_data = row
            .texts()
            .any(|text| text.starts_with(|c: char| c.is_ascii_digit()));

        let is_header = named * 2 > fields.len() || (place == 0 && !holds_data);
        if is_header && named > best.map_or(0, |(_, most)| most) {
            best = Some((place, named));
        }
    }
    best
}

pub(super) fn place_of(field: &Field, header: &Record) -> Option<usize> {
    header
        .texts()
        .position(|text| is_same_name(text, &field.name))
}

/// Whether a row that stands above `header` could as well be a row of the table.
pub(super) fn may_be_data(row: &Record, header: &Record, fields: &[Field]) -> bool {
    let first = row.cell(0).unwrap_or_default();
    let names_delimiter = first.starts_with("sep=");

    // As a file with no header would have it, whatever other columns this one names.
    let is_whole_row = row.filled() == fields.len()
        && row.width_filled() == fields.len()
        && row
            .texts()
            .zip(fields)
            .all(|(text, field)| could_be(text, field));
    if row.filled() >= fields.len().max(3) || (is_whole_row && fields.len() > 1) {
        return true;
    }

    let fits = |field: &Field| {
        let cell = place_of(field, header).and_then(|place| row.cell(place));
        cell.is_none_or(|text| could_be(text, field))
    };
    if names_delimiter || row.width() < header.filled() || !fields.iter().all(fits) {
        return false;
    }

    // A spreadsheet pads a title with empty cells. One word beside one such cell may still be data.
    let is_padded_title =
        header.filled() > 1 && row.filled() == 1 && first.contains(char::is_alphabetic);
    let is_word_and_null =
        header.filled() == 2 && !first.contains(' ') && fields.iter().all(holds_any_text);
    !is_padded_title || is_word_and_null
}

/// Whether the row has the header's words in another order or case, as where files were joined.
pub(super) fn is_other_header(row: &Record, header: &Record) -> bool {
    let names = |one: &Record, other: &Record| {
        one.texts()
            .all(|name| other.texts().any(|text| text.eq_ignore_ascii_case(name)))
    };
    header.width() > 1 && !row.is_quoted(0) && names(row, header) && names(header, row)
}

/// Whether the row is the `---` that Markdown and database clients draw under a header.
pub(super) fn is_rule(row: &Record, header: &Record) -> bool {
    let is_drawn = |text: &str| text.contains("---") && text.chars().all(|c| "-+:".contains(c));
    row.line == header.line + 1
        && !row.is_quoted(0)
        && row.filled() > 0
        && row.texts().all(|text| text.is_empty() || is_drawn(text))
}

fn holds_any_text(field: &Field) -> bool {
    field.data_type.is_text() || matches!(field.data_type, DataType::Other(_))
}

fn could_be(text: &str, field: &Field) -> bool {
    const WORDS: [&str; 11] = [
        "null", "<null>", "\\n", "true", "false", "yes", "no", "t", "f", "y", "n",
    ];

    holds_any_text(field)
        || WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
        || match field.data_type {
            DataType::Row(_) | DataType::Array(_) | DataType::Map(..) => {
                text.starts_with(['{', '['])
            }
            DataType::Time(_) => read_time(text).is_some(),
            DataType::Date | DataType::Timestamp(_) => read_moment(text).is_some(),
            DataType::TimestampLtz(_) => read_moment(text).is_some() || read_number(text).is_some(),
            _ => read_number(text).is_some(),
        }
}
