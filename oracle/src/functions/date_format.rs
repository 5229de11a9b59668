//! Prints and reads times by Java's patterns, such as `yyyy-MM-dd`.

use chrono::format::{ParseResult, Parsed, StrftimeItems};
use common::time::{self, civil};
use itertools::Itertools;

use super::calendar::wall_clock;
use crate::values::Fault;

pub(super) const DEFAULT_FORMAT: &str = "yyyy-MM-dd HH:mm:ss";
pub(super) const SPELLING: Fault = Fault::Unsure("a time that nearly fits its format");

pub(super) fn format(micros: i64, pattern: &str) -> Result<String, Fault> {
    Ok(civil(micros).format(&translate(pattern)?).to_string())
}

/// None for text that is clearly no time. Java's parsers differ on what is nearly one.
pub(super) fn parse(text: &str, pattern: Option<&str>) -> Result<Option<i64>, Fault> {
    if !text.contains(|character: char| character.is_ascii_digit()) {
        return Ok(None);
    }
    let Some(pattern) = pattern else {
        return wall_clock(text).map(Some).map_err(|_| SPELLING);
    };

    let translated = translate(pattern)?;
    let micros = read(text, &translated).map_err(|_| SPELLING)?;

    let lacks_century = translated.contains("%y");
    if lacks_century || format(micros, pattern)? != text {
        return Err(SPELLING);
    }
    Ok(Some(micros))
}

fn read(text: &str, translated: &str) -> ParseResult<i64> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(translated))?;

    if parsed.hour_mod_12().is_none() {
        parsed.set_hour(0)?;
    }
    if parsed.minute().is_none() {
        parsed.set_minute(0)?;
    }
    Ok(time::from_civil(parsed.to_naive_datetime_with_offset(0)?))
}

/// A Java pattern in chrono's notation.
fn translate(pattern: &str) -> Result<String, Fault> {
    let mut translated = String::new();

    for (index, part) in pattern.split('\'').enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted && part.is_empty() {
            translated.push('\'');
        } else if is_quoted {
            translated += &part.replace('%', "%%");
        } else {
            translate_letters(part, &mut translated)?;
        }
    }
    Ok(translated)
}

fn translate_letters(part: &str, translated: &mut String) -> Result<(), Fault> {
    for (count, letter) in part.chars().dedup_with_count() {
        match specifier(letter, count) {
            Some(specifier) => translated.push_str(specifier),
            None if letter.is_ascii_alphabetic() || "[]{}#%".contains(letter) => {
                return Err(Fault::Unsure("this date format"));
            }
            None => translated.extend(std::iter::repeat_n(letter, count)),
        }
    }
    Ok(())
}

fn specifier(letter: char, count: usize) -> Option<&'static str> {
    Some(match (letter, count) {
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
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_in_a_pattern_stays_as_it_is() {
        assert_eq!(
            format(0, "d MMM '100% at' H''"),
            Ok("1 Jan 100% at 0'".into())
        );
    }

    #[test]
    fn only_what_would_be_printed_in_the_same_way_is_read() {
        let read = |text| parse(text, Some("dd.MM.yyyy"));

        assert_eq!(read("02.01.1970"), Ok(Some(time::DAY)));
        assert_eq!(read("soon"), Ok(None));
        assert_eq!(read("2.1.1970"), Err(SPELLING));
    }
}
