//! Event times aimed at the edges of windows and watermarks.

use fastrand::Rng;
use oracle::time::{DAY, HOUR, MILLISECOND, MINUTE, Zone, floor_to};
use oracle::{Window, WindowKind};

/// 2026-01-01.
const NEW_YEAR: i64 = 20_454 * DAY;

/// Where the rows begin: mostly an ordinary day, but also just before the clocks change, or 1970.
pub(crate) fn start(random: &mut Rng, zone: Zone, windows: &[Window]) -> i64 {
    let reach = windows
        .iter()
        .map(|window| window.slice)
        .max()
        .unwrap_or(MINUTE)
        .saturating_mul(3)
        .min(365 * DAY);

    let half_hours = (0..365 * 48).map(|index| NEW_YEAR + index * HOUR / 2);
    let changes = || {
        half_hours
            .filter(|time| zone.offset_at(*time) != zone.offset_at(time - HOUR / 2))
            .collect::<Vec<_>>()
    };

    let anchor = match random.u8(..12) {
        0 if zone == Zone::UTC => Some(0),
        ..6 if zone != Zone::UTC => random.choice(changes()),
        _ => None,
    };
    let anchor = anchor.unwrap_or_else(|| NEW_YEAR + random.i64(0..365 * DAY));
    floor_to(anchor - random.i64(0..reach), MILLISECOND)
}

pub(crate) struct Walk<'a> {
    pub windows: &'a [Window],
    /// How far the watermark is behind.
    pub delay: i64,
    pub allows_late: bool,
}

impl Walk<'_> {
    /// At least `count` times, in the order in which they arrive.
    pub fn times(&self, random: &mut Rng, start: i64, count: usize) -> Vec<i64> {
        let mut times = vec![start];
        let mut latest = start;

        while times.len() < count {
            let window = random.choice(self.windows);
            let slice = window.map_or(MINUTE, |window| window.slice);
            let edge = window.map_or(latest + slice, |window| next_edge(window, latest));
            let nudge = random.i64(-1..=1) * MILLISECOND;

            match random.u8(..if self.allows_late { 13 } else { 10 }) {
                0..=2 => times.push(edge + nudge),
                3 => times.push(latest),
                4 => times.push(latest + random.i64(0..=3 * slice)),
                5 => times.push(latest - random.i64(0..=(self.delay - MILLISECOND).max(0))),
                6..=9 => times.push(latest + random.i64(0..=slice / 3)),
                // One row only just fires a window, or only just fails to, and the next belongs in
                // it.
                10 | 11 => times.extend([
                    edge - MILLISECOND + self.delay + nudge,
                    edge - MILLISECOND - random.i64(0..2) * random.i64(0..=slice),
                ]),
                _ => times.push(latest - self.delay - random.i64(0..=3 * slice)),
            }

            for time in times.iter_mut().rev().take(2) {
                *time = floor_to(*time, MILLISECOND);
            }
            latest = times.iter().copied().max().unwrap_or(latest);
        }
        times
    }
}

/// The end of the slice or the session that `time` is in.
fn next_edge(window: &Window, time: i64) -> i64 {
    match window.kind {
        WindowKind::Session => time + window.slice,
        _ => time + window.slice - (window.local(time) - window.offset).rem_euclid(window.slice),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_behind_the_watermark_only_where_late_rows_are_allowed() {
        let has_late_row = |allows_late| {
            let walk = Walk {
                windows: &[],
                delay: MINUTE,
                allows_late,
            };
            let times = walk.times(&mut Rng::with_seed(1), NEW_YEAR, 200);
            (1..times.len()).any(|row| times[..row].iter().any(|time| time - MINUTE >= times[row]))
        };

        assert!(has_late_row(true));
        assert!(!has_late_row(false));
    }
}
