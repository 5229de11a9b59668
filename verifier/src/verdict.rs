//! What a command found. The doc comments here are the descriptions in the published schema.

use common::finding::{Code, Finding, Severity};
use common::secrets::Secrets;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The output is complete, and is one that Flink may rightly give.
    Pass,
    /// The oracle cannot judge this SQL, and the output equals the pinned rows.
    Pinned,
    /// The oracle cannot judge this SQL or this output.
    Unverified,
    /// Wrong, missing, truncated, or rejected by Flink.
    Fail,
}

impl Verdict {
    pub fn is_good(self) -> bool {
        self <= Self::Pinned
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Pinned => "pinned",
            Self::Unverified => "unverified",
            Self::Fail => "fail",
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StepResult {
    pub name: String,
    pub verdict: Verdict,
    /// The rows of its results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<usize>,
    pub findings: Vec<Finding>,
}

impl StepResult {
    pub(crate) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            verdict: Verdict::Pass,
            rows: None,
            findings: Vec::new(),
        }
    }

    /// Adds a finding, and lowers the verdict to `verdict`.
    pub(crate) fn add(&mut self, verdict: Verdict, finding: Finding) {
        self.verdict = self.verdict.max(verdict);
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }

    pub(crate) fn fail(&mut self, finding: Finding) {
        self.add(Verdict::Fail, finding);
    }

    pub(crate) fn redacted(self, secrets: &Secrets) -> Self {
        let findings = self
            .findings
            .into_iter()
            .map(|finding| finding.redacted(secrets));
        Self {
            findings: findings.collect(),
            ..self
        }
    }

    pub(crate) fn warn(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add(Verdict::Pass, finding);
        }
    }
}

/// What `flink-lab --format json` prints.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Results {
    /// The folder that `grade` marked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<String>,
    /// The seed of a submission's own orders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    pub steps: Vec<StepResult>,
    /// The entries of `[checks]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<StepResult>,
    /// The content of report.json, if it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Map<String, Value>>,
    /// What belongs to no one step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

impl Results {
    /// Those of a command that stopped before it had verdicts to give.
    pub fn of_failure(finding: Finding) -> Self {
        Self {
            findings: vec![finding],
            ..Self::default()
        }
    }

    pub(crate) fn of_steps(steps: Vec<StepResult>) -> Self {
        Self {
            steps,
            ..Self::default()
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &StepResult> {
        self.steps.iter().chain(&self.checks)
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.entries()
            .flat_map(|step| &step.findings)
            .chain(&self.findings)
    }

    pub(crate) fn has_own_error(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity == Severity::Error)
    }

    pub fn verdict(&self) -> Verdict {
        if self.has_own_error() {
            return Verdict::Fail;
        }

        let worst = self.entries().map(|step| step.verdict).max();
        worst.unwrap_or(Verdict::Unverified)
    }

    pub fn passed(&self) -> usize {
        self.steps
            .iter()
            .filter(|step| step.verdict.is_good())
            .count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_only_gets_worse_and_a_finding_is_kept_once() {
        let finding = Finding::warning(Code::Stale, "old");
        let mut step = StepResult::new("q");

        step.add(Verdict::Unverified, finding.clone());
        step.warn([finding]);

        assert_eq!(
            (step.verdict, step.findings.len()),
            (Verdict::Unverified, 1)
        );
    }

    #[test]
    fn no_steps_is_no_pass_and_an_error_of_the_lab_fails_it() {
        let mut results = Results::default();
        assert_eq!(results.verdict(), Verdict::Unverified);

        results.steps.push(StepResult::new("q"));
        assert_eq!(results.verdict(), Verdict::Pass);

        results
            .findings
            .push(Finding::error(Code::Manifest, "wrong"));
        assert_eq!(results.verdict(), Verdict::Fail);
    }
}
