//! `flink-lab hunt`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use common::finding::{Finding, counted};
use common::source::SourceFile;
use fastrand::Rng;
use flink_runner::{Flink, Progress, Workload};
use hunter::{Agreement, Bench, Dataset, Subject, Trial};
use itertools::Itertools;
use lab::fixture::Fixtures;
use lab::program::Program;
use lab::project::{Lab, Step};
use lab::provenance::Fingerprints;
use lab::provenance::Provenance;
use verifier::render::terminal;

use crate::console::{self, Spinner};
use crate::exit::Exit;
use crate::failure::{Failure, Outcome, usage};
use crate::options::{EngineOptions, parse_duration};

#[derive(Args)]
pub struct Hunt {
    /// A step's script. It needs no data
    #[arg(value_name = "FILE.sql", required_unless_present = "random_queries")]
    script: Option<PathBuf>,
    /// Test the oracle itself: try a generated query on each data set, and go on after a disagreement
    #[arg(long, conflicts_with = "script")]
    random_queries: bool,
    /// The same seed gives the same data sets
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Stop looking after this long
    #[arg(long, value_name = "T", default_value = "30s", value_parser = parse_duration)]
    budget: Duration,
    /// Stop looking after this many data sets
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    data_sets: u64,
    /// A new folder for the lab that shows a disagreement [default: hunt-NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Cancel one data set after this long
    #[arg(long, value_name = "T", default_value = "1m", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Hunt {
    pub fn run(&self) -> Outcome {
        let spec = self.engine.spec()?;
        if let Some(out) = self.out.as_ref().filter(|out| {
            !self.random_queries
                && out.exists()
                && !out
                    .read_dir()
                    .is_ok_and(|mut entries| entries.next().is_none())
        }) {
            return Err(usage(format!("{} is not an empty folder", out.display())).into());
        }
        let step = self.script.as_deref().map(Lab::step_at).transpose()?;
        let given = step
            .map(|step| {
                common::files::read_source(&step.script)
                    .and_then(|script| Subject::new(step, script))
                    .map(Arc::new)
            })
            .transpose()?;
        let spinner = Spinner::start("starting Flink");
        let parallelism = given.as_ref().map_or(1, |subject| subject.parallelism);
        let workload = Workload {
            parallelism,
            ..Workload::default()
        };
        let flink = Flink::start(&spec, workload, spinner.clone())?;
        let version = &flink.info().version;
        spinner.announce(&format!(
            "Hunting on Flink {version} with seed {}.",
            self.seed
        ));
        let bench = Bench {
            flink: &flink,
            timeout: self.timeout,
            shared_folder: spec.cluster.as_ref().map(|_| PathBuf::new()),
        };
        let (deadline, mut tally) = (Instant::now() + self.budget, BTreeMap::new());
        let batch_size = flink.info().concurrency * if given.is_some() { 1 } else { 6 };
        for numbers in &(0..self.data_sets).chunks(batch_size) {
            let mut pairs = Vec::new();
            for number in numbers {
                let mut random = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ number);
                match given
                    .clone()
                    .map_or_else(|| self.random_subject(&mut random, number, version), Ok)
                {
                    Ok(subject) => pairs.push((Dataset::generate(&subject, &mut random), subject)),
                    Err(finding) => {
                        console::print(&format!(
                            "{}-{number}: Unverified: {}\n",
                            self.seed, finding.message
                        ));
                        *tally.entry(Agreement::Unverified).or_default() += 1;
                    }
                }
            }
            let trials = bench.run::<Failure>(
                &pairs
                    .iter()
                    .map(|(data, subject)| (&**subject, data))
                    .collect_vec(),
            )?;
            for ((data, subject), trial) in pairs.into_iter().zip(trials) {
                *tally.entry(trial.agreement).or_default() += 1;
                if given.is_some() && trial.agreement >= Agreement::Refused {
                    spinner.announce(&format!(
                        "After {}, Flink and the oracle disagree.",
                        counted(tally.values().sum(), "data set")
                    ));
                    return self
                        .keep(&bench, &subject, data, trial, &spinner)
                        .map(|()| Exit::Failed);
                } else if trial.agreement == Agreement::Differs {
                    self.keep(&bench, &subject, data, trial, &spinner)?;
                } else if let Some(first) = trial
                    .result
                    .findings
                    .first()
                    .filter(|_| given.is_none() && trial.agreement > Agreement::Same)
                {
                    console::print(&format!(
                        "{}: {:?}: {}\n",
                        subject.name(),
                        trial.agreement,
                        verifier::render::printable(&first.message)
                    ));
                }
            }
            spinner.update(&summary(&tally));
            if Instant::now() > deadline {
                break;
            }
        }
        spinner.clear();
        console::print(&format!("Flink {version}, {}\n", summary(&tally)));
        Ok(
            match (
                tally.contains_key(&Agreement::Differs),
                tally.contains_key(&Agreement::Same),
            ) {
                (true, _) => Exit::Failed,
                (false, true) => Exit::Success,
                (false, false) => Exit::Unverified,
            },
        )
    }

    fn random_subject(
        &self,
        random: &mut Rng,
        number: u64,
        version: &str,
    ) -> Result<Arc<Subject>, Finding> {
        let name = format!("query-{}-{number}", self.seed);
        let script = SourceFile::new(
            format!("{name}.sql"),
            hunter::random_script(random, version),
        );
        Subject::new(
            Step {
                name,
                ..Step::default()
            },
            script,
        )
        .map(Arc::new)
    }

    /// Shrinks a disagreement, shows it, and saves it as a lab.
    fn keep(
        &self,
        bench: &Bench,
        subject: &Subject,
        data: Dataset,
        trial: Trial,
        spinner: &Spinner,
    ) -> Outcome<()> {
        let (data, trial) = hunter::shrink::<Failure>(bench, subject, data, trial, |rows| {
            spinner.update(&format!("shrinking: {} left", counted(rows, "row")))
        })?;
        let numbered = (1..).map(|number| {
            PathBuf::from(format!(
                "hunt-{}{}",
                subject.name(),
                if number > 1 {
                    format!("-{number}")
                } else {
                    String::new()
                }
            ))
        });
        let within = self.out.as_deref().unwrap_or(Path::new(""));
        let free = numbered
            .map(|name| within.join(name))
            .find(|folder| !folder.exists())
            .unwrap_or_default();
        let folder = self
            .out
            .clone()
            .filter(|_| !self.random_queries)
            .unwrap_or(free);
        subject.write_lab(&data, &folder)?;
        let program = Program::load(
            &Lab::step_at(&folder.join(subject.name()))?,
            &mut Fixtures::default(),
        )?;
        let provenance = Provenance::new(
            &bench.flink.info().version,
            &Fingerprints::default().of(&program)?,
        );
        verifier::save(
            &verifier::output_path(&folder, subject.name()),
            provenance,
            &mut trial.saved.text.as_bytes(),
            &trial.saved.facts,
            &program.secrets,
        )?;
        let findings = trial
            .result
            .findings
            .iter()
            .filter(|finding| finding.severity > common::finding::Severity::Note)
            .map(terminal::finding)
            .join("\n\n");
        let (rows, folder) = (counted(data.rows.len(), "row"), folder.display());
        spinner.suspend(|| console::print(&format!("{findings}\n\nShrunk to {rows}, and saved as a lab. To see it again:\n  flink-lab run-all {folder} --flink-version {}\n", bench.flink.info().version)));
        Ok(())
    }
}

fn summary(tally: &BTreeMap<Agreement, usize>) -> String {
    let label = |agreement: &Agreement| match agreement {
        Agreement::Same => "agree",
        Agreement::BothFail => "fail as the oracle expects",
        Agreement::Unverified => "unverified",
        Agreement::Refused => "refused by Flink's planner",
        Agreement::KnownBug => "hit a known bug of Flink",
        Agreement::Differs => "disagree",
    };
    format!(
        "{}: {}",
        counted(tally.values().sum(), "data set"),
        tally
            .iter()
            .map(|(agreement, count)| format!("{count} {}", label(agreement)))
            .join(", ")
    )
}
