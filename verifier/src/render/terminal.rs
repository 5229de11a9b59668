//! Results as a compiler shows them.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use common::finding::{Finding, Severity, counted};
use itertools::Itertools;

use super::printable;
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
        let (path, line) = (printable(&location.file), location.line as usize);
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
        group = group.element(
            Level::NOTE.no_name().message(
                finding
                    .details
                    .iter()
                    .map(|line| printable(line))
                    .join("\n"),
            ),
        );
    }
    renderer.render(&[group.elements(
        finding
            .help
            .iter()
            .map(|help| Level::HELP.message(help.lines().map(printable).join("\n"))),
    )])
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
    let mut text = findings(results);
    let width = results
        .entries()
        .map(|step| step.name.chars().count())
        .max()
        .unwrap_or(0)
        .min(60);
    let mut line = |step: &StepResult, kind: Option<String>| {
        let codes = step
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Note)
            .map(|finding| finding.code.to_string())
            .unique();
        let (style, remarks) = (
            style(step.verdict),
            kind.into_iter().chain(codes).join(", "),
        );
        let _ = writeln!(
            text,
            "{}",
            format!(
                "{style}{:>10}{style:#}  {:<width$}  {remarks}",
                step.verdict.name(),
                printable(&step.name)
            )
            .trim_end()
        );
    };
    results
        .steps
        .iter()
        .for_each(|step| line(step, step.rows.map(|rows| counted(rows, "row"))));
    results
        .checks
        .iter()
        .for_each(|check| line(check, Some("check".into())));
    let _ = writeln!(text, "\n{}", summary(results));
    if let Some(report) = &results.report {
        let _ = writeln!(
            text,
            "report.json: {}",
            printable(
                &report
                    .iter()
                    .map(|(key, value)| format!("{key} = {value}"))
                    .join(", ")
            )
        );
    }
    text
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
