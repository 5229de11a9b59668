//! What `--format json` prints, read as another program would read it.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Results {
    pub steps: Vec<Step>,
    #[serde(default)]
    checks: Vec<Step>,
    #[serde(default)]
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
pub struct Step {
    pub name: String,
    pub verdict: String,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
pub struct Finding {
    pub code: String,
    location: Option<Location>,
}

#[derive(Deserialize)]
struct Location {
    file: String,
    line: u64,
    column: u64,
}

impl Results {
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        let steps = self.steps.iter().chain(&self.checks);
        steps.flat_map(|step| &step.findings).chain(&self.findings)
    }
}

impl Step {
    pub fn codes(&self) -> Vec<&str> {
        self.findings.iter().map(|found| &*found.code).collect()
    }
}

impl Finding {
    /// `FILE:LINE:COLUMN`.
    pub fn place(&self) -> Option<String> {
        let Location { file, line, column } = self.location.as_ref()?;
        let file = file.trim_start_matches("./");
        Some(format!("{file}:{line}:{column}"))
    }
}
