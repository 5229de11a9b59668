//! Quotes lines of the data, and draws times.

use std::io::BufRead;

use itertools::Itertools;
use oracle::SourceLine;

use crate::render::printable;

const WIDTH: usize = 48;

/// The text of some lines, found in one pass through each file.
pub(super) fn quote(lines: &[SourceLine]) -> Vec<String> {
    let mut quoted = Vec::new();
    for (file, lines) in &lines.iter().sorted().dedup().chunk_by(|place| &place.file) {
        let Ok(mut input) = lab::sheet::open_text(file) else {
            continue;
        };

        let mut next = 1;
        for place in lines {
            for _ in next..place.line {
                let _ = input.skip_until(b'\n');
            }
            let mut text = String::new();
            let _ = input.read_line(&mut text);
            next = place.line + 1;

            let start = text[..text.floor_char_boundary(200)].trim_end();
            quoted.push(format!("{place}  {}", printable(start)));
        }
    }
    quoted
}

pub(super) struct Axis {
    first: i64,
    last: i64,
}

impl Axis {
    /// From the earliest of `times` to the latest.
    pub fn over(times: impl Iterator<Item = i64>) -> Self {
        let (first, last) = times.minmax().into_option().unwrap_or_default();
        Self { first, last }
    }

    fn place(&self, time: i64) -> usize {
        let length = i128::from((self.last - self.first).max(1));
        (i128::from(time - self.first) * (WIDTH as i128 - 1) / length) as usize
    }

    pub fn points(&self, times: impl IntoIterator<Item = i64>, mark: char) -> String {
        let places = times.into_iter().map(|time| self.place(time)).collect_vec();
        (0..WIDTH)
            .map(|place| if places.contains(&place) { mark } else { ' ' })
            .collect()
    }

    pub fn bar(&self, start: i64, end: i64, fill: char) -> String {
        let from = self.place(start);
        let to = self.place(end).max(from + 1);

        let inside = fill.to_string().repeat(to - from - 1);
        let bar = format!("{}[{inside})", " ".repeat(from));
        format!("{bar:<WIDTH$}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_window_still_shows_both_its_ends() {
        let axis = Axis::over([0, 4700].into_iter());

        assert_eq!(axis.bar(100, 500, '=').trim_end(), " [===)");
        assert_eq!(axis.bar(200, 201, '=').trim_end(), "  [)");
        assert_eq!(axis.points([0, 300], '*').trim_end(), "*  *");
    }
}
