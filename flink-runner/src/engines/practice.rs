//! Jobs that make a JVM load and compile what a real run needs.

use std::path::Path;

use common::source::SourceFile;
use lab::fixture::Fixtures;
use lab::job::Job;
use lab::program::Program;
use lab::project::Lab;

use crate::error::{Cannot, Result};

/// The built-in lab's jobs, with their data in `folder`. Like every job of our own, they have no
/// name.
pub(crate) fn practice_jobs(folder: &Path) -> Result<Vec<Job>> {
    lab::builtin::write(folder, None)?;

    let mut jobs = Vec::new();
    for step in Lab::load(folder)?.steps {
        let text = std::fs::read_to_string(&step.script).cannot("read the built-in lab")?;
        let portable: String = text.lines().map(for_every_version).collect();

        let script = SourceFile::new(&step.script, portable);
        let mut job = Program::compile(&step, script, &mut Fixtures::default())?.job;
        job.name.clear();
        jobs.push(job);
    }
    Ok(jobs)
}

/// Flink 1 needs `TABLE(…)` around a window function.
fn for_every_version(line: &str) -> String {
    match line.split_once("FROM ") {
        Some((before, call)) if call.contains("DESCRIPTOR") => {
            format!("{before}FROM TABLE({call})\n")
        }
        _ => format!("{line}\n"),
    }
}
