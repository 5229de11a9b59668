//! Results as a compiler shows them.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use common::finding::{Finding, Severity, counted};
use itertools::Itertools;

use super::text::printable;
use crate::verdict::{Results, StepResult, Verdict};

pub fn finding(finding: &Finding) -> String {
    render(finding, &Renderer::styled())
}

pub(super) fn plain(finding: &Finding) -> String {
    render(finding, &Renderer::plain())
}

fn render(finding: &Finding, renderer: &Renderer) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(
        level
            .primary_title(printable(&finding.message))
            .id(finding.code.name()),
    );

    if let Some(location) = &finding.location {
        let path = printable(&location.file);
        let line = location.line as usize;
        group = match &location.excerpt {
            Some(excerpt) => group.element(
                Snippet::source(&excerpt.lines)
                    .line_start(line)
                    .path(path)
                    .annotation(AnnotationKind::Primary.span(excerpt.underline.clone())),
            ),
            None => group.element(Origin::path(path).line(line)),
        };
    }

    if !finding.details.is_empty() {
        let details = finding
            .details
            .iter()
            .map(|line| printable(line))
            .join("\n");
        group = group.element(Level::NOTE.no_name().message(details));
    }
    if let Some(help) = &finding.help {
        group = group.element(Level::HELP.message(help.lines().map(printable).join("\n")));
    }
    renderer.render(&[group])
}

pub(super) fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass | Verdict::Pinned => AnsiColor::Green,
        Verdict::Unverified => AnsiColor::Yellow,
        Verdict::Fail => AnsiColor::Red,
    }
    .on_default()
    .bold()
}

/// Each finding once, however many steps share it.
pub fn findings(results: &Results) -> String {
    results
        .all_findings()
        .map(finding)
        .unique()
        .map(|text| text + "\n\n")
        .collect()
}

pub fn results(results: &Results) -> String {
    let widths = results.entries().map(|step| step.name.chars().count());
    let width = widths.max().unwrap_or(0).min(60);

    let mut text = findings(results);
    for step in &results.steps {
        text += &verdict_line(step, width, step.rows.map(|rows| counted(rows, "row")));
    }
    for check in &results.checks {
        text += &verdict_line(check, width, Some("check".into()));
    }

    text += &format!("\n{}\n", summary(results));
    if let Some(report) = &results.report {
        let mut entries = report.iter().map(|(key, value)| format!("{key} = {value}"));
        text += &format!("report.json: {}\n", printable(&entries.join(", ")));
    }
    text
}

/// `width` is the room for the name, and `remark` comes before the codes of the findings.
fn verdict_line(step: &StepResult, width: usize, remark: Option<String>) -> String {
    let problems = step
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Note);
    let codes = problems.map(|finding| finding.code.to_string()).unique();
    let remarks = remark.into_iter().chain(codes).join(", ");

    let style = style(step.verdict);
    let verdict = step.verdict.name();
    let name = printable(&step.name);
    let line = format!("{style}{verdict:>10}{style:#}  {name:<width$}  {remarks}");
    format!("{}\n", line.trim_end())
}

pub fn summary(results: &Results) -> String {
    let mut text = format!(
        "{} of {} passed",
        results.passed(),
        counted(results.steps.len(), "step")
    );
    if !results.checks.is_empty() {
        let passed = results
            .checks
            .iter()
            .filter(|check| check.verdict.is_good())
            .count();
        text += &format!(
            ", and {passed} of {}",
            counted(results.checks.len(), "check")
        );
    }
    text
}
