//! `CAST` and `TRY_CAST`.

use common::source::Span;
use common::time::{self, DAY};
use sql::DataType::{self, *};

use super::expr::{Expr, Kind};
use super::function::Parameter::Any;
use super::function::{Arguments, Evaluated, FIRST, Function, boolean, entry, text};
use super::scalars::fold;
use crate::values::{self, Column, Fault, Result, Unreadable, Value, types, unsupported};

static CAST: Function = entry("CAST", &[Any], FIRST, convert).kernel(unchanged);
static TRY_CAST: Function = entry("TRY_CAST", &[Any], FIRST, |a| match convert(a) {
    Err(Fault::Fails(_)) => Ok(Value::Null),
    other => other,
});

pub(crate) fn cast(expr: Expr, to: &DataType, tries: bool, span: &Span) -> Result<Expr> {
    let from = &expr.data_type;
    let is_plain = |side: &DataType| side.is_number() || side.is_text() || *side == Boolean;
    let is_modelled = match (from, to) {
        _ if from == to => return Ok(expr),
        (Null, _) => types::is_modelled(to),
        (Interval | IntervalMonths, _) | (Date, Time(_)) | (Time(_), Date) => false,
        _ if to.is_text() => true,
        (_, Boolean) => from.is_text() || from.is_integer(),
        _ if types::is_datetime(to) => from.is_text() || types::is_datetime(from),
        _ => is_plain(from) && is_plain(to),
    };
    if !is_modelled {
        return Err(unsupported(format!("a cast from {from} to {to}"), span));
    }
    let function = if tries { &TRY_CAST } else { &CAST };
    Ok(fold(Expr::new(
        Kind::Call(function),
        vec![expr],
        to.clone(),
        span,
    )))
}

fn unchanged(call: &Expr, columns: &[Column]) -> Option<Column> {
    let (from, to) = (&call.arguments[0].data_type, &call.data_type);
    let keeps_values = match (from, to) {
        (Char(a) | Varchar(a), Varchar(b)) => a <= b && *to == DataType::STRING,
        (Timestamp(a), Timestamp(b)) | (TimestampLtz(a), TimestampLtz(b)) => a <= b,
        _ => from.is_integer() && to.is_integer() && types::digits(from) <= types::digits(to),
    };
    keeps_values.then(|| columns[0].clone())
}

fn convert(a: &Arguments) -> Evaluated {
    let (from, to) = (a.type_of(0), &a.call.data_type);
    match to {
        Char(length) | Varchar(length) => {
            let whole = a.values[0].to_text(from, a.zone);
            let padding = if matches!(to, Char(_)) {
                (*length).min(1 << 20)
            } else {
                0
            };
            let padded = whole
                .chars()
                .chain(std::iter::repeat_n(' ', padding as usize));
            text(padded.take(*length as usize).collect::<String>())
        }
        _ if from.is_text() => from_text(a, to),
        _ if types::is_datetime(to) => {
            let local = if let TimestampLtz(_) = from {
                a.zone.local(a.int(0))
            } else {
                a.int(0)
            };
            if let Time(precision) | Timestamp(precision) | TimestampLtz(precision) = to {
                super::time::check_splits(local, 10i64.pow(6 - u32::from(*precision.min(&6))))?;
            }
            a.time_result(Some(match (from, to) {
                (TimestampLtz(_), TimestampLtz(precision)) => time::truncate(a.int(0), *precision),
                _ => from_wall_clock(local, to, a),
            }))
        }
        Boolean => boolean(a.int(0) != 0),
        Float | Double => a.floating_result(a.double(0)),
        Decimal(_, scale) if from.is_floating() => {
            let digits = values::parse_decimal(&format!("{:e}", a.double(0)), *scale);
            let failure = || Fault::Fails(format!("{} is not a DECIMAL", a.double(0)));
            a.exact_result(digits.ok_or_else(failure)?.0)
        }
        Decimal(_, scale) => a.exact_result(a.exact(0).at(*scale)),
        BigInt if from.is_floating() => Ok(Value::Int(a.double(0) as i64)),
        _ if from.is_floating() => a.exact_result(Some((a.double(0) as i32).into())),
        _ => a.exact_result(Some(a.exact(0).digits / a.exact(0).unit())),
    }
}

