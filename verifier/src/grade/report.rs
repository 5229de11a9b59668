//! Marks a learner's `report.json` by the learner's own outputs, so that one mistake costs one
//! step.

use std::path::Path;

use common::files;
use common::finding::{Code, Finding};
use common::secrets::Placeholders;
use common::tableau::Op;
use lab::project::NamedSql;
use serde_json::{Map, Value as Json};

use super::reference::{Reference, solution};
use super::transcript::last_table;
use crate::report::{REPORT, evaluate, reads, relation};
use crate::saved::{Saved, output_path};
use crate::seen::Seen;
use crate::verdict::StepResult;

pub(super) fn mark(reference: &Reference, folder: &Path, outputs: &Path) -> StepResult {
    let mut result = StepResult::new("report");
    let path = folder.join(REPORT);
    let (text, given) = match read(&path) {
        Ok(read) => read,
        Err(finding) => {
            let finding = Finding {
                code: Code::MissingReport,
                is_bad_input: false,
                ..finding
            };
            result.fail(finding.help(format!("write {REPORT} as step eight of the handout says")));
            return result;
        }
    };

    for entry in &reference.lab.report {
        let key = &entry.name;
        let line = text
            .lines()
            .position(|line| line.contains(&format!("\"{key}\"")))
            .unwrap_or(0) as u64
            + 1;

        let is_same =
            |a: &Json, b: &Json| a == b || a.as_f64().is_some_and(|a| Some(a) == b.as_f64());
        let message = match (
            given.get(key),
            right_values(reference, entry, outputs).as_slice(),
        ) {
            (None, _) => format!("`{key}` is missing"),
            (Some(_), []) => format!("`{key}` comes from an output that is missing"),
            (Some(given), right) if right.iter().any(|right| is_same(given, right)) => continue,
            (Some(given), [right, ..]) => {
                format!("`{key}` is {given}, and your outputs give {right}")
            }
        };
        result.fail(
            Finding::error(Code::WrongReport, message)
                .at_line(&path, line)
                .help(format!("it is derived as {}", entry.sql)),
        );
    }
    result
}

fn read(path: &Path) -> Result<(String, Map<String, Json>), Finding> {
    let text = files::read_text(path, 1 << 20)?;
    let given = serde_json::from_str(&text).map_err(|error| {
        Finding::error(
            Code::WrongReport,
            format!("this is not a JSON object: {error}"),
        )
        .at_line(path, error.line().max(1) as u64)
    })?;
    Ok((text, given))
}

/// What the outputs give: folded, or as `awk` sees their `+I` lines.
fn right_values(reference: &Reference, entry: &NamedSql, folder: &Path) -> Vec<Json> {
    let cases: Vec<_> = reference
        .cases
        .iter()
        .filter(|case| reads(entry, &case.step.name))
        .collect();
    let Ok(saved) = cases
        .iter()
        .map(|case| Saved::read(output_path(folder, &case.step.name)))
        .collect::<Result<Vec<_>, _>>()
    else {
        return Vec::new();
    };

    let value = |tables: Vec<Seen>| {
        let tables: Vec<_> = cases
            .iter()
            .zip(tables)
            .filter_map(|(case, seen)| Some(relation(case.outputs().last()?.name.clone(), seen)))
            .collect();
        evaluate(&entry.sql, entry, &tables)
            .ok()
            .map(|value| value.to_json())
    };

    let placeholders = Placeholders::default();
    let own = |only_inserts: bool| {
        let read = |saved| {
            let mut last = last_table(saved, &placeholders).ok()?;
            if only_inserts {
                last.table.rows.retain(|row| row.op == Op::Insert);
                last.facts = None;
            }

            let mut seen = last.read_all().ok()?;
            for field in &mut seen.fields {
                field.name.make_ascii_lowercase();
            }
            Some(seen)
        };
        value(saved.iter().map(read).collect::<Option<_>>()?)
    };

    if let Some(folded) = own(false) {
        let mut values = vec![folded];
        if saved
            .iter()
            .any(|saved| takes_rows_back(saved, &placeholders))
        {
            values.extend(own(true));
        }
        return values;
    }

    // The step has already lost its own mark, and gives nothing to add up.
    let lab = cases
        .iter()
        .map(|case| solution(case))
        .map(|(query, answer)| Seen::of_rows(query.fields(), answer.outcomes[0].any_resolution()));
    value(lab.collect())
        .into_iter()
        .chain([0.into(), Json::Null])
        .collect()
}

fn takes_rows_back(saved: &Saved, placeholders: &Placeholders) -> bool {
    let last = last_table(saved, placeholders);
    last.is_ok_and(|last| last.table.rows.iter().any(|row| !row.op.adds()))
}
