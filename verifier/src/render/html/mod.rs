//! One page that needs nothing else: verdicts, SQL, differences, and a timeline for each result.

use std::fmt::Write;
use std::sync::Arc;

use common::finding::{Finding, counted};
use common::source::Span;
use itertools::Itertools;
use lab::program::Output;
use oracle::time::MILLISECOND;
use oracle::{Answer, Evaluation, Journey, Query, Watch};
use serde_json::{Value as Json, json};

use super::{printable, terminal};
use crate::case::Case;
use crate::verdict::{Results, StepResult};

const SHOWN_ROWS: usize = 30;
/// A row can be in thousands of windows, and no picture can show more than a few.
const WINDOWS_PER_ROW: usize = 12;

/// What the cases must be predicted with. The page draws the first lines of each file, fewer the
/// more steps share it, so that its size does not follow the data.
pub fn evaluation(steps: usize) -> Evaluation {
    let lines = (6000 / steps.max(1) as u64).clamp(20, 400);
    Evaluation {
        watch: Watch {
            lines: 1..lines + 1,
            lineage: false,
        },
        ..Evaluation::default()
    }
}

/// Text for an element's content, with overlong lines cut.
fn escape(text: &str) -> String {
    let cut = |line: &str| printable(&line[..line.floor_char_boundary(400)]);
    text.lines()
        .take(400)
        .map(cut)
        .join("\n")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn timeline(name: &str, query: &Query, answer: &Answer) -> Option<Json> {
    let window = query.outline().windows.into_iter().next()?.window;
    let file = &answer.trace.journeys.first()?.line.file;
    let row = |journey: &Journey| {
        let placement = |window: &oracle::Placement| {
            json!([
                window.start / MILLISECOND,
                window.end / MILLISECOND,
                window.missed.as_ref().map(|missed| missed.0.line)
            ])
        };
        let windows = journey
            .windows
            .iter()
            .take(WINDOWS_PER_ROW)
            .map(placement)
            .collect_vec();
        let key = journey
            .key
            .as_ref()
            .map(|key| printable(&key[..key.floor_char_boundary(60)]));
        Some(json!([
            journey.line.line,
            journey.time? / MILLISECOND,
            journey.watermark.map(|time| time / MILLISECOND),
            key,
            windows
        ]))
    };
    let rows = answer
        .trace
        .journeys
        .iter()
        .filter(|journey| journey.line.file == *file)
        .filter_map(row)
        .collect_vec();
    let is_plain = query.outline().filters.is_empty();
    let file = file.file_name().unwrap_or_default().to_string_lossy();
    (!rows.is_empty()).then(|| json!({ "name": name, "kind": window.kind.name(), "window": window.to_string(), "file": file, "isPlain": is_plain, "rows": rows }))
}

fn expected_rows(query: &Query, answer: &Answer) -> String {
    let cells = |tag: &str, cells: Vec<String>| {
        format!(
            "<tr>{}</tr>",
            cells
                .iter()
                .map(|cell| format!(
                    "<{tag}>{}</{tag}>",
                    escape(&cell[..cell.floor_char_boundary(80)])
                ))
                .join("")
        )
    };
    let header = cells(
        "th",
        query
            .fields()
            .iter()
            .map(|field| field.name.clone())
            .collect(),
    );
    let row = |row: Vec<oracle::Value>| {
        cells(
            "td",
            row.iter()
                .zip(query.fields())
                .map(|(value, field)| value.print(&field.data_type))
                .collect(),
        )
    };
    let rows = answer.outcomes[0]
        .any_resolution()
        .take(SHOWN_ROWS)
        .map(row)
        .collect_vec();
    format!(
        "<details><summary>The oracle’s first {}</summary><div class=\"scroll\" tabindex=\"0\"><table>{header}{}</table></div></details>",
        counted(rows.len(), "row"),
        rows.join("")
    )
}

/// An `INSERT`'s own span is only its first words.
fn statement(output: &Output) -> Span {
    let spans = output
        .query
        .tokens()
        .iter()
        .map(|token| &token.span)
        .filter(|span| Arc::ptr_eq(&span.file, &output.span.file));
    spans.fold(output.span.clone(), |all, span| all.to(span))
}

fn badge(step: &StepResult) -> String {
    format!(
        "<span class=\"badge {0}\">{0}</span> {1}",
        step.verdict.name(),
        escape(&step.name)
    )
}

fn findings(findings: &[Finding]) -> String {
    let block = |finding: &Finding| {
        let text = escape(&terminal::plain(finding));
        let (message, rest) = text.split_once('\n').unwrap_or((&text, ""));
        format!(
            "<div class=\"finding {:?}\"><p>{message}</p><pre tabindex=\"0\">{rest}</pre></div>",
            finding.severity
        )
    };
    findings.iter().map(block).join("")
}

pub fn page(title: &str, results: &Results, cases: &[Case]) -> String {
    let (mut sections, mut timelines) = (String::new(), Vec::new());
    for (number, step) in results.entries().enumerate() {
        let _ = write!(
            sections,
            "<section id=\"step-{number}\"><h2>{}</h2>{}",
            badge(step),
            findings(&step.findings)
        );
        let case = cases
            .iter()
            .find(|case| number < results.steps.len() && case.step.name == step.name);
        // Under `grade` the cases are the lab's, whose SQL would give the answer away.
        for (output, prediction) in case
            .into_iter()
            .flat_map(|case| case.outputs().iter().zip(&case.predictions))
        {
            if results.submission.is_none() {
                let _ = write!(
                    sections,
                    "<pre class=\"sql\" tabindex=\"0\">{}</pre>",
                    escape(&statement(output).masked())
                );
            }
            let Ok((query, answer)) = prediction.known() else {
                continue;
            };
            if case.is_some_and(|case| !case.secrets().is_empty()) {
                sections += "<p class=\"hint\">This step sends a secret to Flink, so its rows are left out.</p>";
                continue;
            }
            if let Some(timeline) = timeline(&output.name, query, answer) {
                let _ = write!(
                    sections,
                    "<figure data-timelines=\"{}\"></figure>",
                    timelines.len()
                );
                timelines.push(timeline);
            }
            sections += &expected_rows(query, answer);
        }
        sections += "</section>";
    }
    let on_same_rows =
        |timeline: &&Json| timeline["isPlain"] == true && timeline["file"] == timelines[0]["file"];
    let kinds = timelines
        .iter()
        .enumerate()
        .filter(|(_, timeline)| on_same_rows(timeline))
        .unique_by(|(_, timeline)| timeline["kind"].as_str())
        .map(|(index, _)| index)
        .collect_vec();
    let overview = match kinds.len() {
        0 | 1 => String::new(),
        _ => format!(
            "<section><h2>The same rows under each kind of window</h2><figure data-timelines=\"{}\"></figure></section>",
            kinds.iter().join(" ")
        ),
    };
    let report = results
        .report
        .iter()
        .map(|report| {
            format!(
                "<section><h2>report.json</h2><pre tabindex=\"0\">{}</pre></section>",
                escape(&format!("{:#}", json!(report)))
            )
        })
        .join("");
    format!(
        include_str!("page.html"),
        title = escape(title),
        style = include_str!("page.css"),
        summary = terminal::summary(results),
        links = results
            .entries()
            .enumerate()
            .map(|(number, step)| format!("<a href=\"#step-{number}\">{}</a>", badge(step)))
            .join(""),
        content = [findings(&results.findings), overview, sections, report].concat(),
        data = Json::Array(timelines).to_string().replace('<', "\\u003c"),
        script = include_str!("timeline.js"),
    )
}
