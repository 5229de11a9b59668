//! Dates and times in the spellings that people and their programs use.

use std::sync::LazyLock;

use chrono::{FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Reading;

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
    time.filter(|time| chrono::Timelike::nanosecond(time) < 1_000_000_000)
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
    let time = found
        .get(5)
        .map_or(Some(NaiveTime::MIN), |time| read_time(time.as_str()))?;
    let offset = match found.get(7).map(|offset| offset.as_str()) {
        Some(hours) if hours.len() == 3 => Some(
            format!("{hours}:00")
                .parse::<FixedOffset>()
                .ok()?
                .local_minus_utc(),
        ),
        Some(offset) => Some(offset.parse::<FixedOffset>().ok()?.local_minus_utc()),
        None => found.get(6).map(|_| 0),
    };
    let moment = |year: &str, month: &str, day: &str| {
        let month = month
            .parse()
            .ok()
            .or_else(|| Some(month.parse::<Month>().ok()?.number_from_month()))?;
        let date = NaiveDate::from_ymd_opt(
            year.parse().ok().filter(|_| year.len() == 4)?,
            month,
            day.parse().ok()?,
        )?;
        Some(Moment {
            local: date.and_time(time),
            offset,
        })
    };
    let (a, b, c) = (&found[1], &found[3], &found[4]);
    if let Some(moment) = moment(a, b, c) {
        return Some(Reading::Sure(moment, None));
    }
    let names_month = !(a.to_owned() + b).bytes().all(|byte| byte.is_ascii_digit());
    Some(match (moment(c, b, a), moment(c, a, b)) {
        (Some(only), None) | (None, Some(only)) if names_month => Reading::Sure(only, None),
        // No country writes the month first with points.
        (Some(day_first), _) if found[2].starts_with('.') => Reading::Sure(day_first, None),
        (Some(one), Some(other)) if one == other => Reading::Sure(one, None),
        (Some(one), Some(other)) => {
            Reading::Either([(one, DateOrder::DayFirst), (other, DateOrder::MonthFirst)])
        }
        (Some(only), None) => Reading::Sure(only, Some(DateOrder::DayFirst)),
        (None, Some(only)) => Reading::Sure(only, Some(DateOrder::MonthFirst)),
        (None, None) => return None,
    })
}
