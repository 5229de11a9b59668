//! `flink-lab up`, `down`, `status` and `shell`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use common::finding::counted;
use common::scratch::Scratch;
use flink_runner::warm::{self, Record, State};
use flink_runner::{Kind, Spec};
use lab::builtin;

use crate::console::{self, Spinner};
use crate::failure::{Outcome, usage};
use crate::options::{EngineOptions, parse_duration, parse_kind};

fn describe(
    Record {
        info,
        pid,
        idle_seconds,
        ..
    }: &Record,
) -> String {
    let web_ui = info
        .web_ui
        .as_ref()
        .map(|address| format!(", web UI {address}"))
        .unwrap_or_default();
    let idle = humantime::format_duration(Duration::from_secs(*idle_seconds));
    format!(
        "{}: Flink {} is up (pid {pid}{web_ui}), until it has been idle for {idle}",
        info.kind.name(),
        info.version
    )
}

fn warm_spec(engine: &EngineOptions) -> Outcome<Spec> {
    let spec = engine.spec()?;
    if spec.cluster.is_some() || spec.named_kind() == Some(Kind::SqlClient) {
        return Err(usage("only the embedded engine and Docker can be kept warm").into());
    }
    Ok(spec)
}

#[derive(Args)]
pub struct Up {
    /// Stop after this long without a run [default: 30m]
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    idle: Option<Duration>,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Up {
    pub fn run(&self) -> Outcome<()> {
        let record = warm::up(
            &warm_spec(&self.engine)?,
            self.idle.unwrap_or(warm::DEFAULT_IDLE),
            Spinner::start("starting Flink"),
        )?;
        console::print(&(describe(&record) + "\n"));
        Ok(())
    }
}

#[derive(Args)]
pub struct Down {
    /// Only this one
    #[arg(long, value_parser = parse_kind())]
    engine: Option<Kind>,
}

impl Down {
    pub fn run(&self) -> Outcome<()> {
        let (stopped, orphans) = warm::down(self.engine, Spinner::start("stopping Flink"))?;
        stopped
            .iter()
            .for_each(|record| console::print(&format!("{}: stopped\n", record.info.kind.name())));
        if orphans > 0 {
            console::print(&format!(
                "Removed {} that killed runs had left in Docker.\n",
                counted(orphans, "thing")
            ));
        } else if stopped.is_empty() {
            console::print("No engine is up.\n");
        }
        Ok(())
    }
}

pub fn status() -> Outcome<()> {
    let engines = warm::status(Spinner::start("looking"))?;
    let line = |(record, state): &(Record, State)| {
        let kind = record.info.kind.name();
        match state {
            State::Up => describe(record) + "\n",
            State::Outdated => format!(
                "{kind}: is from another build of flink-lab or another JDK, and the next run replaces it\n"
            ),
            State::Dead => format!("{kind}: died, and the next run replaces it\n"),
        }
    };
    console::print(&if engines.is_empty() {
        "No engine is up.\n".to_owned()
    } else {
        engines.iter().map(line).collect()
    });
    Ok(())
}

#[derive(Args)]
pub struct Shell {
    /// The lab whose `data` folder is copied in [default: this folder, else ./windows]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Shell {
    pub fn run(&self) -> Outcome<()> {
        let spec = warm_spec(&self.engine)?;
        if spec.kind == Some(Kind::Embedded) {
            return Err(
                usage("the embedded engine has no sql-client, so `shell` uses Docker").into(),
            );
        } else if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(usage(format!("{} is not a folder", folder.display())).into());
        }
        let solved = Scratch::private_folder()?;
        builtin::write(solved.path(), None)?;
        let here = || {
            [".", builtin::NAME]
                .map(PathBuf::from)
                .into_iter()
                .find(|folder| lab::project::Lab::exists_in(folder))
        };
        let labs =
            std::iter::once(solved.path().to_owned()).chain(self.folder.clone().or_else(here));
        let spinner = Spinner::start("starting Flink");
        warm::shell(
            &spec,
            labs.map(|lab| lab.join("data"))
                .filter(|data| data.is_dir())
                .collect(),
            spinner.clone(),
            |record| {
                spinner.clear();
                console::note(&format!(
                    "{}.\nThe lab's data is in /opt/lab/fixtures/data, which is also 'data/'.",
                    describe(record)
                ));
            },
        )?;
        Ok(())
    }
}
