//! Values from text.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use chrono::NaiveDate;
use common::tableau::NULL;
use common::time::{self, DAY, HOUR, MINUTE, SECOND};
use sql::DataType;

use super::value::Value;

/// Why text gives no timestamp.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unreadable {
    Malformed,
    /// Flink reads it, but the oracle counts in microseconds.
    Nanoseconds,
}

impl Value {
    /// Reads a cell that [`Value::print`] or Flink printed. It rounds nothing, so a cell with more
    /// digits than its type holds is not a value of that type.
    pub fn parse(text: &str, data_type: &DataType) -> Option<Self> {
        if text == NULL {
            return Some(Self::Null);
        }
        Some(match data_type {
            DataType::Boolean if text.eq_ignore_ascii_case("true") => Self::boolean(true),
            DataType::Boolean if text.eq_ignore_ascii_case("false") => Self::boolean(false),
            DataType::Boolean | DataType::Null => return None,
            _ if data_type.is_integer() => Self::Int(text.parse().ok()?),
            DataType::Float => Self::Double(text.parse::<f32>().ok()?.into()),
            DataType::Double => Self::Double(text.parse().ok()?),
            DataType::Decimal(_, scale) => match parse_decimal(text, *scale)? {
                (Some(digits), true) => Self::exact(digits),
                _ => return None,
            },
            DataType::Date => Self::Int(parse_date(text, false)?),
            DataType::Time(_) => Self::Int(parse_time(text, 9).ok()?),
            _ if data_type.is_timestamp() => {
                Self::Int(match plain_timestamp(text.as_bytes(), &mut None) {
                    Some((micros, length)) if length == text.len() => micros,
                    _ => {
                        let (date, time) = text.split_once(' ')?;
                        parse_date(date, false)? + parse_time(time, 9).ok()?
                    }
                })
            }
            _ => Self::text(text),
        })
    }
}

/// The digits at `scale`, rounded half up, unless they are too many; and whether none was lost.
pub(crate) fn parse_decimal(text: &str, scale: u8) -> Option<(Option<i128>, bool)> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = whole.bytes().chain(fraction.bytes());
    if (1..=18).contains(&(whole.len() + fraction.len()))
        && fraction.len() <= scale.into()
        && digits.clone().all(|byte| byte.is_ascii_digit())
    {
        let digits = digits.fold(0, |sum, byte| sum * 10 + i64::from(byte - b'0'));
        let digits = if text.starts_with('-') {
            -digits
        } else {
            digits
        };
        let unit = 10i128.pow(u32::from(scale) - fraction.len() as u32);
        return Some((unit.checked_mul(digits.into()), true));
    }
    if text.len() > 1000 || text.contains('_') {
        return None;
    }
    let number: BigDecimal = text.parse().ok()?;
    // Rescaling `1e999999999` would build all of its digits.
    match number.fractional_digit_count() {
        ..-1000 => return Some((None, false)),
        2000.. => return Some((Some(0), false)),
        _ => {}
    }
    let rounded = number.with_scale_round(scale.into(), RoundingMode::HalfUp);
    Some((rounded.as_bigint_and_scale().0.to_i128(), rounded == number))
}

/// As Java's `Double.parseDouble` or `Float.parseFloat`.
pub(crate) fn parse_double(text: &str, is_float: bool) -> Option<f64> {
    let is_word = matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity");
    let number = if is_word {
        text
    } else {
        text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text)
    };
    if !is_word && number.contains(['n', 'N']) {
        return None;
    }
    if is_float {
        number.parse::<f32>().ok().map(f64::from)
    } else {
        number.parse().ok()
    }
}

fn digits(text: &str, count: usize) -> Option<u32> {
    (text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| text.parse().ok())?
}

/// `yyyy-MM-dd`. With `clamps`, a day past the end of its month is the last day, as in Java.
pub(crate) fn parse_date(text: &str, clamps: bool) -> Option<i64> {
    let mut parts = text.splitn(3, '-');
    let year = digits(parts.next()?, 4)? as i32;
    let (month, day) = (digits(parts.next()?, 2)?, digits(parts.next()?, 2)?);
    let earliest = if clamps && (29..=31).contains(&day) {
        28
    } else {
        day
    };
    let date = (earliest..=day)
        .rev()
        .find_map(|day| NaiveDate::from_ymd_opt(year, month, day))?;
    Some(time::from_civil(date.into()))
}

