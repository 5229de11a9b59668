//! Functions of dates, times and intervals.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{Datelike, Months, NaiveDate};
use common::time::{self, CALENDAR, DAY, HOUR, MILLISECOND, MINUTE, SECOND, Zone, civil, floor_to};
use itertools::Itertools;
use sql::DataType::{self, Date, Interval, IntervalMonths, Time, Timestamp, TimestampLtz};

use super::cast::wall_clock;
use super::expr::Expr;
use super::function::Parameter::{Any, Integer, Number, Text, WallClock};
use super::function::Returns::{Rule, Type};
use super::function::{
    Arguments, BIGINT, Evaluated, FIRST, Function, STRING, entry, int, text, text_or_null, zip_ints,
};
use crate::values::types::is_datetime;
use crate::values::{Column, Fault, Value};

const DEFAULT_FORMAT: &str = "yyyy-MM-dd HH:mm:ss";
const UNIT: Fault = Fault::Unsure("this unit of time");
const SPELLING: Fault = Fault::Unsure("a time that nearly fits its format");

pub(super) const FUNCTIONS: &[Function] = &[
    entry("+", &[Any, Any], Rule(sum_type), |a| shift(a, a.int(1)))
        .kernel(|call, columns| shift_timestamps(call, columns, 1)),
    entry("-", &[Any, Any], Rule(|a| shifted_type(a)), |a| {
        shift(a, -a.int(1))
    })
    .kernel(|call, columns| shift_timestamps(call, columns, -1)),
    entry("*", &[Any, Any], Rule(multiple_type), |a| {
        a.int(0)
            .checked_mul(a.int(1))
            .map_or(Err(Fault::Unsure("so long an interval")), int)
    }),
    entry(
        "negate",
        &[Any],
        Rule(|a| is_interval(&a[0]).then(|| a[0].data_type.clone())),
        |a| int(-a.int(0)),
    ),
    entry("extract", &[Text, WallClock], BIGINT, |a| {
        extract(a.text(0), a.int(1))
    }),
    entry("YEAR", &[WallClock], BIGINT, |a| extract("YEAR", a.int(0))),
    entry("QUARTER", &[WallClock], BIGINT, |a| {
        extract("QUARTER", a.int(0))
    }),
    entry("MONTH", &[WallClock], BIGINT, |a| {
        extract("MONTH", a.int(0))
    }),
    entry("WEEK", &[WallClock], BIGINT, |a| extract("WEEK", a.int(0))),
    entry("DAYOFYEAR", &[WallClock], BIGINT, |a| {
        extract("DOY", a.int(0))
    }),
    entry("DAYOFMONTH", &[WallClock], BIGINT, |a| {
        extract("DAY", a.int(0))
    }),
    entry("DAYOFWEEK", &[WallClock], BIGINT, |a| {
        extract("DOW", a.int(0))
    }),
    entry("HOUR", &[WallClock], BIGINT, |a| extract("HOUR", a.int(0))),
    entry("MINUTE", &[WallClock], BIGINT, |a| {
        extract("MINUTE", a.int(0))
    }),
    entry("SECOND", &[WallClock], BIGINT, |a| {
        extract("SECOND", a.int(0))
    }),
    entry("floor-to", &[Any, Text], FIRST, |a| round(a, false)),
    entry("ceil-to", &[Any, Text], FIRST, |a| round(a, true)),
    entry(
        "TIMESTAMPADD",
        &[Text, Integer, Any],
        Rule(added_type),
        |a| {
            let (length, in_months) = unit_length(a.text(0)).ok_or(UNIT)?;
            let amount = a.int(1).checked_mul(length);
            a.time_result(amount.and_then(|amount| add(a.int(2), amount, in_months)))
        },
    ),
    entry(
        "TIMESTAMPDIFF",
        &[Text, Any, Any],
        Rule(difference_type),
        difference,
    ),
    entry("DATE_FORMAT", &[WallClock, Text], STRING, |a| {
        text(format(a.int(0), a.text(1))?)
    }),
    entry("DATE_FORMAT", &[Text, Text], STRING, |a| {
        let time = parse(a.text(0), Some(DEFAULT_FORMAT))?.ok_or(SPELLING)?;
        text(format(time, a.text(1))?)
    }),
    entry("TO_TIMESTAMP", &[Text, Text], Type(&Timestamp(3)), |a| {
        let time = parse(a.text(0), a.values.get(1).and_then(Value::as_text))?;
        Ok(time.map_or(Value::Null, |time| Value::Int(time::truncate(time, 3))))
    })
    .optional(1),
    entry("TO_DATE", &[Text, Text], Type(&Date), |a| {
        let time = parse(a.text(0), a.values.get(1).and_then(Value::as_text))?;
        Ok(time.map_or(Value::Null, |time| Value::Int(floor_to(time, DAY))))
    })
    .optional(1),
    entry(
        "TO_TIMESTAMP_LTZ",
        &[Number, Integer],
        Type(&TimestampLtz(3)),
        from_epoch,
    )
    .optional(1),
    entry("UNIX_TIMESTAMP", &[Text, Text], BIGINT, |a| {
        let time = parse(a.text(0), Some(a.text_or(1, DEFAULT_FORMAT)));
        // The default format stops reading before a fraction of a second.
        let time = time.or_else(|fault| match a.values.len() {
            1 if a.text(0).len() > 19 => wall_clock(a.text(0)).map(Some).map_err(|_| fault),
            _ => Err(fault),
        })?;
        int(time.map_or(i64::MIN, |local| {
            legacy_instant(a.zone, local).div_euclid(SECOND)
        }))
    })
    .optional(1),
    entry("FROM_UNIXTIME", &[Integer, Text], STRING, |a| {
        let instant = a
            .time_result(a.int(0).checked_mul(SECOND))?
            .as_int()
            .unwrap_or_default();
        text(format(a.zone.local(instant), a.text_or(1, DEFAULT_FORMAT))?)
    })
    .optional(1),
    entry("CONVERT_TZ", &[Text, Text, Text], STRING, |a| {
        let zone = |index| Zone::parse(a.text(index)).ok_or(Fault::Unsure("this time zone"));
        let (from, to) = (zone(1)?, zone(2)?);
        let local = parse(a.text(0), Some(DEFAULT_FORMAT))?;
        let converted = local.map(|local| to.local(legacy_instant(from, local)));
        text_or_null(
            converted
                .map(|local| format(local, DEFAULT_FORMAT))
                .transpose()?,
        )
    }),
];

