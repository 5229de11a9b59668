//! Cuts text into records and fields.

use std::borrow::Cow;
use std::sync::Arc;

use sql::{DataType, Field};

use super::options::CsvOptions;
use super::sink::Sink;
use super::words::{first_of, leading_digits};
use crate::sources::cell;
use crate::sources::parsed::BadRow;
use crate::values::{Fault, Value, plain_timestamp};

/// Why a record was not read.
pub(super) enum Stop {
    /// A quote is still open where the text ends.
    Unfinished,
    Bad(Box<BadRow>),
}

pub(super) struct Records<'a> {
    text: &'a str,
    options: &'a CsvOptions,
    fields: &'a [Field],
    /// The bytes that end a field without quotes.
    ends_field: [bool; 256],
    pub at: usize,
    pub line_breaks: i64,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, options: &'a CsvOptions, fields: &'a [Field]) -> Self {
        let mut ends_field = [false; 256];
        for byte in [options.delimiter, b'\n', b'\r'] {
            ends_field[usize::from(byte)] = true;
        }

        Self {
            text,
            options,
            fields,
            ends_field,
            at: 0,
            line_breaks: 0,
        }
    }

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
    pub fn skip_line(&mut self) {
        while !matches!(self.byte(self.at), b'\n' | b'\r') {
            self.at += 1;
        }
        let is_pair = self.byte(self.at) == b'\r' && self.byte(self.at + 1) == b'\n';
        self.at = (self.at + 1 + usize::from(is_pair)).min(self.text.len());
        self.line_breaks += 1;
    }

    pub fn skip_comment(&mut self) -> bool {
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
    pub fn record(&mut self, sinks: &mut [Sink<'a>]) -> Result<(), Stop> {
        let start = self.at;
        for index in 0..sinks.len() {
            match self.plain_field(&mut sinks[index]) {
                Some(end) => self.at = end,
                None => self.any_field(&mut sinks[index], index, start)?,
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
            let help = "put quotes around a value that holds the delimiter";
            return Err(self.bad(self.at - 1, problem, help));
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

        for sink in &mut sinks[found..] {
            sink.push(Value::Null);
        }
        Ok(())
    }

    /// Reads a field in its most usual form, and returns its end. Any other it leaves alone.
    #[inline]
    fn plain_field(&self, sink: &mut Sink<'a>) -> Option<usize> {
        match sink {
            Sink::Number { values, scale, max } => {
                let (number, end) = self.plain_number(*scale)?;
                if number > *max {
                    return None;
                }
                values.push_int(number);
                Some(end)
            }
            Sink::Timestamp {
                values,
                max_length,
                last_day,
            } => {
                let (micros, length) = plain_timestamp(&self.text.as_bytes()[self.at..], last_day)?;
                if length > *max_length || !self.ends_at(self.at + length) {
                    return None;
                }
                values.push_int(micros);
                Some(self.at + length)
            }
            Sink::Text(texts) => {
                let end = self.plain_text()?;
                texts.push_field(self.text, self.at..end, self.options);
                Some(end)
            }
            Sink::Unread => self.plain_text(),
            Sink::Other(_) => None,
        }
    }

    /// Digits, with at most `scale` after a point. Returns them at that scale, and their end.
    #[inline]
    fn plain_number(&self, scale: u8) -> Option<(i64, usize)> {
        let more_digits = |mut number: i64, mut end: usize| {
            while let digit @ 0..=9 = self.byte(end).wrapping_sub(b'0') {
                number = number.wrapping_mul(10).wrapping_add(digit.into());
                end += 1;
            }
            (number, end)
        };

        let (head, length) = leading_digits(&self.text.as_bytes()[self.at..]);
        let (mut number, mut end) = more_digits(head, self.at + length);
        let point = end;

        let scale = usize::from(scale);
        if scale > 0 {
            if self.byte(point) == b'.' {
                (number, end) = more_digits(number, point + 1);
            }
            let missing = scale.checked_sub(end.saturating_sub(point + 1))?;
            number = number.wrapping_mul(10i64.wrapping_pow(missing as u32));
        }

        let whole_digits = point - self.at;
        let fits = whole_digits > 0 && whole_digits + scale <= 18;
        (fits && self.ends_at(end)).then_some((number, end))
    }

    /// The end of a field that has no escape and no line break.
    #[inline]
    fn plain_text(&self) -> Option<usize> {
        if self.options.escape.is_some() {
            return None;
        }

        let bytes = self.text.as_bytes();
        let mut end = self.at;
        match self.opening_quote() {
            // A doubled quote reads as the end of one quoted run and the start of the next.
            Some(quote) => {
                while self.byte(end) == quote {
                    let next = end + 1 + memchr::memchr3(quote, b'\n', b'\r', &bytes[end + 1..])?;
                    if bytes[next] != quote {
                        return None;
                    }
                    end = next + 1;
                }
            }
            None => end += first_of([self.options.delimiter, b'\n', b'\r'], &bytes[end..]),
        }
        self.ends_at(end).then_some(end)
    }

    #[inline]
    fn opening_quote(&self) -> Option<u8> {
        let first = self.byte(self.at);
        self.options.quote.filter(|quote| *quote == first)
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
                let at = start..self.at;
                return Err(Stop::Bad(Box::new(BadRow { at, fault, help })));
            }
        }
        Ok(())
    }

    fn convert(&self, text: &str, data_type: &DataType) -> Result<Value, Fault> {
        if self.options.null.as_deref() == Some(text) {
            return Ok(Value::Null);
        }

        let parts = || -> Vec<&str> {
            match text {
                "" => Vec::new(),
                _ => text.split(&self.options.element_delimiter).collect(),
            }
        };
        let values: Result<Arc<[Value]>, Fault> = match data_type {
            DataType::Array(element) => {
                let values = parts().into_iter().map(|part| self.convert(part, element));
                values.collect()
            }
            DataType::Row(fields) if parts().len() == fields.len() => {
                let pairs = parts().into_iter().zip(fields);
                let values = pairs.map(|(part, field)| self.convert(part, &field.data_type));
                values.collect()
            }
            _ => return cell::read(text, data_type, ' '),
        };

        match values {
            Ok(values) => Ok(Value::List(values)),
            Err(_) => Err(Fault::Unsure("a bad value inside a ROW or an ARRAY")),
        }
    }

    fn field_text(&mut self) -> Result<Cow<'a, str>, Stop> {
        let start = self.at;
        let quote = self.opening_quote();
        if quote.is_none() && self.options.escape.is_none() {
            while !self.ends_at(self.at) {
                self.at += 1;
            }
            return Ok(Cow::Borrowed(&self.text[start..self.at]));
        }

        let content = self.unescaped(quote)?;
        while !self.ends_at(self.at) {
            if self.byte(self.at) > b' ' {
                let problem = "text follows the closing quote".into();
                return Err(self.bad(start, problem, "write a quote inside quotes twice"));
            }
            self.at += 1;
        }
        Ok(Cow::Owned(String::from_utf8_lossy(&content).into_owned()))
    }

    /// Reads through the closing `quote` or, if there is none, up to the end of the field.
    fn unescaped(&mut self, quote: Option<u8>) -> Result<Vec<u8>, Stop> {
        let bytes = self.text.as_bytes();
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
        Ok(content)
    }
}