/// `HH:mm:ss[.f]`, cut to `precision` digits.
pub(crate) fn parse_time(text: &str, precision: u8) -> Result<i64, Unreadable> {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut parts = clock.splitn(3, ':');
    let mut part = |limit| {
        let value = parts.next().and_then(|part| digits(part, 2));
        value
            .filter(|value| *value < limit)
            .map(i64::from)
            .ok_or(Unreadable::Malformed)
    };
    let whole = part(24)? * HOUR + part(60)? * MINUTE + part(60)? * SECOND;
    if fraction.len() > 9 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Unreadable::Malformed);
    }
    let kept = fraction
        .bytes()
        .take(precision.into())
        .chain(std::iter::repeat(b'0'))
        .take(9);
    let nanos = kept.fold(0, |sum, byte| sum * 10 + i64::from(byte - b'0'));
    if nanos % 1000 == 0 {
        Ok(whole + nanos / 1000)
    } else {
        Err(Unreadable::Nanoseconds)
    }
}

/// A date and a time with `separator` between them, as Flink's formats read them.
pub(crate) fn parse_timestamp(
    text: &str,
    separator: char,
    precision: u8,
) -> Result<i64, Unreadable> {
    let (date, time) = text.split_once(separator).ok_or(Unreadable::Malformed)?;
    Ok(parse_date(date, true).ok_or(Unreadable::Malformed)? + parse_time(time, precision)?)
}

/// The date that was read last, as it was spelled and in microseconds. The next is mostly the same.
pub(crate) type LastDay = Option<([u8; 11], i64)>;

/// The common case, quickly: the `yyyy-MM-dd HH:mm:ss[.ffffff]` that `bytes` start with, and its
/// length.
#[inline]
pub(crate) fn plain_timestamp(bytes: &[u8], last_day: &mut LastDay) -> Option<(i64, usize)> {
    let head: &[u8; 19] = bytes.first_chunk()?;
    // Subtracts the layout from eight bytes at once, then joins each digit with the next.
    let pairs = |at: usize, layout: &[u8; 8], marks: u64| {
        let word = u64::from_le_bytes(*head[at..].first_chunk()?) ^ u64::from_le_bytes(*layout);
        let over_nine = (word | word.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0;
        (over_nine == 0 && word & marks == 0).then(|| (word * 10 + (word >> 8)).to_le_bytes())
    };
    let midnight = match *last_day {
        Some((spelling, midnight)) if head.first_chunk() == Some(&spelling) => midnight,
        _ => {
            let date = pairs(0, b"0000-00-", 0xff00_00ff_0000_0000)?;
            let day = pairs(8, b"00 00:00", 0x0000_ff00_00ff_0000)?[0];
            let year = i32::from(date[0]) * 100 + i32::from(date[2]);
            let days = NaiveDate::from_ymd_opt(year, date[5].into(), day.into())?.to_epoch_days();
            last_day
                .insert((*head.first_chunk()?, i64::from(days) * DAY))
                .1
        }
    };
    let clock = pairs(11, b"00:00:00", 0x0000_ff00_00ff_0000)?;
    let [hour, minute, second] = [clock[0], clock[3], clock[6]].map(i64::from);
    if hour > 23 || minute > 59 || second > 59 {
        return None;
    }
    let mut micros = midnight + hour * HOUR + minute * MINUTE + second * SECOND;
    let mut length = 19;
    if bytes.get(length) == Some(&b'.') {
        length += 1;
        for unit in [100_000, 10_000, 1000, 100, 10, 1] {
            let Some(digit @ b'0'..=b'9') = bytes.get(length) else {
                break;
            };
            micros += i64::from(digit - b'0') * unit;
            length += 1;
        }
    }
    Some((micros, length))
}
