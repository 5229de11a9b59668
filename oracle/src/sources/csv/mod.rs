//! CSV as Flink reads it. Its rules for quotes and blank lines are not those of a CSV library.

mod sink;
mod words;

use std::borrow::Cow;
use std::sync::Arc;

use sink::Sink;
use sql::{DataType, Field};
use words::{first_of, leading_digits};

use super::cell;
use super::parsed::{BadRow, Parsed};
use crate::values::{Fault, Value, plain_timestamp};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct CsvOptions {
    delimiter: u8,
    quote: Option<u8>,
    escape: Option<u8>,
    allows_comments: bool,
    ignores_errors: bool,
    element_delimiter: String,
    null: Option<String>,
}

impl Default for CsvOptions {
    fn default() -> Self {
        Self {
            delimiter: b',',
            quote: Some(b'"'),
            escape: None,
            allows_comments: false,
            ignores_errors: false,
            element_delimiter: ";".into(),
            null: None,
        }
    }
}

impl CsvOptions {
    pub fn set(&mut self, key: &str, value: &str) -> Option<()> {
        let byte = || match value.as_bytes() {
            [byte] => Some(*byte),
            br"\t" => Some(b'\t'),
            _ => u8::from_str_radix(value.strip_prefix(r"\u")?, 16)
                .ok()
                .filter(u8::is_ascii),
        };
        let flag = || value.to_lowercase().parse::<bool>().ok();
        match key.strip_prefix("csv.")? {
            "field-delimiter" => self.delimiter = byte()?,
            "quote-character" => self.quote = Some(byte()?),
            "disable-quote-character" => self.quote = if flag()? { None } else { self.quote },
            "escape-character" => self.escape = Some(byte()?),
            "allow-comments" => self.allows_comments = flag()?,
            // Flink's file reader looks only at whether this option is there.
            "ignore-parse-errors" => self.ignores_errors = flag().map(|_| true)?,
            "array-element-delimiter" => value.clone_into(&mut self.element_delimiter),
            "null-literal" => self.null = Some(value.to_owned()),
            _ => return None,
        }
        Some(())
    }
}

enum Stop {
    /// A quote is still open where the text ends.
    Unfinished,
    Bad(Box<BadRow>),
}

struct Reader<'a> {
    text: &'a str,
    options: &'a CsvOptions,
    fields: &'a [Field],
    /// The bytes that end a field without quotes.
    ends_field: [bool; 256],
    at: usize,
    line_breaks: i64,
}

pub(super) fn parse(
    text: &str,
    options: &CsvOptions,
    fields: &[Field],
    needed: &[bool],
    is_last: bool,
) -> Result<Parsed, BadRow> {
    let rows = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    let sink = |(field, is_needed): (&Field, &bool)| {
        if *is_needed {
            Sink::new(&field.data_type, options, rows)
        } else {
            Sink::Unread
        }
    };
    let mut sinks: Vec<Sink> = fields.iter().zip(needed).map(sink).collect();
    let mut ends_field = [false; 256];
    [options.delimiter, b'\n', b'\r']
        .into_iter()
        .for_each(|byte| ends_field[usize::from(byte)] = true);
    let mut reader = Reader {
        text,
        options,
        fields,
        ends_field,
        at: 0,
        line_breaks: 0,
    };
    let mut lines = Vec::with_capacity(rows);
    while reader.at < text.len() {
        let (start, line) = (reader.at, reader.line_breaks);
        if options.allows_comments && reader.skip_comment() {
            continue;
        }
        let Err(stop) = reader.record(&mut sinks) else {
            lines.push(line);
            continue;
        };
        sinks.iter_mut().for_each(|sink| sink.truncate(lines.len()));
        match stop {
            Stop::Unfinished if !is_last => {
                (reader.at, reader.line_breaks) = (start, line);
                break;
            }
            Stop::Unfinished => {
                let fault = match options.ignores_errors {
                    true => Fault::Unsure("a file with a quote that is never closed"),
                    false => Fault::Fails("a quote on this line is never closed".into()),
                };
                return Err(BadRow {
                    at: start..start,
                    fault,
                    help: None,
                });
            }
            Stop::Bad(bad) if options.ignores_errors && matches!(bad.fault, Fault::Fails(_)) => {
                reader.skip_line()
            }
            Stop::Bad(bad) => return Err(*bad),
        }
    }
    let columns = sinks.into_iter().map(Sink::finish).collect();
    Ok(Parsed {
        columns,
        lines,
        consumed: reader.at,
        line_breaks: reader.line_breaks,
    })
}