fn from_wall_clock(local: i64, to: &DataType, a: &Arguments) -> i64 {
    match to {
        Time(precision) => time::truncate(local.rem_euclid(DAY), *precision),
        Timestamp(precision) => time::truncate(local, *precision),
        TimestampLtz(precision) => a.zone.instant(time::truncate(local, *precision)),
        _ => time::floor_to(local, DAY),
    }
}

fn from_text(a: &Arguments, to: &DataType) -> Evaluated {
    let trimmed = a.text(0).trim_matches(' ');
    let failure = || Fault::Fails(format!("'{}' cannot be cast to {to}", a.text(0)));
    match to {
        Boolean => match a.text(0).to_ascii_lowercase().as_str() {
            "t" | "true" | "y" | "yes" | "1" => boolean(true),
            "f" | "false" | "n" | "no" | "0" => boolean(false),
            _ => Err(failure()),
        },
        Float | Double => values::parse_double(trimmed, *to == Float)
            .map(Value::Double)
            .ok_or_else(failure),
        Decimal(_, scale) => a.exact_result(
            values::parse_decimal(trimmed, *scale)
                .ok_or_else(failure)?
                .0,
        ),
        _ if to.is_integer() => {
            let (whole, fraction) = trimmed.split_once('.').unwrap_or((trimmed, ""));
            let number = whole.parse::<i64>().ok().filter(|number| {
                types::wrap((*number).into(), to) == *number
                    && fraction.bytes().all(|byte| byte.is_ascii_digit())
            });
            match number {
                None if trimmed.trim_start_matches(['+', '-']).starts_with('.') => Err(
                    Fault::Unsure("a cast of a number that starts with its point"),
                ),
                _ => number.map(Value::Int).ok_or_else(failure),
            }
        }
        _ => {
            let local = match to {
                Time(_) => values::parse_time(a.text(0), 6),
                _ => wall_clock(a.text(0)),
            };
            match local {
                Ok(local) => a.time_result(Some(from_wall_clock(local, to, a))),
                Err(_) if !trimmed.contains(|c: char| c.is_ascii_digit()) => Err(failure()),
                Err(_) => Err(Fault::Unsure("a cast of a time in an unusual spelling")),
            }
        }
    }
}

/// `yyyy-MM-dd`, with or without `HH:mm:ss[.f]`.
pub(super) fn wall_clock(text: &str) -> Result<i64, Unreadable> {
    let (date, time) = text.split_once(' ').unwrap_or((text, "00:00:00"));
    Ok(
        values::parse_date(date, false).ok_or(Unreadable::Malformed)?
            + values::parse_time(time, 9)?,
    )
}

impl Expr {
    pub fn cast(self, data_type: &DataType) -> Result<Self> {
        let span = self.span.clone();
        cast(self, data_type, false, &span)
    }

    /// Casts all to their common type, and returns that.
    pub fn unify<'a>(
        all: impl Iterator<Item = &'a mut Expr>,
        rule: fn(&DataType, &DataType) -> Option<DataType>,
        span: &Span,
    ) -> Result<DataType> {
        let all: Vec<&mut Expr> = all.collect();
        let common = all
            .iter()
            .try_fold(DataType::Null, |so_far, next| {
                rule(&so_far, &next.data_type)
            })
            .ok_or_else(|| unsupported("this mix of types", span))?;
        for expr in all {
            *expr = std::mem::replace(expr, Self::null(span)).cast(&common)?;
        }
        Ok(common)
    }
}