fn is_interval(expr: &Expr) -> bool {
    matches!(expr.data_type, Interval | IntervalMonths)
}

fn sum_type(arguments: &mut [Expr]) -> Option<DataType> {
    if is_interval(&arguments[0]) {
        arguments.swap(0, 1);
    }
    shifted_type(arguments)
}

fn shifted_type(arguments: &[Expr]) -> Option<DataType> {
    let (time, interval) = (&arguments[0].data_type, &arguments[1].data_type);
    let fits = match (time, interval) {
        (Time(_), IntervalMonths) => false,
        _ => is_interval(&arguments[1]) && (is_datetime(time) || time == interval),
    };
    fits.then(|| time.clone())
}

fn multiple_type(arguments: &mut [Expr]) -> Option<DataType> {
    let interval = arguments.iter().find(|argument| is_interval(argument))?;
    let has_factor = arguments
        .iter()
        .any(|argument| argument.data_type.is_integer());
    has_factor.then(|| interval.data_type.clone())
}

fn added_type(arguments: &mut [Expr]) -> Option<DataType> {
    let (length, in_months) = unit_length(arguments[0].as_literal()?.as_text()?)?;
    match &arguments[2].data_type {
        Date if !in_months && length < DAY => Some(Timestamp(6)),
        Timestamp(precision) if length == MILLISECOND => Some(Timestamp(*precision.max(&3))),
        time @ (Date | Timestamp(_) | TimestampLtz(_)) => Some(time.clone()),
        _ => None,
    }
}

fn difference_type(arguments: &mut [Expr]) -> Option<DataType> {
    match (&arguments[1].data_type, &arguments[2].data_type) {
        (Date | Timestamp(_), Date | Timestamp(_)) | (TimestampLtz(_), TimestampLtz(_)) => {
            Some(DataType::Int)
        }
        _ => None,
    }
}

/// In microseconds, or in months if the flag is set.
fn unit_length(unit: &str) -> Option<(i64, bool)> {
    Some(match unit {
        "MILLISECOND" => (MILLISECOND, false),
        "SECOND" => (SECOND, false),
        "MINUTE" => (MINUTE, false),
        "HOUR" => (HOUR, false),
        "DAY" => (DAY, false),
        "WEEK" => (7 * DAY, false),
        "MONTH" => (1, true),
        "QUARTER" => (3, true),
        "YEAR" => (12, true),
        _ => return None,
    })
}

