//! Times as microseconds since 1970, and the session's time zone.

use chrono::{DateTime, FixedOffset, LocalResult, NaiveDateTime, Offset, TimeZone};
use chrono_tz::Tz;

pub const MILLISECOND: i64 = 1000;
pub const SECOND: i64 = 1000 * MILLISECOND;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// From the year 0 to the year 9999, which is all that Flink's types hold.
pub const CALENDAR: std::ops::Range<i64> = -719_528 * DAY..2_932_897 * DAY;

pub fn civil(micros: i64) -> NaiveDateTime {
    DateTime::from_timestamp_micros(micros)
        .unwrap_or_default()
        .naive_utc()
}

pub fn from_civil(time: NaiveDateTime) -> i64 {
    time.and_utc().timestamp_micros()
}

pub fn floor_to(micros: i64, unit: i64) -> i64 {
    micros - micros.rem_euclid(unit)
}

/// Drops the digits of a second past `precision`.
pub fn truncate(micros: i64, precision: u8) -> i64 {
    floor_to(micros, 10i64.pow(6 - u32::from(precision.min(6))))
}

/// "10 min", in the largest unit that divides the length.
pub fn describe_length(micros: i64) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (SECOND, "s")];
    let fits = |(unit, _): &(i64, &str)| micros != 0 && micros % unit == 0;
    let (unit, name) = units.into_iter().find(fits).unwrap_or((MILLISECOND, "ms"));
    format!("{} {name}", micros / unit)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// Microseconds ahead of UTC.
    Fixed(i64),
    Named(Tz),
}

impl Zone {
    pub const UTC: Self = Self::Fixed(0);

    /// A name from the tz database, or `GMT+08:00`.
    pub fn parse(name: &str) -> Option<Self> {
        if name == "UTC" {
            return Some(Self::UTC);
        }

        match name.strip_prefix("GMT").map(str::parse::<FixedOffset>) {
            Some(Ok(offset)) => Some(Self::Fixed(i64::from(offset.local_minus_utc()) * SECOND)),
            _ => name.parse().ok().map(Self::Named),
        }
    }

    pub fn offset_at(self, instant: i64) -> i64 {
        match self {
            Self::Fixed(offset) => offset,
            Self::Named(zone) => {
                let offset = zone.offset_from_utc_datetime(&civil(instant));
                i64::from(offset.fix().local_minus_utc()) * SECOND
            }
        }
    }

    /// What the wall clock shows at `instant`.
    #[inline]
    pub fn local(self, instant: i64) -> i64 {
        instant + self.offset_at(instant)
    }

    /// As Java resolves a wall-clock time: the earlier instant if it repeats, and later by the
    /// length of the gap if it is skipped.
    pub fn instant(self, local: i64) -> i64 {
        match self.instants(local) {
            Some((earlier, _)) => earlier,
            None => local - self.offset_at(local - DAY),
        }
    }

    /// When the wall clock has passed `local` for good.
    pub fn last_instant(self, local: i64) -> i64 {
        if let Some((_, later)) = self.instants(local) {
            return later;
        }

        // The clock skips it, so search for the instant of that jump.
        let mut before = local - DAY;
        let mut after = local + DAY;
        let old_offset = self.offset_at(before);
        while after - before > 1 {
            let middle = before.midpoint(after);
            if self.offset_at(middle) == old_offset {
                before = middle;
            } else {
                after = middle;
            }
        }
        after
    }

    /// The first and last instant at which the wall clock shows `local`. None if it is skipped.
    pub fn instants(self, local: i64) -> Option<(i64, i64)> {
        let zone = match self {
            Self::Fixed(offset) => return Some((local - offset, local - offset)),
            Self::Named(zone) => zone,
        };

        let instants = zone.from_local_datetime(&civil(local));
        match instants.map(|time| time.timestamp_micros()) {
            LocalResult::Single(only) => Some((only, only)),
            LocalResult::Ambiguous(earlier, later) => Some((earlier, later)),
            LocalResult::None => None,
        }
    }
}

/// "2026-03-01 09:10:00", with the fraction of a second if there is one.
pub fn describe(micros: i64) -> String {
    civil(micros).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> i64 {
        from_civil(time.parse().unwrap())
    }

    fn berlin() -> Zone {
        Zone::parse("Europe/Berlin").unwrap()
    }

    #[test]
    fn a_time_before_1970_is_rounded_down_too() {
        assert_eq!(truncate(-1, 3), -MILLISECOND);
        assert_eq!(truncate(1_234_567, 9), 1_234_567);
    }

    #[test]
    fn a_length_is_told_in_its_largest_whole_unit() {
        let lengths = [DAY, 90 * MINUTE, 1500 * MILLISECOND, 0];

        assert_eq!(
            lengths.map(describe_length),
            ["1 d", "90 min", "1500 ms", "0 ms"]
        );
    }

    #[test]
    fn a_zone_is_a_name_or_an_offset() {
        assert_eq!(Zone::parse("GMT-05:30"), Some(Zone::Fixed(-330 * MINUTE)));
        assert_eq!(berlin().offset_at(at("2026-07-01T00:00:00")), 2 * HOUR);
        assert_eq!(Zone::parse("Berlin"), None);
    }

    #[test]
    fn a_skipped_time_moves_on_by_the_gap_and_is_past_at_the_jump() {
        let skipped = at("2026-03-29T02:30:00");

        assert_eq!(berlin().instants(skipped), None);
        assert_eq!(berlin().instant(skipped), at("2026-03-29T01:30:00"));
        assert_eq!(berlin().last_instant(skipped), at("2026-03-29T01:00:00"));
    }

    #[test]
    fn a_repeated_time_is_its_first_instant_and_is_past_at_its_second() {
        let repeated = at("2026-10-25T02:30:00");

        assert_eq!(berlin().instant(repeated), at("2026-10-25T00:30:00"));
        assert_eq!(berlin().last_instant(repeated), at("2026-10-25T01:30:00"));
    }
}
