//! `flink-lab grade`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use common::files::Destination;
use itertools::Itertools;
use lab::builtin;
use lab::manifest::{MANIFEST, Manifest};
use rayon::prelude::*;
use verifier::Results;

use crate::failure::{Outcome, usage};
use crate::marking::Marking;
use crate::options::reports::{Kind, Report, Reports};
use crate::options::{DataOptions, OnlyOption, OutputOptions};

#[derive(Args)]
pub struct Grade {
    /// Folders of saved work: NAME.sql, NAME.out and report.json
    #[arg(value_name = "SUBMISSION", required = true)]
    submissions: Vec<PathBuf>,
    /// The solved lab: a folder, or `windows` for the built-in one
    #[arg(long, default_value = builtin::NAME)]
    lab: PathBuf,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    only: OnlyOption,
    #[command(flatten)]
    pub output: OutputOptions,
    /// Also write the class table as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

/// The orders are made again from the seed, so a learner's own copy of them counts for nothing.
fn seed_of(submission: &Path) -> Option<u64> {
    Manifest::parse(&common::files::read_source(&submission.join(MANIFEST)).ok()?)
        .ok()?
        .seed
}

impl Grade {
    pub fn run(&self) -> Outcome {
        self.check_paths()?;
        self.reports().around(|| self.grade())
    }

    fn class_table(&self) -> Reports<'_> {
        Reports(
            self.csv
                .iter()
                .map(|path| Report {
                    kind: Kind::ClassTable,
                    path,
                })
                .collect(),
        )
    }

    fn reports(&self) -> Reports<'_> {
        Reports(
            self.output
                .reports()
                .0
                .into_iter()
                .chain(self.class_table().0)
                .collect(),
        )
    }

    fn grade(&self) -> Outcome {
        let evaluation = self.output.evaluation(builtin::step_names().count());
        let is_builtin = self.lab.as_os_str() == builtin::NAME;
        let seeds: Vec<Option<u64>> = self
            .submissions
            .iter()
            .map(|folder| seed_of(folder).filter(|_| is_builtin))
            .collect();
        let open = |seed: &Option<u64>| {
            Marking::open(&self.lab, *seed, &self.data, &evaluation).map(|marking| (*seed, marking))
        };
        let markings: BTreeMap<_, _> = seeds
            .iter()
            .unique()
            .collect_vec()
            .into_par_iter()
            .map(open)
            .collect::<Result<_, _>>()?;
        self.reports().protect(&markings[&seeds[0]].inputs)?;

        let mark = |(folder, seed): (&PathBuf, &Option<u64>)| Results {
            seed: *seed,
            ..verifier::grade(&markings[seed].reference, folder, folder, &|step| {
                self.only.is_chosen(step)
            })
        };
        let class: Vec<Results> = self.submissions.par_iter().zip(&seeds).map(mark).collect();
        if class[0].steps.is_empty() {
            return Err(usage("--only matches no step").into());
        }
        self.class_table().write("", &class, &[])?;
        self.output.publish(
            &self.submissions[0],
            &class,
            markings[&seeds[0]].reference.cases(),
        )
    }

    fn check_paths(&self) -> Outcome<()> {
        match &self.submissions[..] {
            [only] if !only.is_dir() => {
                return Err(usage(format!("{} is not a folder", only.display())).into());
            }
            [_, _, ..] if self.output.html.is_some() => {
                return Err(usage("--html shows one submission")
                    .help("for a class, use --csv")
                    .into());
            }
            _ => {}
        }
        let folders = self
            .submissions
            .iter()
            .flat_map(|folder| folder.canonicalize())
            .collect_vec();
        for Report { path, .. } in self.reports().0 {
            if let Destination::File(target) = Destination::of(path)
                && folders.iter().any(|folder| target.starts_with(folder))
            {
                return Err(usage(format!(
                    "{} is inside a submission, and grading never writes there",
                    path.display()
                ))
                .into());
            }
        }
        Ok(())
    }
}
