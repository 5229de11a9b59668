//! JUnit XML. What was not verified is an error there, since CI systems count a skip as a success.

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal;
use super::text::printable;
use crate::verdict::{Results, StepResult, Verdict};

pub fn document(lab: &str, all: &[Results]) -> String {
    let mut report = Report::new("flink-lab");
    for results in all {
        let name = printable(results.submission.as_deref().unwrap_or(lab));
        let mut suite = TestSuite::new(name.as_str());
        let own = results.has_own_error().then(|| StepResult {
            verdict: Verdict::Fail,
            findings: results.findings.clone(),
            ..StepResult::new("lab")
        });
        suite.add_test_cases(
            results
                .entries()
                .chain(&own)
                .map(|step| test_case(step, &name)),
        );
        report.add_test_suite(suite);
    }
    report
        .to_string()
        .expect("a report in memory can be written")
}

fn test_case(step: &StepResult, suite: &str) -> TestCase {
    let text = step.findings.iter().map(terminal::plain).join("\n\n");
    let mut status = match step.verdict {
        Verdict::Pass | Verdict::Pinned => TestCaseStatus::success(),
        Verdict::Unverified => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    if let Some(first) = step.findings.first() {
        status
            .set_type(first.code.name())
            .set_message(printable(&first.message))
            .set_description(text.as_str());
    }

    let mut case = TestCase::new(printable(&step.name), status);
    case.set_classname(suite);
    if step.verdict.is_good() && !text.is_empty() {
        case.set_system_out(text);
    }
    case
}
