//! Runs scripts on data sets, and says whether Flink and the oracle agree.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::scratch::Scratch;
use common::finding::{Finding, Severity};
use common::fixture::Fixtures;
use common::program::Program;
use flink_runner::{Event, Flink};
use itertools::Itertools;
use oracle::{Conditions, Evaluation};
use verifier::{Case, Saved, StepResult, Verdict};

use crate::data::Dataset;
use crate::subject::Subject;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// The rows are right.
    Same,
    /// The oracle said that the job would fail, and it did.
    BothFail,
    /// The oracle cannot judge.
    Unverified,
    /// Flink's planner refuses the query, so it never ran.
    Refused,
    /// They differ, and the query has the trigger of a bug in Flink.
    KnownBug,
    Differs,
}

pub struct Trial {
    pub agreement: Agreement,
    pub result: StepResult,
    pub transcript: String,
}

pub struct Bench<'a> {
    pub flink: &'a Flink,
    pub timeout: Duration,
    /// Where a cluster can read files. None if Flink reads them as we do.
    pub shared_folder: Option<PathBuf>,
}

impl Bench<'_> {
    pub fn run<E: From<Finding> + From<flink_runner::Error>>(
        &self,
        pairs: &[(&Subject, &Dataset)],
    ) -> Result<Vec<Trial>, E> {
        let folder = Scratch::private_folder()?;
        let mut fixtures =
            self.shared_folder.as_deref().map_or_else(Fixtures::default, Fixtures::shared_in);
        let mut cases = Vec::new();
        for (index, (subject, data)) in pairs.iter().enumerate() {
            let step = subject.feed(data, &folder.path().join(index.to_string()))?;
            let program = Program::compile(&step, Arc::clone(&subject.script), &mut fixtures)?;
            cases.push(Case::new(step, Ok(program)));
        }
        let conditions = Conditions::lab(Some(&self.flink.info().version));
        verifier::predict(
            cases.iter_mut().map(|case| (case, conditions.clone())),
            &Evaluation::default(),
        );
        let jobs =
            cases.iter().flat_map(|case| &case.program).map(|program| &program.job).collect_vec();
        let transcripts = Mutex::new(vec![String::new(); jobs.len()]);
        self.flink.run(&jobs, self.timeout, &|event| {
            if let Event::Finished(index, path) = event {
                transcripts.lock().expect("no holder panics")[index] =
                    std::fs::read_to_string(path).unwrap_or_default();
            }
        })?;
        Ok(cases
            .iter()
            .zip(transcripts.into_inner().expect("no holder panics"))
            .map(|(case, text)| judge(case, text))
            .collect())
    }
}

fn judge(case: &Case, text: String) -> Trial {
    let saved = Saved { path: format!("{}.out", case.step.name).into(), text, provenance: None };
    let result = verifier::judge(case, Ok(&saved), None, None).result;
    let has = |code: &str| result.findings.iter().any(|finding| finding.code == code);
    let problems =
        || case.predictions.iter().filter_map(|prediction| prediction.answer.as_ref().err());
    let expects_error = problems().any(|problem| problem.severity == Severity::Error);
    // Flink compiles a query's generated code only once its job has started.
    let has_started = (saved.text.contains("| op |") && !saved.text.contains("CompileException"))
        || saved.text.contains("timed out");
    let agreement = match result.verdict {
        Verdict::Pass | Verdict::Pinned => Agreement::Same,
        _ if has("engine-bug") => Agreement::KnownBug,
        _ if has("rejected") && expects_error => Agreement::BothFail,
        _ if has("rejected") && !has_started => Agreement::Refused,
        _ if expects_error => Agreement::Differs,
        Verdict::Unverified => Agreement::Unverified,
        Verdict::Fail if has("rejected") && problems().next().is_some() => Agreement::Unverified,
        Verdict::Fail => Agreement::Differs,
    };
    Trial { agreement, result, transcript: saved.text }
}
