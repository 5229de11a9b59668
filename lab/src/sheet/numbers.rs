//! Numbers with either decimal mark, and with or without marks between thousands.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Deserialize;

use super::habit::Reading;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// The number as `-1234.5`, with its exponent if it has one.
pub fn read_number(text: &str) -> Option<Reading<Cow<'_, str>, DecimalMark>> {
    use DecimalMark::{Comma, Point};

    // Only three digits after a point could be thousands.
    match plain_digits(text).map(|digits| digits.fraction) {
        Some(0) => return Some(Reading::Sure(text.into(), None)),
        Some(1..=2 | 4..) => return Some(Reading::Sure(text.into(), Some(Point))),
        Some(3) | None => {}
    }

    Some(match (with_mark(text, Point), with_mark(text, Comma)) {
        (Some(one), Some(other)) if one == other => Reading::Sure(one.into(), None),
        (Some(one), Some(other)) => Reading::Either([(one.into(), Point), (other.into(), Comma)]),
        (Some(only), None) => Reading::Sure(only.into(), Some(Point)),
        (None, Some(only)) => Reading::Sure(only.into(), Some(Comma)),
        (None, None) => return None,
    })
}

/// As [`read_number`], where the decimal mark is known.
pub fn with_mark(text: &str, mark: DecimalMark) -> Option<String> {
    let (mark, thousands) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };

    let (sign, unsigned) = split_sign(text);
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if !exponent.is_empty() && exponent[1..].parse::<i16>().is_err() {
        return None;
    }

    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let whole = join_thousands(whole, thousands)?;
    let is_empty = whole.is_empty() && fraction.is_empty();
    if is_empty || !is_digits(&whole) || !is_digits(fraction) {
        return None;
    }

    let point = if fraction.is_empty() { "" } else { "." };
    Some([sign, &whole, point, fraction, exponent].concat())
}

/// Accountants also write `7-` and `(7)`.
fn split_sign(text: &str) -> (&'static str, &str) {
    let negative = text
        .strip_prefix(['-', '\u{2212}'])
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));

    match negative {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

/// None if the marks do not stand between thousands.
fn join_thousands(whole: &str, mark: char) -> Option<String> {
    let mut groups = whole.split([mark, ' ', '\u{a0}', '\u{202f}', '\'']);
    let first = groups.next()?;
    let may_lead = (1..=3).contains(&first.len()) && !first.starts_with('0');

    let mut joined = first.to_owned();
    for group in groups {
        if !may_lead || group.len() != 3 {
            return None;
        }
        joined += group;
    }
    Some(joined)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// How many digits stand before and after the point.
pub struct Digits {
    pub whole: usize,
    pub fraction: usize,
}

/// None unless the number is as plain as `-1234.5`.
pub fn plain_digits(text: &str) -> Option<Digits> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let whole = unsigned.bytes().take_while(u8::is_ascii_digit).count();

    let fraction = match unsigned[whole..].strip_prefix('.') {
        None if whole == unsigned.len() => 0,
        Some(fraction) if !fraction.is_empty() && is_digits(fraction) => fraction.len(),
        _ => return None,
    };
    (whole > 0).then_some(Digits { whole, fraction })
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn each_spelling_gives_a_plain_number_and_some_show_their_mark() {
        for (text, number, mark) in [
            ("-1234", "-1234", None),
            ("+1'234", "1234", None),
            ("(7)", "-7", None),
            ("7-", "-7", None),
            ("1,234.5", "1234.5", Some(Point)),
            ("0.123", "0.123", Some(Point)),
            ("1.2e3", "1.2e3", Some(Point)),
            ("1.234,5", "1234.5", Some(Comma)),
            ("1 234,5", "1234.5", Some(Comma)),
            ("1.234.567", "1234567", Some(Comma)),
        ] {
            assert_eq!(
                read_number(text),
                Some(Reading::Sure(number.into(), mark)),
                "{text}"
            );
        }
    }

    #[test]
    fn one_mark_before_three_digits_may_be_either() {
        assert_eq!(
            read_number("1,234"),
            Some(Reading::Either([
                ("1234".into(), Point),
                ("1.234".into(), Comma)
            ]))
        );
    }

    #[test]
    fn what_is_no_number_is_refused() {
        for text in [
            "", "-", ".", "1e", "1e99999", "12,34,56", "1 23", "$5", "--1",
        ] {
            assert_eq!(read_number(text), None, "{text}");
        }
    }
}
