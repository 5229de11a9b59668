//! Where results go, and in which form.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use common::finding::Finding;
use verifier::Results;
use verifier::render::{class, github, terminal};
use verifier::workflow::{Conclusion, ReportFile, ReportFiles, ReportKind};

use crate::console;
use crate::exit::Exit;
use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// What to print
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a page with the verdicts and a timeline of each step's windows
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl OutputOptions {
    pub fn wants_json(&self) -> bool {
        self.format == Format::Json
    }

    pub fn reports(&self) -> ReportFiles {
        let junit = self.junit.clone().map(|path| ReportFile {
            kind: ReportKind::Junit,
            path,
        });
        let page = self.html.clone().map(|path| ReportFile {
            kind: ReportKind::Page,
            path,
        });
        ReportFiles(junit.into_iter().chain(page).collect())
    }

    /// Runs `command`, prints its results, and writes them or its failure to `reports`.
    pub fn publish<E: Into<Failure>>(
        &self,
        reports: &ReportFiles,
        command: impl FnOnce() -> Result<Conclusion, E>,
    ) -> Outcome {
        let conclusion = reports.around(|| command().map_err(E::into))?;
        let all = &conclusion.results[..];
        self.print(all);

        let written = conclusion.write_reports(reports);
        match written.and_then(|()| all.iter().try_for_each(tell_github)) {
            Ok(()) => Ok(Exit::of_results(all)),
            // The one JSON document has been printed, so this error is not one of its own.
            Err(finding) => Ok(Failure::from(finding).report(false)),
        }
    }

    fn print(&self, all: &[Results]) {
        if self.wants_json() {
            for results in all {
                console::print_json(results);
            }
        } else if let [results] = all {
            console::print(&terminal::results(results));
        } else {
            console::print(&class::table(all));
        }
    }
}

fn tell_github(results: &Results) -> Result<(), Finding> {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return Ok(());
    }

    let workspace = std::env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into());
    console::note(github::annotations(results, workspace.as_ref()).trim_end());

    match std::env::var_os("GITHUB_STEP_SUMMARY") {
        Some(path) => github::append_summary(results, path.as_ref()),
        None => Ok(()),
    }
}

/// For a command line that does not parse.
pub fn reports_named_in(arguments: &[String]) -> ReportFiles {
    let mut words = Vec::new();
    for argument in arguments {
        match argument.split_once('=') {
            Some((option, value)) if option.starts_with("--") => words.extend([option, value]),
            _ => words.push(argument),
        }
    }

    let mut reports = Vec::new();
    for pair in words.windows(2) {
        let kind = match pair[0] {
            "--junit" => ReportKind::Junit,
            "--html" => ReportKind::Page,
            "--csv" => ReportKind::ClassTable,
            _ => continue,
        };
        reports.push(ReportFile {
            kind,
            path: pair[1].into(),
        });
    }
    ReportFiles(reports)
}
