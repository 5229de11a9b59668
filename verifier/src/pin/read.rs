//! Reads a pin, as `bless` or a person has written it, by the types of the result's columns.

use std::path::Path;

use common::finding::{Code, Finding};
use common::secrets::Placeholders;
use common::tableau::NULL;
use itertools::Itertools;
use lab::sheet::{self, DateOrder, DecimalMark, Habit, Record, Sheet};
use oracle::{Rows, Value};
use sql::{DataType, Field};

use super::subject::Subject;

pub(super) struct Pin {
    /// The pinned columns in the result's order, and then each row's place if `has_order`.
    pub rows: Rows,
    pub has_order: bool,
}

pub(super) struct Reader<'a> {
    path: &'a Path,
    subject: &'a Subject<'a>,
    ignored: &'a [String],
    placeholders: &'a Placeholders,
    dates: Habit<DateOrder>,
    marks: Habit<DecimalMark>,
}

impl<'a> Reader<'a> {
    pub fn read(
        path: &'a Path,
        subject: &'a Subject,
        ignored: &'a [String],
        placeholders: &'a Placeholders,
    ) -> Result<Pin, Finding> {
        let mut reader = Self {
            path,
            subject,
            ignored,
            placeholders,
            dates: Habit::new(None),
            marks: Habit::new(None),
        };

        let pin = reader.read_once()?;
        let is_settled = reader.dates.end_survey() & reader.marks.end_survey();
        if is_settled {
            Ok(pin)
        } else {
            reader.read_once()
        }
    }

    fn read_once(&mut self) -> Result<Pin, Finding> {
        let fields = self.subject.fields();
        let mut sheet = Sheet::open(self.path, &fields, fields.is_empty().then_some(true))?;
        let columns = self.find_columns(&sheet, &fields)?;

        let mut rows = Rows::new(columns.len());
        let mut record = Record::default();
        let mut row = Vec::new();
        while sheet.next(&mut record)? {
            for (place, field) in &columns {
                let value = self.cell(&sheet, &record, *place, &field.data_type);
                row.push(value.map_err(|finding| record.locate(finding, self.path, Some(*place)))?);
            }
            rows.push(row.drain(..));
        }
        Ok(Pin {
            rows,
            has_order: columns.len() > fields.len(),
        })
    }

    /// Where the file has each of `fields`, and then the order if it has that.
    fn find_columns(
        &self,
        sheet: &Sheet,
        fields: &[Field],
    ) -> Result<Vec<(usize, Field)>, Finding> {
        let header = sheet.header.iter().flat_map(Record::texts);
        let mut header = header
            .map(|name| self.placeholders.restore(sheet::unguard(name)).into_owned())
            .collect_vec();

        let order = self.subject.order_field();
        let order_place = header.iter().position(|name| *name == order.name);
        if let Some(place) = order_place {
            header[place].clear();
        }

        let names = || fields.iter().map(|field| &field.name);
        // `Empty set` names no columns, so any header will do for it.
        let is_known = |name: &String| {
            name.is_empty()
                || self.subject.seen.fields.is_empty()
                || names()
                    .chain(self.ignored)
                    .any(|known| sheet::is_same_name(name, known))
        };
        let column = |field: &Field| {
            let place = sheet::find_name(header.iter().map(String::as_str), &field.name).ok()??;
            Some((place, field.clone()))
        };

        match fields.iter().map(column).collect::<Option<Vec<_>>>() {
            Some(mut columns) if sheet.has_header && header.iter().all(is_known) => {
                columns.extend(order_place.map(|place| (place, order)));
                Ok(columns)
            }
            _ => {
                let names = names().join(", ");
                let message = format!(
                    "the header of the pinned rows must name the result's columns: {names}"
                );
                Err(Finding::error(Code::PinDiffers, message)
                    .at_line(self.path, 1)
                    .help("correct it, or pin the present rows with `flink-lab bless --force`"))
            }
        }
    }