fn add(time: i64, amount: i64, in_months: bool) -> Option<i64> {
    if !in_months {
        return time.checked_add(amount);
    }
    let months = Months::new(amount.unsigned_abs().try_into().ok()?);
    let moved = match amount {
        ..0 => civil(time).checked_sub_months(months),
        _ => civil(time).checked_add_months(months),
    };
    moved.map(time::from_civil)
}

fn shift(a: &Arguments, amount: i64) -> Evaluated {
    let in_months = *a.type_of(1) == IntervalMonths;
    match a.type_of(0) {
        Interval | IntervalMonths => int(a.int(0).saturating_add(amount)),
        Time(_) => int((a.int(0) + amount % DAY).rem_euclid(DAY)),
        Date if !in_months => a.time_result(a.int(0).checked_add(amount / DAY * DAY)),
        _ => a.time_result(add(a.int(0), amount, in_months)),
    }
}

fn shift_timestamps(call: &Expr, columns: &[Column], sign: i64) -> Option<Column> {
    let amount = call.arguments[1].as_literal()?.as_int()? * sign;
    let is_plain = call.data_type.is_timestamp() && call.arguments[1].data_type == Interval;
    (is_plain && amount.abs() < CALENDAR.end).then(|| zip_ints(columns, |time, _| time + amount))?
}

/// To split a time before 1970 at a `unit`, Flink rounds it towards 1970, which is the wrong way.
pub(super) fn check_splits(micros: i64, unit: i64) -> Result<(), Fault> {
    if micros < 0 && micros % unit != 0 {
        Err(Fault::Unsure("a part of a time before 1970"))
    } else {
        Ok(())
    }
}

fn extract(unit: &str, micros: i64) -> Evaluated {
    check_splits(micros, DAY)?;
    let date = civil(micros).date();
    int(match unit {
        "YEAR" => date.year().into(),
        "ISOYEAR" => date.iso_week().year().into(),
        "QUARTER" => (date.month0() / 3 + 1).into(),
        "MONTH" => date.month().into(),
        "WEEK" => date.iso_week().week().into(),
        "DAY" => date.day().into(),
        "DOY" => date.ordinal().into(),
        "DOW" => date.weekday().number_from_sunday().into(),
        "ISODOW" => date.weekday().number_from_monday().into(),
        "HOUR" => micros % DAY / HOUR,
        "MINUTE" => micros % HOUR / MINUTE,
        "SECOND" => micros % MINUTE / SECOND,
        "MILLISECOND" => micros % SECOND / MILLISECOND,
        "EPOCH" => micros / SECOND,
        _ => return Err(UNIT),
    })
}

fn round(a: &Arguments, upwards: bool) -> Evaluated {
    let (length, in_months) = unit_length(a.text(1))
        .filter(|_| is_datetime(a.type_of(0)))
        .ok_or(UNIT)?;
    let zone = if let TimestampLtz(_) = a.type_of(0) {
        a.zone
    } else {
        Zone::UTC
    };
    // The clock is cut at the offset that holds at the given instant.
    let offset = zone.offset_at(a.int(0));
    let local = a.int(0) + offset;
    let floor = if in_months {
        check_splits(local, DAY)?;
        let (date, length) = (civil(local).date(), length as u32);
        let first = NaiveDate::from_ymd_opt(date.year(), date.month0() / length * length + 1, 1);
        // Flink looks only at the date here, and so rounds down.
        if upwards && first == Some(date) && local % DAY != 0 {
            return Err(Fault::Unsure("CEIL to a month or more, on its first day"));
        }
        time::from_civil(first.unwrap_or_default().into())
    } else {
        // 1970 began on a Thursday, and weeks begin on Sunday.
        let shift = if length > DAY { 4 * DAY } else { 0 };
        floor_to(local + shift, length) - shift
    };
    let rounded = if upwards && floor < local {
        add(floor, length, in_months)
    } else {
        Some(floor)
    };
    a.time_result(rounded.map(|local| local - offset))
}

