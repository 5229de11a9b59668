//! Annotations and a job summary for GitHub Actions.

use std::path::Path;

use common::finding::{Finding, Severity};
use itertools::Itertools;

use super::{printable, terminal};
use crate::verdict::Results;

fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Workflow commands, with paths relative to `workspace`.
pub fn annotations(results: &Results, workspace: &Path) -> String {
    let annotation = |finding: &Finding| {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let place = finding.location.iter().map(|location| {
            let file = Path::new(&location.file)
                .canonicalize()
                .unwrap_or_else(|_| location.file.clone().into());
            let file = escape(
                &file
                    .strip_prefix(workspace)
                    .unwrap_or(&file)
                    .to_string_lossy(),
            )
            .replace(':', "%3A")
            .replace(',', "%2C");
            format!(
                "file={file},line={},col={},",
                location.line, location.column
            )
        });
        let body = std::iter::once(&finding.message)
            .chain(&finding.details)
            .chain(&finding.help)
            .flat_map(|text| text.lines())
            .map(printable)
            .join("\n");
        format!(
            "::{level} {}title={}::{}\n",
            place.format(""),
            finding.code,
            escape(&body)
        )
    };
    results
        .all_findings()
        .filter(|finding| finding.severity > Severity::Note)
        .map(annotation)
        .unique()
        .collect()
}

fn markdown(text: &str) -> String {
    printable(text)
        .chars()
        .map(|c| {
            if c.is_ascii_punctuation() {
                format!("&#{};", u32::from(c))
            } else {
                c.to_string()
            }
        })
        .collect()
}

pub fn summary(results: &Results) -> String {
    let rows = results.entries().map(|step| {
        let findings = step
            .findings
            .iter()
            .map(|finding| format!("`{}` {}", finding.code, markdown(&finding.message)))
            .join("<br>");
        format!(
            "| {} | {} | {findings} |\n",
            markdown(&step.name),
            step.verdict.name()
        )
    });
    let own = results
        .findings
        .iter()
        .map(|finding| format!("\n{}\n", markdown(&finding.message)));
    format!(
        "### flink-lab: {}\n\n| Step | Verdict | Findings |\n|---|---|---|\n{}\n",
        terminal::summary(results),
        rows.chain(own).join("")
    )
}
