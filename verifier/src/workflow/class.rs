//! `grade`: one submission, or those of a whole class.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use common::files::{self, Destination};
use common::finding::{Code, Finding};
use itertools::Itertools;
use lab::builtin;
use lab::manifest::{MANIFEST, Manifest};
use rayon::prelude::*;

use super::choice::{DataChoice, StepChoice};
use super::conclusion::Conclusion;
use super::marking::{Marking, is_builtin};
use super::report_files::{ReportFiles, ReportKind};
use crate::verdict::Results;

pub struct ClassRequest {
    pub submissions: Vec<PathBuf>,
    /// The solved lab: a folder, or the name of the built-in one.
    pub lab: PathBuf,
    pub steps: StepChoice,
    pub data: DataChoice,
    pub reports: ReportFiles,
}

impl ClassRequest {
    /// To be asked before any report file is touched, since one may lie inside a submission.
    pub fn check_paths(&self) -> Result<(), Finding> {
        let usage = |message: String| Finding::bad_input(Code::Usage, message);

        if let [only] = &self.submissions[..]
            && !only.is_dir()
        {
            return Err(usage(format!("{} is not a folder", only.display())));
        }
        if self.submissions.len() > 1 && self.reports.has(ReportKind::Page) {
            return Err(usage("--html shows one submission".into()).help("for a class, use --csv"));
        }

        let folders = self
            .submissions
            .iter()
            .flat_map(|folder| folder.canonicalize())
            .collect_vec();
        for report in &self.reports.0 {
            if let Destination::File(target) = Destination::of(&report.path)
                && folders.iter().any(|folder| target.starts_with(folder))
            {
                let path = report.path.display();
                return Err(usage(format!(
                    "{path} is inside a submission, and grading never writes there"
                )));
            }
        }
        Ok(())
    }

    /// The orders are made again from the seed, so a learner's own copy of them counts for nothing.
    fn seed_of(&self, submission: &Path) -> Option<u64> {
        if !is_builtin(&self.lab) {
            return None;
        }

        let manifest = files::read_source(&submission.join(MANIFEST)).ok()?;
        Manifest::parse(&manifest).ok()?.seed
    }
}

/// Marks each submission, and writes the class table.
pub fn grade(request: &ClassRequest) -> Result<Conclusion, Finding> {
    let ClassRequest {
        submissions,
        lab,
        steps,
        data,
        reports,
    } = request;
    let Some(first) = submissions.first() else {
        return Err(Finding::bad_input(Code::Usage, "there is no submission"));
    };

    // The lab is solved once for each seed.
    let evaluation = reports.evaluation(builtin::step_names().count());
    let seeds = submissions
        .iter()
        .map(|folder| request.seed_of(folder))
        .collect_vec();
    let distinct: BTreeSet<Option<u64>> = seeds.iter().copied().collect();
    let open = |seed| Ok((seed, Marking::open(lab, seed, data, &evaluation)?));
    let markings: Result<BTreeMap<_, _>, Finding> = distinct.into_par_iter().map(open).collect();
    let mut markings = markings?;
    reports.protect(&markings[&seeds[0]].inputs)?;

    let mark = |(folder, seed): (&PathBuf, &Option<u64>)| Results {
        seed: *seed,
        ..crate::grade::grade(&markings[seed].reference, folder, folder, &|step| {
            steps.has(step)
        })
    };
    let results: Vec<Results> = submissions.par_iter().zip(&seeds).map(mark).collect();
    if results[0].steps.is_empty() {
        return Err(Finding::bad_input(Code::Usage, "--only matches no step"));
    }
    reports.write(ReportKind::ClassTable, "", &results, &[])?;

    let shown = markings
        .remove(&seeds[0])
        .map(|marking| marking.reference.cases);
    Ok(Conclusion {
        results,
        folder: first.clone(),
        cases: shown.unwrap_or_default(),
    })
}
