//! Where pins are kept.

use std::path::{Path, PathBuf};

use common::finding::{Code, Finding};
use itertools::Itertools;
use lab::project::Lab;

use crate::case::{Case, is_result_of};

const EXTENSION: &str = ".expected.csv";

pub(crate) fn pin_path(folder: &Path, output: &str) -> PathBuf {
    folder.join(format!("{output}{EXTENSION}"))
}

fn pinned_results(folder: &Path) -> impl Iterator<Item = String> {
    let entries = std::fs::read_dir(Path::new(".").join(folder));
    let files = entries.into_iter().flatten().flatten();

    let result = |file: std::fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        Some(name.strip_suffix(EXTENSION)?.to_owned())
    };
    files.filter_map(result).sorted()
}

pub(crate) fn pin_paths(folder: &Path) -> impl Iterator<Item = PathBuf> {
    pinned_results(folder).map(|result| pin_path(folder, &result))
}

/// A pin whose result is gone, as when an `INSERT` was deleted.
pub(crate) struct Orphan {
    /// None if its step is gone too.
    pub step: Option<String>,
    pub finding: Finding,
}

pub(crate) fn orphans(lab: &Lab, cases: &[Case]) -> Vec<Orphan> {
    let mut orphans = Vec::new();
    for result in pinned_results(&lab.folder) {
        let mut outputs = cases.iter().flat_map(Case::outputs);
        if outputs.any(|output| output.name == result) {
            continue;
        }

        let names = lab.steps.iter().map(|step| &step.name);
        let step = names
            .filter(|step| is_result_of(&result, step))
            .max_by_key(|step| step.len());

        // The results of a step that was not chosen, or could not be read, are not known.
        let is_known = |step: &String| {
            cases
                .iter()
                .any(|case| case.step.name == *step && case.program.is_ok())
        };
        if step.is_none_or(is_known) {
            let message = format!("rows are pinned for `{result}`, and there is no such result");
            let finding = Finding::error(Code::PinDiffers, message)
                .at_line(&pin_path(&lab.folder, &result), 1)
                .help("if it was meant to go, delete this file");
            orphans.push(Orphan {
                step: step.cloned(),
                finding,
            });
        }
    }
    orphans
}
