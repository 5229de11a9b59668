//! What a command has found, ready to be shown and written.

use std::path::{Path, PathBuf};

use common::finding::Finding;

use super::report_files::{ReportFiles, ReportKind};
use crate::case::Case;
use crate::verdict::Results;

pub struct Conclusion {
    /// One entry, or one for each submission of a class.
    pub results: Vec<Results>,
    /// Its name is the title of the reports.
    pub(super) folder: PathBuf,
    /// What the page draws.
    pub(super) cases: Vec<Case>,
}

impl Conclusion {
    pub fn write_reports(&self, reports: &ReportFiles) -> Result<(), Finding> {
        let folder = Path::new(".")
            .join(&self.folder)
            .canonicalize()
            .unwrap_or_default();
        let title = folder.file_name().unwrap_or_default().to_string_lossy();

        for kind in [ReportKind::Junit, ReportKind::Page] {
            reports.write(kind, &title, &self.results, &self.cases)?;
        }
        Ok(())
    }
}
