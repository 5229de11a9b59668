//! Writes a pin, so that it reads back as the same values.

use std::io::Write;
use std::path::Path;

use common::files;
use common::finding::Finding;
use common::secrets::Secrets;
use common::tableau::NULL;
use itertools::Itertools;
use lab::sheet;
use oracle::Value;
use rayon::prelude::*;
use sql::{DataType, Field};

use super::subject::Subject;

pub(super) fn write(path: &Path, subject: &Subject, secrets: &Secrets) -> Result<(), Finding> {
    let (seen, fields) = (subject.seen, subject.fields());
    let places = subject.places.as_ref().filter(|_| subject.has_order());
    let place = |row: usize| places.map(|places| places[row]);
    let values = |row: usize| {
        subject
            .columns
            .iter()
            .map(move |column| seen.rows.cell(row, *column))
    };

    let mut rows = (0..seen.rows.len()).collect_vec();
    rows.par_sort_unstable_by(|a, b| {
        place(*a)
            .cmp(&place(*b))
            .then_with(|| values(*a).cmp(values(*b)))
    });

    let order = places.map(|_| subject.order_field());
    let name = |field: &Field| sheet::write_cell(&secrets.hide(&field.name)).into_owned();
    let header = fields.iter().chain(&order).map(name).join(",");
    let line = |row: &usize| {
        let cells = values(*row)
            .zip(&fields)
            .map(|(value, field)| cell(&value, field, secrets));
        cells
            .chain(place(*row).map(|place| place.to_string()))
            .join(",")
            + "\n"
    };

    files::write_atomically(path, |out| {
        writeln!(out, "{header}")?;
        rows.chunks(1 << 16).try_for_each(|chunk| {
            out.write_all(chunk.par_iter().map(line).collect::<String>().as_bytes())
        })
    })
}

fn cell(value: &Value, field: &Field, secrets: &Secrets) -> String {
    if value.is_null() {
        return NULL.to_owned();
    }

    let text = value.print(&field.data_type);
    if !field.data_type.is_text() {
        return sheet::write_cell(&text).into_owned();
    }

    let text = secrets.hide(&text);
    if looks_like_another_value(&text) || text == field.name {
        sheet::write_quoted_cell(&text)
    } else {
        sheet::write_cell(&text).into_owned()
    }
}

/// Whether the text, with no quotes, would also be read as a value of another type.
fn looks_like_another_value(text: &str) -> bool {
    const WORDS: [&str; 6] = [NULL, "null", "true", "false", "NaN", "Infinity"];

    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
        || (has_digit && (sheet::read_number(text).is_some() || is_respelled_time(text)))
}

/// Whether the text is a date or a time that Flink would print in another way.
fn is_respelled_time(text: &str) -> bool {
    const TIMES: [DataType; 3] = [DataType::Timestamp(9), DataType::Date, DataType::Time(9)];

    // The tests that cost least come first, since most texts are no times.
    let separators = text.matches(|c: char| !c.is_ascii_alphanumeric()).count();
    let may_be_time = separators > 1 || text.contains(':');
    may_be_time
        && TIMES
            .iter()
            .all(|data_type| Value::parse(text, data_type).is_none())
        && (sheet::read_moment(text).is_some() || sheet::read_time(text).is_some())
}
