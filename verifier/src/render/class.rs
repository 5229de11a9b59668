//! The marks of many submissions.

use common::finding::Severity;
use common::tableau::display_width;
use itertools::Itertools;
use lab::sheet::write_cell;

use super::printable;
use crate::verdict::{Results, StepResult};

/// A mark, or the code of the first mistake.
fn cell(step: &StepResult) -> String {
    let cause = step
        .findings
        .iter()
        .find(|finding| finding.severity > Severity::Note)
        .filter(|_| !step.verdict.is_good());
    cause.map_or(step.verdict.name().to_owned(), |cause| {
        format!("{}: {}", step.verdict.name(), cause.code)
    })
}

fn rows(class: &[Results]) -> Vec<Vec<String>> {
    let names = class
        .iter()
        .flat_map(|results| &results.steps)
        .map(|step| &step.name)
        .unique()
        .collect_vec();
    let has_seeds = class.iter().any(|results| results.seed.is_some());
    let header = ["submission", "passed", "steps"]
        .into_iter()
        .chain(has_seeds.then_some("seed"))
        .chain(names.iter().map(|name| name.as_str()));
    let row = |results: &Results| {
        let marks = names.iter().map(|name| {
            results
                .steps
                .iter()
                .find(|step| step.name == **name)
                .map_or("fail".into(), cell)
        });
        let seed = has_seeds.then(|| results.seed.map_or("-".into(), |seed| seed.to_string()));
        [
            results.submission.clone().unwrap_or_default(),
            results.passed().to_string(),
            names.len().to_string(),
        ]
        .into_iter()
        .chain(seed)
        .chain(marks)
        .collect()
    };
    std::iter::once(header.map(str::to_owned).collect())
        .chain(class.iter().map(row))
        .collect()
}

pub fn table(class: &[Results]) -> String {
    let rows = rows(class)
        .into_iter()
        .map(|row| {
            row.iter()
                .map(|cell| printable(cell.trim_start_matches("fail: ")))
                .collect_vec()
        })
        .collect_vec();
    let widths = (0..rows[0].len())
        .map(|column| {
            rows.iter()
                .map(|row| display_width(&row[column]))
                .max()
                .unwrap_or(0)
        })
        .collect_vec();
    let padded =
        |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - display_width(cell));
    rows.iter()
        .map(|row| {
            row.iter()
                .zip(&widths)
                .map(padded)
                .join("  ")
                .trim_end()
                .to_owned()
                + "\n"
        })
        .collect()
}

/// With a byte-order mark, without which Excel garbles names outside ASCII.
pub fn csv(class: &[Results]) -> String {
    let lines = rows(class)
        .into_iter()
        .map(|row| row.iter().map(|cell| write_cell(cell)).join(",") + "\n")
        .join("");
    if lines.is_ascii() {
        lines
    } else {
        format!("\u{feff}{lines}")
    }
}
