//! Rows for a subject's tables, with ties, NULLs and large sums.

use common::tableau::NULL;
use fastrand::Rng;
use itertools::Itertools;
use oracle::time::describe;
use serde_json::Value as Json;
use sql::{DataType, Field};

use crate::subject::Subject;
use crate::times::{self, Walk};

const WORDS: [&str; 12] = [
    "north", "south", "east", "Ab c", "a-1", "", "42", "x%y_z", "é|中", "b,\"q\"", "tail ", "-3.5",
];

/// Rows in the order of their arrival, each with the index of its table.
#[derive(Debug, Clone, Default)]
pub struct Dataset {
    pub rows: Vec<(usize, Vec<Json>)>,
}

/// Which troubles one data set has. With all at once, each would hide the others.
struct Maker<'a> {
    random: &'a mut Rng,
    subject: &'a Subject,
    has_nulls: bool,
    has_large_numbers: bool,
    /// How many values a column draws from. Few make ties.
    variety: i64,
}

impl Dataset {
    pub fn generate(subject: &Subject, random: &mut Rng) -> Self {
        let (has_nulls, has_large_numbers, allows_late) =
            (random.u8(..3) == 0, random.u8(..5) == 0, random.bool());
        let (variety, start) = (
            [3, 12, 1000][random.usize(..3)],
            times::start(random, subject.zone, &subject.windows),
        );
        let mut maker = Maker {
            random,
            subject,
            has_nulls,
            has_large_numbers,
            variety,
        };
        let mut rows = Vec::new();
        for (index, (table, unit)) in subject.tables.iter().enumerate() {
            let walk = Walk {
                windows: &subject.windows,
                delay: table.delay.unwrap_or(0),
                allows_late,
            };
            let count = maker.random.usize(4..28);
            for (number, time) in (1..).zip(walk.times(maker.random, start, count)) {
                let cell =
                    |(column, field): (usize, &Field)| match table.time_column == Some(column) {
                        true => maker.time(time, *unit, &field.data_type),
                        false
                            if column == 0
                                && field.data_type.is_integer()
                                && field.name.ends_with("id")
                                && variety > 3 =>
                        {
                            number.into()
                        }
                        false => maker.value(field, table.is_nullable[column], time),
                    };
                rows.push((index, table.fields.iter().enumerate().map(cell).collect()));
            }
        }
        Self { rows }
    }

    /// One table's rows as a fixture.
    pub(crate) fn csv(&self, table: usize, fields: &[Field]) -> String {
        let quoted = |text: &str| {
            if text.is_empty() || text.trim() != text || text.contains([',', '"']) {
                format!("\"{}\"", text.replace('"', "\"\""))
            } else {
                text.to_owned()
            }
        };
        let cell = |value: &Json| {
            if value.is_null() {
                NULL.to_owned()
            } else {
                value
                    .as_str()
                    .map_or_else(|| quoted(&value.to_string()), quoted)
            }
        };
        let rows = self
            .rows
            .iter()
            .filter(|row| row.0 == table)
            .map(|row| row.1.iter().map(cell).join(","));
        std::iter::once(fields.iter().map(|field| quoted(&field.name)).join(","))
            .chain(rows)
            .map(|line| line + "\n")
            .collect()
    }
}

impl Maker<'_> {
    fn time(&mut self, time: i64, unit: i64, data_type: &DataType) -> Json {
        match data_type {
            DataType::Row(fields) => fields
                .iter()
                .map(|field| (field.name.clone(), self.time(time, unit, &field.data_type)))
                .collect(),
            DataType::TimestampLtz(_) => format!("{}Z", describe(time)).into(),
            DataType::BigInt | DataType::Double | DataType::Decimal(..) => {
                time.div_euclid(unit).into()
            }
            DataType::Int => time.div_euclid(oracle::time::SECOND).into(),
            _ if data_type.is_text() || data_type.is_timestamp() => describe(time).into(),
            _ => self.value(&Field::new("", data_type.clone()), false, time),
        }
    }

    fn value(&mut self, field: &Field, is_nullable: bool, time: i64) -> Json {
        if is_nullable && self.has_nulls && self.random.u8(..5) == 0 {
            return Json::Null;
        }
        let compared = self
            .subject
            .constants
            .iter()
            .filter(|constant| constant.0 == field.name)
            .map(|constant| &constant.1)
            .collect_vec();
        let constant = self.random.choice(compared).filter(|_| self.random.bool());
        let small = self.random.i64(-self.variety / 4..self.variety);
        let is_large = self.has_large_numbers && self.random.bool();
        let near = constant
            .and_then(|constant| constant.parse::<i64>().ok())
            .map(|constant| constant.saturating_add(self.random.i64(-1..=1)));
        let whole = |most: i64| {
            if is_large {
                most - small.abs() % 100
            } else {
                near.unwrap_or(small).clamp(-most, most)
            }
        };
        let fraction = ["0", "5", "05", "99", "1"][small.rem_euclid(5) as usize];
        match &field.data_type {
            DataType::Boolean => self.random.bool().into(),
            DataType::TinyInt => whole(i8::MAX.into()).into(),
            DataType::SmallInt => whole(i16::MAX.into()).into(),
            DataType::Int => whole(i32::MAX.into()).into(),
            DataType::BigInt => whole(i64::MAX).into(),
            DataType::Float | DataType::Double => format!("{}.{fraction}", whole(1 << 53)).into(),
            DataType::Decimal(precision, scale) => {
                let most = 10i64.pow(u32::from(precision - scale).min(18)) - 1;
                format!(
                    "{}.{}",
                    whole(most),
                    &fraction[..fraction.len().min((*scale).into())]
                )
                .trim_end_matches('.')
                .into()
            }
            DataType::Char(length) | DataType::Varchar(length) => {
                let word = constant.map_or(
                    WORDS[small.rem_euclid(self.variety.min(12)) as usize],
                    String::as_str,
                );
                word.chars()
                    .take(*length as usize)
                    .collect::<String>()
                    .into()
            }
            DataType::Date => describe(time + small * oracle::time::DAY)[..10].into(),
            DataType::Time(_) => describe(time)[11..19].into(),
            DataType::Timestamp(_) | DataType::TimestampLtz(_) => {
                self.time(time - small * oracle::time::MINUTE, 1, &field.data_type)
            }
            DataType::Row(fields) => fields
                .iter()
                .map(|field| (field.name.clone(), self.value(field, true, time)))
                .collect(),
            DataType::Array(element) => (0..small.rem_euclid(4))
                .map(|_| self.value(&Field::new("", (**element).clone()), true, time))
                .collect(),
            DataType::Map(..) => Json::Object(serde_json::Map::new()),
            _ => Json::Null,
        }
    }
}