    /// What is no value of its column's type stays text, and so differs.
    fn cell(
        &mut self,
        sheet: &Sheet,
        record: &Record,
        place: usize,
        data_type: &DataType,
    ) -> Result<Value, Finding> {
        let Some(text) = record.cell(place) else {
            return Ok(Value::Null);
        };
        let text = &*self.placeholders.restore(sheet::unguard(text));
        let is_quoted = record.is_quoted(place) && !sheet.quotes_freely;

        let is_null = text == NULL
            || (!data_type.is_text() && (text.is_empty() || text.eq_ignore_ascii_case("null")));
        if is_null && !is_quoted {
            return Ok(Value::Null);
        }
        if is_null || data_type.is_text() || self.is_text(text, is_quoted, data_type) {
            return Ok(Value::text(text));
        }

        let value = match data_type {
            _ if data_type.is_number() => self.number(text, data_type, sheet.delimiter)?,
            _ => self.moment(text, data_type)?,
        };
        Ok(value.unwrap_or_else(|| Value::text(text)))
    }

    /// Whether a cell that could be read as its column's type was pinned as text.
    fn is_text(&self, text: &str, is_quoted: bool, data_type: &DataType) -> bool {
        if !data_type.is_number() && *data_type != DataType::Boolean {
            // People put quotes around dates, so only another spelling than Flink's counts.
            return is_quoted && !text.contains(',') && Value::parse(text, data_type).is_none();
        }

        let has_leading_zero = matches!(
            text.trim_start_matches('-').as_bytes(),
            [b'0', b'0'..=b'9', ..]
        );
        let needs_quotes = text.contains([',', ' ']) || text == "-Infinity";
        // Where the type is only a guess, the column may well be text that is spelled just so.
        let is_as_printed = || {
            self.subject.seen.has_guessed_types
                && Value::parse(text, data_type).is_some_and(|value| value.print(data_type) == text)
        };
        has_leading_zero || (is_quoted && !needs_quotes && !is_as_printed())
    }

    fn number(
        &mut self,
        text: &str,
        data_type: &DataType,
        delimiter: u8,
    ) -> Result<Option<Value>, Finding> {
        // Between commas, a number that reads as it stands can mean nothing else.
        let plain = exactly(text, data_type);
        if plain.is_some() && delimiter == b',' {
            return Ok(plain);
        }
        let Some(reading) = sheet::read_number(text) else {
            return Ok(plain);
        };

        let usual = match (data_type.is_whole(), text.contains(','), delimiter == b';') {
            (false, true, true) => Some(DecimalMark::Comma),
            (false, ..) | (true, true, false) => Some(DecimalMark::Point),
            (true, ..) => None,
        };
        let number = self.marks.choose(reading, usual).ok_or_else(|| {
            ambiguous(
                text,
                "its mark may stand before decimals or between thousands",
            )
            .help("write it with no mark between thousands, and a whole number with none at all")
        })?;

        let by_value = if data_type.is_integer() {
            &DataType::Decimal(38, 0)
        } else {
            data_type
        };
        Ok(exactly(&number, by_value))
    }

    fn moment(&mut self, text: &str, data_type: &DataType) -> Result<Option<Value>, Finding> {
        if let Some(value) = Value::parse(text, data_type) {
            return Ok(Some(value));
        }
        if let DataType::Time(_) = data_type {
            return Ok(
                sheet::read_time(text).and_then(|time| Value::parse(&time.to_string(), data_type))
            );
        }

        if *data_type == DataType::Boolean {
            return Ok(None);
        }
        let Some(reading) = sheet::read_moment(text) else {
            return Ok(None);
        };
        let moment = self.dates.choose(reading, None).ok_or_else(|| {
            ambiguous(text, "its day or its month may come first").help("write it as 2026-03-14")
        })?;

        if moment.offset.unwrap_or(0) != 0 {
            return Ok(None);
        }
        Ok(Value::parse(
            &moment.local.to_string(),
            &DataType::Timestamp(0),
        ))
    }
}

/// None also for a number with more digits than a FLOAT keeps, which would match once it is
/// rounded.
fn exactly(number: &str, data_type: &DataType) -> Option<Value> {
    let value = Value::parse(number, data_type)?;
    if *data_type != DataType::Float {
        return Some(value);
    }

    let as_double = |text: &str| Value::parse(text, &DataType::Double);
    (as_double(number) == as_double(&value.print(data_type))).then_some(value)
}

fn ambiguous(text: &str, why: &str) -> Finding {
    Finding::bad_input(Code::BadData, format!("{text:?} is ambiguous: {why}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_with_more_digits_than_it_keeps_is_no_float() {
        assert!(exactly("0.1", &DataType::Float).is_some());
        assert!(exactly("0.10000000001", &DataType::Float).is_none());
    }
}
