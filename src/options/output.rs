//! Where results go, and in which form.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use common::finding::Finding;
use oracle::Evaluation;
use verifier::render::{class, github, html, terminal};
use verifier::{Case, Results};

use super::reports::{Kind, Report, Reports};
use crate::console;
use crate::exit::Exit;
use crate::failure::Outcome;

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
    pub html: Option<PathBuf>,
}

impl OutputOptions {
    pub fn wants_json(&self) -> bool {
        self.format == Format::Json
    }

    pub fn reports(&self) -> Reports<'_> {
        let junit = self.junit.as_deref().map(|path| Report {
            kind: Kind::Junit,
            path,
        });
        let page = self.html.as_deref().map(|path| Report {
            kind: Kind::Page,
            path,
        });
        Reports(junit.into_iter().chain(page).collect())
    }

    pub fn evaluation(&self, steps: usize) -> Evaluation {
        if self.html.is_some() {
            html::evaluation(steps)
        } else {
            Evaluation::default()
        }
    }

    /// `all` has one entry, or one for each submission of a class.
    pub fn publish(&self, folder: &Path, all: &[Results], cases: &[Case]) -> Outcome {
        match all {
            _ if self.wants_json() => all.iter().for_each(console::print_json),
            [results] => console::print(&terminal::results(results)),
            _ => console::print(&class::table(all)),
        }
        let folder = Path::new(".")
            .join(folder)
            .canonicalize()
            .unwrap_or_default();
        let title = folder.file_name().unwrap_or_default().to_string_lossy();
        let write = || {
            self.reports().write(&title, all, cases)?;
            all.iter().try_for_each(tell_github)
        };
        // The one JSON document has been printed, so this error is not one of its own.
        Ok(write().map_or_else(
            |finding| crate::failure::Failure::from(finding).report(false),
            |()| Exit::of_results(all),
        ))
    }
}

fn tell_github(results: &Results) -> Result<(), Finding> {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return Ok(());
    }
    let workspace = PathBuf::from(std::env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into()));
    console::note(
        github::annotations(results, &workspace.canonicalize().unwrap_or(workspace)).trim_end(),
    );
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").map(PathBuf::from) else {
        return Ok(());
    };
    let file = std::fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(&path);
    file.and_then(|mut file| file.write_all(github::summary(results).as_bytes()))
        .map_err(|error| Finding::unwritable(&path, &error))
}
