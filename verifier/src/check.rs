//! Mistakes that show before anything runs.

use common::finding::{Code, Finding, Severity};

use crate::case::Case;
use crate::judge::no_query;
use crate::verdict::{StepResult, Verdict};

/// `case` has been predicted.
pub fn check(case: &Case) -> StepResult {
    let mut findings: Vec<Finding> = match &case.program {
        Err(finding) => vec![finding.clone()],
        Ok(program) if program.outputs.is_empty() => vec![no_query(program)],
        Ok(program) => program.warnings.clone(),
    };
    for prediction in &case.predictions {
        findings.extend(prediction.query.iter().flat_map(oracle::Query::lints));
        match &prediction.answer {
            Ok(answer) => findings.extend(
                answer
                    .findings
                    .iter()
                    .filter(|finding| finding.severity > Severity::Note)
                    .cloned(),
            ),
            Err(finding) => findings.push(finding.clone()),
        }
    }
    let mut result = StepResult::new(&case.step.name);
    let is_meant_to_fail = case.step.expected_error.is_some() && case.program.is_ok();
    for finding in findings.into_iter().filter(|_| !is_meant_to_fail) {
        let verdict = match finding.severity {
            Severity::Error => Verdict::Fail,
            _ if oracle::cannot_judge(&finding) || finding.code == Code::NoQuery => {
                Verdict::Unverified
            }
            _ => Verdict::Pass,
        };
        if !result
            .findings
            .iter()
            .any(|known| (known.code, &known.location) == (finding.code, &finding.location))
        {
            result.add(verdict, finding);
        }
    }
    result.redacted(&case.secrets())
}
