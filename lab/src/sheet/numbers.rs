//! Numbers with either decimal mark, and with or without marks between thousands.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Reading;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// The number as `-1234.5`, with its exponent if it has one.
pub fn read_number(text: &str) -> Option<Reading<Cow<'_, str>, DecimalMark>> {
    match plain_digits(text) {
        Some((_, 0)) => return Some(Reading::Sure(text.into(), None)),
        Some((_, 1..=2 | 4..)) => {
            return Some(Reading::Sure(text.into(), Some(DecimalMark::Point)));
        }
        _ => {}
    }
    Some(
        match [DecimalMark::Point, DecimalMark::Comma]
            .map(|mark| Some((Cow::Owned(with_mark(text, mark)?), mark)))
        {
            [Some(point), Some(comma)] if point.0 == comma.0 => Reading::Sure(point.0, None),
            [Some(point), Some(comma)] => Reading::Either([point, comma]),
            [Some((number, mark)), None] | [None, Some((number, mark))] => {
                Reading::Sure(number, Some(mark))
            }
            [None, None] => return None,
        },
    )
}

/// As [`read_number`], where the decimal mark is known.
pub fn with_mark(text: &str, mark: DecimalMark) -> Option<String> {
    let (mark, thousands) = if mark == DecimalMark::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    let negative = text
        .strip_prefix(['-', '\u{2212}'])
        .or_else(|| text.strip_suffix('-'))
        .or_else(bracketed);
    let unsigned = negative.unwrap_or(text.strip_prefix('+').unwrap_or(text));
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if !exponent.is_empty() {
        exponent[1..].parse::<i16>().ok()?;
    }
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let mut groups = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'']);
    let first = groups.next()?;
    let mut number = format!("{}{first}", if negative.is_some() { "-" } else { "" });
    for group in groups {
        if group.len() != 3 || !(1..=3).contains(&first.len()) || first.starts_with('0') {
            return None;
        }
        number += group;
    }
    let mut digits = number
        .bytes()
        .skip(negative.is_some().into())
        .chain(fraction.bytes())
        .peekable();
    if digits.peek().is_none() || !digits.all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(if fraction.is_empty() {
        number + exponent
    } else {
        format!("{number}.{fraction}{exponent}")
    })
}

/// How many digits stand before and after the point of a number such as `-1234.5`.
pub fn plain_digits(text: &str) -> Option<(usize, usize)> {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let count = |bytes: &[u8]| {
        bytes
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()
    };
    match unsigned.split_at(count(unsigned)) {
        ([], _) => None,
        (whole, []) => Some((whole.len(), 0)),
        (whole, [b'.', fraction @ ..]) if count(fraction) == fraction.len().max(1) => {
            Some((whole.len(), fraction.len()))
        }
        _ => None,
    }
}
