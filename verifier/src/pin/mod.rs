//! Pinned rows: what a person has agreed that a result should be.

mod bless;
mod check;
mod read;
mod subject;
mod write;

use std::path::{Path, PathBuf};

pub use bless::Blessing;
pub(crate) use check::{Agreement, check};
use common::finding::{Code, Finding};
use itertools::Itertools;
use lab::project::Lab;

use crate::case::{Case, is_result_of};

const EXTENSION: &str = ".expected.csv";

fn pin_path(folder: &Path, output: &str) -> PathBuf {
    folder.join(format!("{output}{EXTENSION}"))
}

fn pinned_results(folder: &Path) -> impl Iterator<Item = String> {
    let files = std::fs::read_dir(Path::new(".").join(folder))
        .into_iter()
        .flatten()
        .flatten();
    files
        .filter_map(|file| {
            Some(
                file.file_name()
                    .to_str()?
                    .strip_suffix(EXTENSION)?
                    .to_owned(),
            )
        })
        .sorted()
}

pub(crate) fn pin_paths(folder: &Path) -> impl Iterator<Item = PathBuf> {
    pinned_results(folder).map(|result| pin_path(folder, &result))
}

/// Pins whose result is gone, as when an `INSERT` was deleted, each with its step if that is left.
pub(crate) fn orphans<'a>(lab: &Lab, cases: &'a [Case]) -> Vec<(Option<&'a str>, Finding)> {
    let orphan = |result: String| {
        let owner = match lab
            .steps
            .iter()
            .filter(|step| is_result_of(&result, &step.name))
            .max_by_key(|step| step.name.len())
        {
            Some(step) => Some(
                cases
                    .iter()
                    .find(|case| case.step.name == step.name && case.program.is_ok())?,
            ),
            None => None,
        };
        let finding = Finding::error(
            Code::PinDiffers,
            format!("rows are pinned for `{result}`, and there is no such result"),
        );
        let finding = finding
            .at_line(&pin_path(&lab.folder, &result), 1)
            .help("if it was meant to go, delete this file");
        let is_made = cases
            .iter()
            .flat_map(Case::outputs)
            .any(|output| output.name == result);
        (!is_made).then_some((owner.map(|case| case.step.name.as_str()), finding))
    };
    pinned_results(&lab.folder).filter_map(orphan).collect()
}
