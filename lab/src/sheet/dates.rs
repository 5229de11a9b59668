//! Dates and times in the spellings that people and their programs use.

use std::sync::LazyLock;

use chrono::{FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::habit::Reading;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub local: NaiveDateTime,
    /// Seconds ahead of UTC, if the text says.
    pub offset: Option<i32>,
}

/// `9:30`, `09:30:00.5` or `9:30 PM`.
pub fn read_time(text: &str) -> Option<NaiveTime> {
    let text = text.replace(',', ".").replace('\u{202f}', " ");
    let layouts = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
    let time = layouts
        .iter()
        .find_map(|layout| NaiveTime::parse_from_str(&text, layout).ok());

    // Flink has no leap seconds.
    time.filter(|time| time.nanosecond() < 1_000_000_000)
}

/// A date with a year of four digits, and perhaps a time and an offset.
pub fn read_moment(text: &str) -> Option<Reading<Moment, DateOrder>> {
    static LAYOUT: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"([0-9A-Za-z]+)([-/. 年]+)([0-9A-Za-z]+)[-/., 月]+([0-9]+)日?";
        let time =
            r"([0-9]+:[0-9:.,]+(?:\s?[AaPp][Mm])?) ?(?:([Zz]|UTC|GMT)|(?:UTC|GMT)?([-+][0-9:]+))?";
        Regex::new(&format!("^{date}(?:(?:[Tt]|,? +){time})?$")).expect("the pattern is valid")
    });

    let found = LAYOUT.captures(text)?;
    let [first, separator, second, third] = [1, 2, 3, 4].map(|group| &found[group]);
    let [time, utc, offset] = [5, 6, 7].map(|group| found.get(group).map(|part| part.as_str()));

    let time = time.map_or(Some(NaiveTime::MIN), read_time)?;
    let offset = match offset {
        Some(offset) => Some(read_offset(offset)?),
        None => utc.and(Some(0)),
    };
    let moment = |year, month, day| {
        let local = read_date(year, month, day)?.and_time(time);
        Some(Moment { local, offset })
    };

    if let Some(year_first) = moment(first, second, third) {
        return Some(Reading::Sure(year_first, None));
    }

    let names_month = first.chars().chain(second.chars()).any(char::is_alphabetic);
    Some(
        match (moment(third, second, first), moment(third, first, second)) {
            (Some(only), None) | (None, Some(only)) if names_month => Reading::Sure(only, None),
            // No country writes the month first with points.
            (Some(day_first), _) if separator.starts_with('.') => Reading::Sure(day_first, None),
            (Some(one), Some(other)) if one == other => Reading::Sure(one, None),
            (Some(one), Some(other)) => {
                Reading::Either([(one, DateOrder::DayFirst), (other, DateOrder::MonthFirst)])
            }
            (Some(only), None) => Reading::Sure(only, Some(DateOrder::DayFirst)),
            (None, Some(only)) => Reading::Sure(only, Some(DateOrder::MonthFirst)),
            (None, None) => return None,
        },
    )
}

fn read_date(year: &str, month: &str, day: &str) -> Option<NaiveDate> {
    if year.len() != 4 {
        return None;
    }

    let month = match month.parse() {
        Ok(number) => number,
        Err(_) => month.parse::<Month>().ok()?.number_from_month(),
    };
    NaiveDate::from_ymd_opt(year.parse().ok()?, month, day.parse().ok()?)
}

/// `+01`, `+0100` or `+01:00`, in seconds.
fn read_offset(text: &str) -> Option<i32> {
    let minutes = if text.len() == "+01".len() { ":00" } else { "" };
    let offset: FixedOffset = format!("{text}{minutes}").parse().ok()?;
    Some(offset.local_minus_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sure(text: &str) -> (Moment, Option<DateOrder>) {
        match read_moment(text) {
            Some(Reading::Sure(moment, shown)) => (moment, shown),
            other => panic!("{text}: {other:?}"),
        }
    }

    #[test]
    fn each_spelling_gives_the_same_day_and_some_show_an_order() {
        for (text, order) in [
            ("2026-03-14", None),
            ("2026/3/14", None),
            ("2026年3月14日", None),
            ("14.03.2026", None),
            ("14 Mar 2026", None),
            ("March 14, 2026", None),
            ("14/03/2026", Some(DateOrder::DayFirst)),
            ("3/14/2026", Some(DateOrder::MonthFirst)),
        ] {
            let (moment, shown) = sure(text);

            assert_eq!(moment.local.to_string(), "2026-03-14 00:00:00", "{text}");
            assert_eq!(shown, order, "{text}");
        }
    }

    #[test]
    fn a_day_and_a_month_that_could_swap_are_left_open() {
        assert!(matches!(
            read_moment("03/04/2026"),
            Some(Reading::Either(_))
        ));
        assert_eq!(sure("03/03/2026").1, None);
        assert_eq!(
            sure("03.04.2026").0.local.to_string(),
            "2026-04-03 00:00:00"
        );
    }

    #[test]
    fn a_time_and_an_offset_may_follow() {
        for (text, time, offset) in [
            ("2026-03-14T09:30:00,25Z", "09:30:00.250", Some(0)),
            ("2026-03-14 9:30 PM", "21:30:00", None),
            ("2026-03-14 09:30+01", "09:30:00", Some(3600)),
            ("2026-03-14 09:30 GMT-05:30", "09:30:00", Some(-19_800)),
        ] {
            let (moment, _) = sure(text);

            assert_eq!(moment.local.time().to_string(), time);
            assert_eq!(moment.offset, offset);
        }
    }

    #[test]
    fn what_is_no_certain_moment_is_refused() {
        for text in [
            "14/03/26",
            "46095",
            "2026-02-30",
            "2026-03-14 24:00",
            "2026-03-14 23:59:60",
        ] {
            assert_eq!(read_moment(text), None, "{text}");
        }
    }
}