impl<'a> Reader<'a> {
    /// The end of the text reads as a line break.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn ends_at(&self, at: usize) -> bool {
        self.ends_field[usize::from(self.byte(at))]
    }

    #[inline]
    fn skip_line(&mut self) {
        while !matches!(self.byte(self.at), b'\n' | b'\r') {
            self.at += 1;
        }
        let is_pair = self.byte(self.at) == b'\r' && self.byte(self.at + 1) == b'\n';
        self.at = (self.at + 1 + usize::from(is_pair)).min(self.text.len());
        self.line_breaks += 1;
    }

    fn skip_comment(&mut self) -> bool {
        let is_comment = self.text[self.at..]
            .trim_start_matches(' ')
            .starts_with(['#', '\n', '\r']);
        if is_comment {
            self.skip_line();
        }
        is_comment
    }

    fn bad(&self, start: usize, problem: String, help: &str) -> Stop {
        Stop::Bad(Box::new(BadRow {
            at: start..self.at,
            fault: Fault::Fails(problem),
            help: Some(help.into()),
        }))
    }

    #[inline]
    fn record(&mut self, sinks: &mut [Sink<'a>]) -> Result<(), Stop> {
        let start = self.at;
        for index in 0..sinks.len() {
            if !self.plain_field(&mut sinks[index]) {
                self.any_field(&mut sinks[index], index, start)?;
            }
            if self.byte(self.at) != self.options.delimiter {
                if index + 1 < sinks.len() {
                    self.short_record(sinks, index + 1, start)?;
                }
                self.skip_line();
                return Ok(());
            }
            self.at += 1;
        }
        // One delimiter may end the line.
        if !matches!(self.byte(self.at), b'\n' | b'\r') {
            let problem = format!(
                "this line has more than the table's {} columns",
                sinks.len()
            );
            return Err(self.bad(
                self.at - 1,
                problem,
                "put quotes around a value that holds the delimiter",
            ));
        }
        self.skip_line();
        Ok(())
    }

    /// Flink counts the fields against the columns that the query uses, wherever those stand.
    #[cold]
    fn short_record(&self, sinks: &mut [Sink], found: usize, start: usize) -> Result<(), Stop> {
        let used = sinks
            .iter()
            .filter(|sink| !matches!(sink, Sink::Unread))
            .count();
        if found < used && !self.options.ignores_errors {
            let problem = format!(
                "this line has {found} of the table's {} columns",
                sinks.len()
            );
            let help = if start == self.at {
                "delete the blank line"
            } else {
                "check the delimiter: 'csv.field-delimiter' sets it"
            };
            return Err(self.bad(start, problem, help));
        }
        sinks[found..]
            .iter_mut()
            .for_each(|sink| sink.push(Value::Null));
        Ok(())
    }

    /// Reads a field in its most usual form, or leaves it alone and returns false.
    #[inline]
    fn plain_field(&mut self, sink: &mut Sink<'a>) -> bool {
        let end = match sink {
            Sink::Number { values, scale, max } => self
                .plain_number(*scale)
                .filter(|(number, _)| number <= max)
                .map(|(number, end)| {
                    values.push_int(number);
                    end
                }),
            Sink::Timestamp {
                values,
                max_length,
                last_day,
            } => {
                let read = plain_timestamp(&self.text.as_bytes()[self.at..], last_day);
                read.filter(|(_, length)| length <= max_length && self.ends_at(self.at + length))
                    .map(|(micros, length)| {
                        values.push_int(micros);
                        self.at + length
                    })
            }
            Sink::Text(texts) => self
                .plain_text()
                .inspect(|end| texts.push_field(self.text, self.at..*end, self.options)),
            Sink::Unread => self.plain_text(),
            Sink::Other(_) => None,
        };
        end.map(|end| self.at = end).is_some()
    }

    /// Digits, with no more than `scale` of them after a point. Returns them at that scale, and their end.
    #[inline]
    fn plain_number(&self, scale: u8) -> Option<(i64, usize)> {
        let digits = |mut number: i64, mut end: usize| {
            while let digit @ 0..=9 = self.byte(end).wrapping_sub(b'0') {
                (number, end) = (number.wrapping_mul(10).wrapping_add(digit.into()), end + 1);
            }
            (number, end)
        };
        let (head, length) = leading_digits(&self.text.as_bytes()[self.at..]);
        let (mut number, mut end) = digits(head, self.at + length);
        let (point, scale) = (end, usize::from(scale));
        if scale > 0 {
            if self.byte(point) == b'.' {
                (number, end) = digits(number, point + 1);
            }
            let missing = scale.checked_sub(end.saturating_sub(point + 1))?;
            number = number.wrapping_mul(10i64.wrapping_pow(missing as u32));
        }
        (point > self.at && point - self.at + scale <= 18 && self.ends_at(end))
            .then_some((number, end))
    }

    /// The end of a field that has no escape and no line break.
    #[inline]
    fn plain_text(&self) -> Option<usize> {
        let (bytes, mut end) = (self.text.as_bytes(), self.at);
        match self.options.quote.filter(|quote| *quote == self.byte(end)) {
            _ if self.options.escape.is_some() => return None,
            Some(quote) => {
                while self.byte(end) == quote {
                    end += memchr::memchr3(quote, b'\n', b'\r', &bytes[end + 1..])
                        .filter(|length| bytes[end + 1 + length] == quote)?
                        + 2;
                }
            }
            None => end += first_of([self.options.delimiter, b'\n', b'\r'], &bytes[end..]),
        }
        self.ends_at(end).then_some(end)
    }

    fn any_field(&mut self, sink: &mut Sink, index: usize, record: usize) -> Result<(), Stop> {
        let start = self.at;
        let text = self.field_text()?;
        if matches!(sink, Sink::Unread) {
            return Ok(());
        }
        let field = &self.fields[index];
        match self.convert(&text, &field.data_type) {
            Ok(value) => sink.push(value),
            Err(Fault::Fails(_)) if self.options.ignores_errors => sink.push(Value::Null),
            Err(_) if record == self.at && self.byte(record) != self.options.delimiter => {
                return Err(self.bad(start, "this line is blank".into(), "delete the blank line"));
            }
            Err(fault) => {
                let (fault, help) = cell::explain(fault, &text, field);
                return Err(Stop::Bad(Box::new(BadRow {
                    at: start..self.at,
                    fault,
                    help,
                })));
            }
        }
        Ok(())
    }

    fn convert(&self, text: &str, data_type: &DataType) -> Result<Value, Fault> {
        let parts = || {
            text.split(&self.options.element_delimiter)
                .filter(|_| !text.is_empty())
        };
        let list = |values: Result<Arc<[Value]>, Fault>| {
            values
                .map(Value::List)
                .map_err(|_| Fault::Unsure("a bad value inside a ROW or an ARRAY"))
        };
        match data_type {
            _ if self.options.null.as_deref() == Some(text) => Ok(Value::Null),
            DataType::Array(element) => {
                list(parts().map(|part| self.convert(part, element)).collect())
            }
            DataType::Row(fields) if parts().count() == fields.len() => list(
                parts()
                    .zip(fields)
                    .map(|(part, field)| self.convert(part, &field.data_type))
                    .collect(),
            ),
            _ => cell::read(text, data_type, ' '),
        }
    }

    fn field_text(&mut self) -> Result<Cow<'a, str>, Stop> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let quote = self
            .options
            .quote
            .filter(|quote| self.byte(start) == *quote);
        if quote.is_none() && self.options.escape.is_none() {
            while !self.ends_at(self.at) {
                self.at += 1;
            }
            return Ok(Cow::Borrowed(&self.text[start..self.at]));
        }
        let mut content = Vec::new();
        self.at += usize::from(quote.is_some());
        while quote.is_some() || !self.ends_at(self.at) {
            let mut byte = *bytes.get(self.at).ok_or(Stop::Unfinished)?;
            self.at += 1;
            if Some(byte) == quote {
                if self.byte(self.at) != byte {
                    break;
                }
                self.at += 1;
            } else if Some(byte) == self.options.escape {
                byte = match *bytes.get(self.at).ok_or(Stop::Unfinished)? {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'0' => 0,
                    other => other,
                };
                self.at += 1;
            }
            self.line_breaks += i64::from(bytes[self.at - 1] == b'\n');
            content.push(byte);
        }
        while !self.ends_at(self.at) {
            if self.byte(self.at) > b' ' {
                return Err(self.bad(
                    start,
                    "text follows the closing quote".into(),
                    "write a quote inside quotes twice",
                ));
            }
            self.at += 1;
        }
        Ok(Cow::Owned(String::from_utf8_lossy(&content).into_owned()))
    }
}
