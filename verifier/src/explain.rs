//! "Where did this line go?" and "why is this number what it is?", from the evaluator's trace.

use std::fmt::Write;

use common::finding::counted;
use itertools::Itertools;
use oracle::time::describe;
use oracle::{Answer, Journey, Query, SourceLine};

use crate::render::printable;

const WIDTH: usize = 48;
const SHOWN: usize = 20;

/// The text of some lines, found in one pass through each file.
fn quote(lines: &[SourceLine]) -> Vec<String> {
    use std::io::BufRead;
    let mut quoted = Vec::new();
    for (file, lines) in &lines.iter().sorted().dedup().chunk_by(|place| &place.file) {
        let Ok(mut input) = lab::sheet::open_text(file) else {
            continue;
        };
        let mut next = 1;
        for place in lines {
            (next..place.line).for_each(|_| drop(input.skip_until(b'\n')));
            let mut text = String::new();
            let _ = input.read_line(&mut text);
            next = place.line + 1;
            quoted.push(format!(
                "{place}  {}",
                printable(text[..text.floor_char_boundary(200)].trim_end())
            ));
        }
    }
    quoted
}

/// Draws times between the earliest and the latest of `times`.
struct Axis(i64, i64);

impl Axis {
    fn over(times: impl Iterator<Item = i64>) -> Self {
        let (first, last) = times.minmax().into_option().unwrap_or_default();
        Self(first, last)
    }

    fn place(&self, time: i64) -> usize {
        (i128::from(time - self.0) * (WIDTH as i128 - 1) / i128::from((self.1 - self.0).max(1)))
            as usize
    }

    fn points(&self, times: impl Iterator<Item = i64>, mark: char) -> String {
        let places = times.map(|time| self.place(time)).collect_vec();
        (0..WIDTH)
            .map(|place| if places.contains(&place) { mark } else { ' ' })
            .collect()
    }

    fn bar(&self, start: i64, end: i64, fill: char) -> String {
        let (from, to) = (
            self.place(start),
            self.place(end).max(self.place(start) + 1),
        );
        format!(
            "{:<WIDTH$}",
            format!(
                "{}[{})",
                " ".repeat(from),
                fill.to_string().repeat(to - from - 1)
            )
        )
    }
}

/// `answer` was evaluated with the line watched. None if no row stands on it.
pub fn explain_line(query: &Query, answer: &Answer) -> Option<String> {
    let story = |journey: &Journey| tell(query, journey);
    (!answer.trace.journeys.is_empty()).then(|| answer.trace.journeys.iter().map(story).join("\n"))
}

fn tell(query: &Query, journey: &Journey) -> String {
    let mut text = quote(std::slice::from_ref(&journey.line)).join("") + "\n\n";
    let bounds = journey
        .windows
        .iter()
        .take(SHOWN)
        .flat_map(|window| [window.start, window.end]);
    let axis = Axis::over(bounds.chain(journey.time).chain(journey.watermark));
    let mut row = |label: &str, picture: String, words: String| {
        let _ = writeln!(text, "  {label:<10}{picture}  {words}");
    };
    row(
        "its time",
        axis.points(journey.time.into_iter(), '●'),
        journey.time.map_or("none".into(), describe),
    );
    row(
        "watermark",
        axis.points(journey.watermark.into_iter(), '▲'),
        journey.watermark.map_or("none yet".into(), describe) + ", when it arrived",
    );
    for window in journey.windows.iter().take(SHOWN) {
        let (label, fill) = if window.missed.is_some() {
            ("missed", '·')
        } else {
            ("entered", '=')
        };
        row(
            label,
            axis.bar(window.start, window.end, fill),
            format!("{} to {}", describe(window.start), describe(window.end)),
        );
    }
    let missed = journey
        .windows
        .iter()
        .filter_map(|window| window.missed.as_ref())
        .collect_vec();
    let outline = query.outline();
    let _ = match (&journey.windows[..], outline.windows.first()) {
        (_, None) => writeln!(text, "\nThis query has no window."),
        ([], Some(window)) if outline.filters.is_empty() => {
            writeln!(text, "\nIt lies in no window of {}.", window.window)
        }
        ([], _) => writeln!(
            text,
            "\nIt reached no window. The query keeps only rows where {}.",
            printable(
                &outline
                    .filters
                    .iter()
                    .map(|filter| &filter.meaning)
                    .join(" AND ")
            )
        ),
        (all, Some(window)) => writeln!(
            text,
            "\nIt entered {} and missed {} ({}).",
            counted(all.len() - missed.len(), "window"),
            missed.len(),
            window.window
        ),
    };
    for (cause, watermark) in missed.into_iter().dedup().take(SHOWN) {
        let _ = writeln!(
            text,
            "It was late because this row had moved the watermark to {}, which fired the window:\n  {}",
            describe(*watermark),
            quote(std::slice::from_ref(cause)).join("")
        );
    }
    text
}

/// The source lines behind `rows` of the first outcome. `answer` was evaluated with lineage.
pub fn explain_rows(query: &Query, answer: &Answer, rows: &[usize]) -> String {
    let mut text = String::new();
    for row in rows {
        let values = answer.outcomes[0].rows.row(*row);
        let cells =
            query.fields().iter().zip(&values).map(|(field, value)| {
                format!("{} = {}", field.name, value.print(&field.data_type))
            });
        let sources = &answer.trace.sources[*row];
        let _ = writeln!(
            text,
            "Row {}: {}\n",
            row + 1,
            printable(&cells.format(", ").to_string())
        );
        let times = || {
            answer
                .trace
                .journeys
                .iter()
                .filter(|journey| sources.first.contains(&journey.line))
                .filter_map(|journey| journey.time)
        };
        if let [Some(start), Some(end)] = query
            .window_columns()
            .iter()
            .map(|column| values[*column].as_int())
            .sorted()
            .collect_vec()[..]
        {
            let axis = Axis::over(times().chain([start, end]));
            let _ = writeln!(
                text,
                "  window  {}  {} to {}\n  rows    {}\n",
                axis.bar(start, end, '='),
                describe(start),
                describe(end),
                axis.points(times(), '●').trim_end()
            );
        }
        let _ = writeln!(
            text,
            "It is made of {}:",
            counted(sources.count as usize, "source row")
        );
        quote(&sources.first)
            .iter()
            .for_each(|line| text += &format!("  {line}\n"));
        if let more @ 1.. = sources.count - sources.first.len() as u64 {
            let _ = writeln!(text, "  … and {more} more");
        }
        text.push('\n');
    }
    text
}