fn difference(a: &Arguments) -> Evaluated {
    let (length, in_months) = unit_length(a.text(0)).ok_or(UNIT)?;
    let (from, to) = (time::truncate(a.int(1), 3), time::truncate(a.int(2), 3));
    if !in_months {
        return a.exact_result(Some(((to - from) / length).into()));
    }
    // Flink counts whole months between the dates, and only then looks at the time of day.
    let (first, last) = (floor_to(from, DAY), floor_to(to, DAY));
    let (early, late) = (first.min(last), first.max(last));
    let month = |time| i64::from(civil(time).year()) * 12 + i64::from(civil(time).month0());
    let months = month(late) - month(early);
    let months =
        (months - i64::from(add(early, months, true) > Some(late))) * (last - first).signum();
    let falls_short = add(first, months, true) == Some(last) && to - last < from - first;
    int((months - i64::from(falls_short)) / length)
}

fn from_epoch(a: &Arguments) -> Evaluated {
    let millis_per_unit = match a.int_or(1, 3) {
        0 => 1000,
        3 => 1,
        _ => {
            return Err(Fault::Unsure(
                "TO_TIMESTAMP_LTZ with a precision other than 0 or 3",
            ));
        }
    };
    let millis = match a.type_of(0).is_floating() {
        true => (a.double(0) * millis_per_unit as f64) as i128,
        false => a.exact(0).digits.saturating_mul(millis_per_unit) / a.exact(0).unit(),
    };
    let micros = i64::try_from(millis.saturating_mul(1000)).ok();
    Ok(micros
        .filter(|micros| CALENDAR.contains(micros))
        .map_or(Value::Null, Value::Int))
}

/// Java's older calendar takes the later instant of a repeated time.
fn legacy_instant(zone: Zone, local: i64) -> i64 {
    zone.instant(local).max(zone.last_instant(local))
}

/// A Java pattern in chrono's notation.
fn translate(pattern: &str) -> Result<String, Fault> {
    let mut translated = String::new();
    for (index, part) in pattern.split('\'').enumerate() {
        if index % 2 == 1 {
            translated += &if part.is_empty() {
                "'".into()
            } else {
                part.replace('%', "%%")
            };
            continue;
        }
        for (count, letter) in part.chars().dedup_with_count() {
            translated += match (letter, count) {
                ('y', 4) => "%Y",
                ('y', 2) => "%y",
                ('M', 1) => "%-m",
                ('M', 2) => "%m",
                ('M', 3) => "%b",
                ('M', 4) => "%B",
                ('d', 1) => "%-d",
                ('d', 2) => "%d",
                ('D', 1) => "%-j",
                ('H', 1) => "%-H",
                ('H', 2) => "%H",
                ('h', 1) => "%-I",
                ('h', 2) => "%I",
                ('a', 1) => "%p",
                ('m', 1) => "%-M",
                ('m', 2) => "%M",
                ('s', 1) => "%-S",
                ('s', 2) => "%S",
                ('S', 3) => "%3f",
                ('E', 1..=3) => "%a",
                ('E', 4) => "%A",
                _ if letter.is_ascii_alphabetic() || "[]{}#%".contains(letter) => {
                    return Err(Fault::Unsure("this date format"));
                }
                _ => {
                    translated.extend(std::iter::repeat_n(letter, count));
                    continue;
                }
            };
        }
    }
    Ok(translated)
}

fn format(micros: i64, pattern: &str) -> Result<String, Fault> {
    Ok(civil(micros).format(&translate(pattern)?).to_string())
}

/// None for text that is clearly no time. Java's parsers differ on what is nearly one.
fn parse(text: &str, pattern: Option<&str>) -> Result<Option<i64>, Fault> {
    if !text.contains(|character: char| character.is_ascii_digit()) {
        return Ok(None);
    }
    let Some(pattern) = pattern else {
        return wall_clock(text).map(Some).map_err(|_| SPELLING);
    };
    let translated = translate(pattern)?;
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(&translated))
        .map_err(|_| SPELLING)?;
    if parsed.hour_mod_12().is_none() {
        parsed.set_hour(0).map_err(|_| SPELLING)?;
    }
    if parsed.minute().is_none() {
        parsed.set_minute(0).map_err(|_| SPELLING)?;
    }
    let micros = time::from_civil(
        parsed
            .to_naive_datetime_with_offset(0)
            .map_err(|_| SPELLING)?,
    );
    let is_exact = !translated.contains("%y") && format(micros, pattern)? == text;
    if is_exact {
        Ok(Some(micros))
    } else {
        Err(SPELLING)
    }
}
