//! Runs scripts on data sets, and says whether Flink and the oracle agree.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use common::finding::{Code, Finding, Severity};
use common::scratch::Scratch;
use flink_runner::{Event, Flink};
use itertools::Itertools;
use lab::fixture::Fixtures;
use lab::program::Program;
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
    pub saved: Saved,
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
        let mut fixtures = self
            .shared_folder
            .as_deref()
            .map_or_else(Fixtures::default, Fixtures::shared_in);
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

        let jobs = cases.iter().filter_map(Case::job).collect_vec();
        let blank = |case: &Case| Saved {
            path: format!("{}.out", case.step.name).into(),
            ..Saved::default()
        };
        let outputs = RefCell::new(cases.iter().map(blank).collect_vec());
        self.flink
            .run(&jobs.iter().collect_vec(), self.timeout, &|event| {
                if let Event::Finished(index, transcript) = event {
                    let saved = &mut outputs.borrow_mut()[index];
                    saved.text = std::fs::read_to_string(transcript.path).unwrap_or_default();
                    saved.facts = transcript.facts.to_vec();
                }
            })?;
        Ok(cases
            .iter()
            .zip(outputs.into_inner())
            .map(|(case, saved)| judge(case, saved))
            .collect())
    }
}

fn judge(case: &Case, saved: Saved) -> Trial {
    let result = verifier::judge(case, Ok(&saved), None, None).result;
    let has = |code: Code| result.findings.iter().any(|finding| finding.code == code);
    let problems = || {
        case.predictions
            .iter()
            .filter_map(|prediction| prediction.answer.as_ref().err())
    };
    let expects_error = problems().any(|problem| problem.severity == Severity::Error);
    // Flink compiles a query's generated code only once its job has started.
    let has_started = saved.text.contains("| op |") && !saved.text.contains("CompileException");
    let agreement = match result.verdict {
        Verdict::Pass | Verdict::Pinned => Agreement::Same,
        _ if has(Code::NoResources) => Agreement::Unverified,
        _ if has(Code::EngineBug) => Agreement::KnownBug,
        _ if has(Code::Rejected) && expects_error => Agreement::BothFail,
        _ if has(Code::Rejected) && !has_started => Agreement::Refused,
        _ if expects_error => Agreement::Differs,
        Verdict::Unverified => Agreement::Unverified,
        Verdict::Fail
            if (has(Code::Rejected) || has(Code::TimedOut)) && problems().next().is_some() =>
        {
            Agreement::Unverified
        }
        Verdict::Fail => Agreement::Differs,
    };
    Trial {
        agreement,
        result,
        saved,
    }
}
