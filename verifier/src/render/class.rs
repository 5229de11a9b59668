//! The marks of many submissions.

use common::finding::Severity;
use common::tableau::display_width;
use itertools::Itertools;
use lab::sheet::{Cell, csv_text};

use super::text::printable;
use crate::verdict::{Results, StepResult, Verdict};

/// The verdict, and the code of the first mistake. Where room is short, a code alone means `fail`.
fn mark(step: &StepResult, is_short: bool) -> String {
    let verdict = step.verdict.name();
    let cause = step
        .findings
        .iter()
        .find(|finding| finding.severity > Severity::Note);

    match cause {
        Some(cause) if is_short && step.verdict == Verdict::Fail => cause.code.to_string(),
        Some(cause) if !step.verdict.is_good() => format!("{verdict}: {}", cause.code),
        _ => verdict.to_owned(),
    }
}

fn rows(class: &[Results], is_short: bool) -> Vec<Vec<String>> {
    let steps = class.iter().flat_map(|results| &results.steps);
    let names = steps.map(|step| step.name.clone()).unique().collect_vec();
    let has_seeds = class.iter().any(|results| results.seed.is_some());

    let mut header = ["submission", "passed", "steps"]
        .map(str::to_owned)
        .to_vec();
    if has_seeds {
        header.push("seed".into());
    }
    header.extend_from_slice(&names);

    let mut rows = vec![header];
    for results in class {
        let mut row = vec![
            results.submission.clone().unwrap_or_default(),
            results.passed().to_string(),
            names.len().to_string(),
        ];
        if has_seeds {
            row.push(results.seed.map_or("-".into(), |seed| seed.to_string()));
        }
        for name in &names {
            let step = results.steps.iter().find(|step| step.name == *name);
            row.push(step.map_or("fail".into(), |step| mark(step, is_short)));
        }
        rows.push(row);
    }
    rows
}

pub fn table(class: &[Results]) -> String {
    let mut rows = rows(class, true);
    let mut widths = vec![0; rows[0].len()];
    for row in &mut rows {
        for (cell, width) in row.iter_mut().zip(&mut widths) {
            *cell = printable(cell);
            *width = display_width(cell).max(*width);
        }
    }

    let padded =
        |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - display_width(cell));
    let mut text = String::new();
    for row in &rows {
        text += row.iter().zip(&widths).map(padded).join("  ").trim_end();
        text.push('\n');
    }
    text
}

/// With a byte-order mark, without which Excel garbles names outside ASCII.
pub(crate) fn csv(class: &[Results]) -> String {
    let rows = rows(class, false).into_iter();
    let text = csv_text(rows.map(|row| row.into_iter().map(Cell::guarded)));

    if text.is_ascii() {
        text
    } else {
        format!("\u{feff}{text}")
    }
}

#[cfg(test)]
mod tests {
    use common::finding::{Code, Finding};

    use super::*;

    fn class(name: &str) -> [Results; 1] {
        let mut failed = StepResult::new("hop");
        failed.fail(Finding::error(Code::WrongSlide, ""));
        [Results {
            submission: Some(name.into()),
            ..Results::of_steps(vec![StepResult::new("tumble"), failed])
        }]
    }

    #[test]
    fn a_name_never_becomes_a_formula_or_garbled() {
        assert_eq!(
            csv(&class("=李")),
            "\u{feff}submission,passed,steps,tumble,hop\n\"'=李\",1,2,pass,fail: wrong-slide\n"
        );
    }

    #[test]
    fn the_table_lines_up_wide_characters() {
        let lines = [
            "submission  passed  steps  tumble  hop\n",
            "李          1       2      pass    wrong-slide\n",
        ];

        assert_eq!(table(&class("李")), lines.concat());
    }
}
