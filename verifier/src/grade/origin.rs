//! Whether a learner's output was made from other data or other SQL, as far as the files tell.

use std::collections::BTreeMap;
use std::path::Path;

use common::finding::{Code, Finding};
use lab::fixture::Fixtures;
use lab::program::Program;
use lab::project::Step;
use lab::provenance::{Fingerprint, Fingerprints};

use crate::case::Case;
use crate::saved::Saved;

pub(super) fn mismatch(solution: &Case, attempt: Option<&Case>, saved: &Saved) -> Option<Finding> {
    let mut fingerprints = Fingerprints::default();
    let lab = fingerprints.of(solution.program.as_ref().ok()?).ok()?;
    let now = attempt.and_then(|attempt| as_written(attempt, &mut fingerprints));
    let made = saved.provenance.as_ref();

    let data = made
        .map(|made| &made.data)
        .or(now.as_ref().map(|now| &now.data));
    if data.is_some_and(|data| *data != lab.data) {
        let message = "this output was made from other data than the lab's";
        let help = "put the lab's data back and run the step again, or name the data with --data";
        return Some(Finding::error(Code::OtherData, message).help(help));
    }

    if made?.sql == now?.sql {
        return None;
    }
    let message = "the SQL has changed since this output was made";
    Some(Finding::error(Code::Stale, message).help("run the step again"))
}

/// Of the learner's script with its own data in place of the lab's.
fn as_written(attempt: &Case, fingerprints: &mut Fingerprints) -> Option<Fingerprint> {
    let step = Step {
        stand_ins: BTreeMap::new(),
        ..attempt.step.clone()
    };
    let program = Program::load(&step, &mut Fixtures::default()).ok()?;

    // A path outside the submission is the learner's machine's, and not ours to read.
    let folder = Path::new(".")
        .join(step.script.parent()?)
        .canonicalize()
        .ok()?;
    let is_inside = |path: &Path| {
        path.canonicalize()
            .is_ok_and(|path| path.starts_with(&folder))
    };
    if program.data_paths().next().is_none() || !program.data_paths().all(is_inside) {
        return None;
    }
    fingerprints.of(&program).ok()
}
