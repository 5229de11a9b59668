//! `flink-lab verify`.

use std::path::{Path, PathBuf};

use clap::Args;
use common::finding::Finding;
use lab::builtin;
use lab::fixture::Fixtures;
use lab::project::Lab;
use verifier::Case;

use crate::failure::Outcome;
use crate::marking::Marking;
use crate::options::{LabOptions, Opened, OutputOptions};

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub lab: LabOptions,
    /// The folder of the .out files and report.json [default: the lab's]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputOptions,
}

impl Verify {
    pub fn run(&self) -> Outcome {
        self.output.reports().around(|| {
            let Opened { lab, cases, .. } = self.open(&mut Fixtures::default())?;
            self.conclude(&lab, cases, Vec::new())
        })
    }

    /// Opens the lab, and makes sure that no report takes the place of one of its files.
    pub fn open(&self, fixtures: &mut Fixtures) -> Outcome<Opened> {
        let opened = self.lab.open(fixtures)?;
        let (lab, outputs) = (&opened.lab, self.outputs(&opened.lab));

        self.output.reports().protect(&verifier::with_stored_files(
            &opened.inputs,
            lab,
            outputs,
        ))?;
        if !lab.report.is_empty() {
            opened.inputs.protect(&outputs.join(verifier::REPORT))?;
        }
        Ok(opened)
    }

    pub fn outputs<'a>(&'a self, lab: &'a Lab) -> &'a Path {
        self.out.as_deref().unwrap_or(&lab.folder)
    }

    /// Judges the saved outputs, and publishes the results along with `notes`.
    pub fn conclude(&self, lab: &Lab, mut cases: Vec<Case>, notes: Vec<Finding>) -> Outcome {
        let (outputs, evaluation) = (self.outputs(lab), self.output.evaluation(cases.len()));
        if let Some(name) = &lab.exercise {
            let solved = if name == builtin::NAME {
                name.into()
            } else {
                lab.folder.join(name)
            };
            let marking = Marking::open(&solved, lab.seed, &self.lab.data, &evaluation)?;
            self.output.reports().protect(&marking.inputs)?;

            let mut results = verifier::grade(&marking.reference, &lab.folder, outputs, &|step| {
                self.lab.only.is_chosen(step)
            });
            results.findings.extend(notes);
            return self
                .output
                .publish(&lab.folder, &[results], marking.reference.cases());
        }
        let judged = verifier::judge_saved(&mut cases, outputs, Some(&lab.folder), &evaluation);
        let mut results = verifier::verify(lab, &cases, judged, outputs);
        results.findings.extend(notes);
        self.output.publish(&lab.folder, &[results], &cases)
    }
}
