//! Where the values of one column go, in the form that is quickest for its type.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use sql::DataType;

use super::options::CsvOptions;
use crate::values::{Builder, Column, LastDay, Value};

pub(super) enum Sink<'a> {
    Unread,
    Number {
        values: Builder,
        scale: u8,
        max: i64,
    },
    Timestamp {
        values: Builder,
        max_length: usize,
        last_day: LastDay,
    },
    Text(Texts<'a>),
    Other(Builder),
}

/// Text repeats, so each distinct field is decoded once.
#[derive(Default)]
pub(super) struct Texts<'a> {
    codes: Vec<u32>,
    values: Vec<Value>,
    /// Fields of under 16 bytes, as one number with their length.
    short: HashMap<u128, u32>,
    long: HashMap<&'a str, u32>,
}

impl<'a> Texts<'a> {
    /// `field` is as it stands in `text`, with its quotes.
    #[inline]
    pub fn push_field(&mut self, text: &'a str, field: Range<usize>, options: &CsvOptions) {
        let short = as_number(&text.as_bytes()[field.start..], field.len());
        let decode = || {
            self.values.push(decode(&text[field.clone()], options));
            self.values.len() as u32 - 1
        };

        self.codes.push(match short {
            Some(key) => *self.short.entry(key).or_insert_with(decode),
            None => *self.long.entry(&text[field.clone()]).or_insert_with(decode),
        });
    }
}

/// The first `length` bytes and that length, if they fit.
#[inline]
fn as_number(bytes: &[u8], length: usize) -> Option<u128> {
    if length >= 16 {
        return None;
    }

    let word = u128::from_le_bytes(*bytes.first_chunk()?);
    let own_bytes = (1 << (8 * length)) - 1;
    Some((word & own_bytes) | ((length as u128) << 120))
}

#[inline(never)]
fn decode(field: &str, options: &CsvOptions) -> Value {
    let value = |text: &str| {
        if options.null.as_deref() == Some(text) {
            Value::Null
        } else {
            Value::text(text)
        }
    };
    match field.as_bytes().first() {
        Some(first) if Some(*first) == options.quote => {
            value(&field[1..field.len() - 1].replace(&field[..1].repeat(2), &field[..1]))
        }
        _ => value(field),
    }
}

impl Sink<'_> {
    pub fn new(data_type: &DataType, options: &CsvOptions, rows: usize) -> Self {
        let values = Builder::Ints(Vec::with_capacity(rows));
        let is_in_numbers = |byte: u8| byte.is_ascii_digit() || b" -:.".contains(&byte);
        let null_is_a_number = options
            .null
            .as_ref()
            .is_some_and(|null| null.bytes().any(|byte| byte.is_ascii_digit()));

        match *data_type {
            _ if data_type.is_text() => Self::Text(Texts {
                codes: Vec::with_capacity(rows),
                ..Texts::default()
            }),
            _ if is_in_numbers(options.delimiter) || null_is_a_number => Self::Other(values),
            DataType::Int => Self::Number {
                values,
                scale: 0,
                max: i32::MAX.into(),
            },
            DataType::BigInt => Self::Number {
                values,
                scale: 0,
                max: i64::MAX,
            },
            DataType::Decimal(precision, scale) => Self::Number {
                values,
                scale,
                max: 10i64.pow(precision.min(18).into()) - 1,
            },
            DataType::Timestamp(precision) => Self::Timestamp {
                values,
                max_length: 20 + usize::from(precision),
                last_day: None,
            },
            _ => Self::Other(values),
        }
    }

    pub fn push(&mut self, value: Value) {
        match self {
            Self::Unread => {}
            Self::Number { values, .. } | Self::Timestamp { values, .. } | Self::Other(values) => {
                values.push(value)
            }
            Self::Text(Texts { codes, values, .. }) => {
                codes.push(values.len() as u32);
                values.push(value);
            }
        }
    }

    pub fn truncate(&mut self, rows: usize) {
        match self {
            Self::Unread => {}
            Self::Number { values, .. } | Self::Timestamp { values, .. } | Self::Other(values) => {
                values.truncate(rows)
            }
            Self::Text(texts) => texts.codes.truncate(rows),
        }
    }

    pub fn finish(self) -> Column {
        match self {
            Self::Unread => Column::NULL,
            Self::Number { values, .. } | Self::Timestamp { values, .. } | Self::Other(values) => {
                values.finish()
            }
            Self::Text(Texts { codes, values, .. }) => Column::Coded {
                codes: Arc::new(codes),
                values: Arc::new(values),
            },
        }
    }
}
