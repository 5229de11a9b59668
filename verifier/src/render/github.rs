//! Annotations and a job summary for GitHub Actions.

use std::io::Write;
use std::path::Path;

use common::finding::{Finding, Location, Severity};
use itertools::Itertools;

use super::terminal;
use super::text::printable;
use crate::verdict::Results;

fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Workflow commands, with paths relative to `workspace`.
pub fn annotations(results: &Results, workspace: &Path) -> String {
    let workspace = workspace.canonicalize().unwrap_or(workspace.to_owned());

    results
        .all_findings()
        .filter(|finding| finding.severity > Severity::Note)
        .map(|finding| annotation(finding, &workspace))
        .unique()
        .collect()
}

fn annotation(finding: &Finding, workspace: &Path) -> String {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let location = finding.location.as_deref();
    let place = location.map_or(String::new(), |location| place(location, workspace));

    let texts = std::iter::once(&finding.message)
        .chain(&finding.details)
        .chain(&finding.help);
    let body = texts
        .flat_map(|text| text.lines())
        .map(printable)
        .join("\n");
    format!(
        "::{level} {place}title={}::{}\n",
        finding.code,
        escape(&body)
    )
}

fn place(location: &Location, workspace: &Path) -> String {
    let path = Path::new(&location.file);
    let path = path.canonicalize().unwrap_or(path.to_owned());
    let relative = path.strip_prefix(workspace).unwrap_or(&path);

    let file = escape(&relative.to_string_lossy())
        .replace(':', "%3A")
        .replace(',', "%2C");
    format!(
        "file={file},line={},col={},",
        location.line, location.column
    )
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

/// Adds to the job's summary, which other steps of the job write too.
pub fn append_summary(results: &Results, path: &Path) -> Result<(), Finding> {
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path);
    file.and_then(|mut file| file.write_all(summary(results).as_bytes()))
        .map_err(|error| Finding::unwritable(path, &error))
}

fn summary(results: &Results) -> String {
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

#[cfg(test)]
mod tests {
    use common::finding::Code;

    use super::*;

    #[test]
    fn a_users_text_cannot_start_a_workflow_command() {
        let finding =
            Finding::error(Code::Rejected, "100%\n::stop").at_line("a,b:c.sql".as_ref(), 3);

        assert_eq!(
            annotation(&finding, "/".as_ref()),
            "::error file=a%2Cb%3Ac.sql,line=3,col=1,title=rejected::100%25%0A::stop\n"
        );
    }
}
