//! `flink-lab up`, `down`, `status` and `shell`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use common::finding::counted;
use flink_runner::warm::{self, Record, State, Status};
use flink_runner::{Info, Kind};

use crate::console::{self, Spinner};
use crate::failure::{Outcome, usage};
use crate::options::{EngineOptions, parse_duration, parse_kind};

/// The last part of a list that describes an engine.
pub fn web_ui(info: &Info) -> String {
    let address = info.web_ui.as_ref();
    address.map_or(String::new(), |address| format!(", web UI {address}"))
}

fn describe(record: &Record) -> String {
    let Record { info, pid, .. } = record;
    let idle = humantime::format_duration(Duration::from_secs(record.idle_seconds));

    format!(
        "{}: Flink {} is up (pid {pid}{}), until it has been idle for {idle}",
        info.kind.name(),
        info.version,
        web_ui(info)
    )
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
        let spec = self.engine.spec();
        spec.check_warm()?;

        let idle = self.idle.unwrap_or(warm::DEFAULT_IDLE);
        let record = warm::up(&spec, idle, Spinner::start("starting Flink"))?;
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
        let spinner = Spinner::start("stopping Flink");
        let warm::Stopped { engines, orphans } = warm::down(self.engine)?;
        spinner.clear();

        for kind in &engines {
            console::print(&format!("{}: stopped\n", kind.name()));
        }
        if orphans > 0 {
            console::print(&format!(
                "Removed {} that killed runs had left in Docker.\n",
                counted(orphans, "thing")
            ));
        } else if engines.is_empty() {
            console::print("No engine is up.\n");
        }
        Ok(())
    }
}

pub fn status() -> Outcome<()> {
    let spinner = Spinner::start("looking");
    let engines = warm::status()?;
    spinner.clear();

    if engines.is_empty() {
        console::print("No engine is up.\n");
    }
    for Status { record, state } in engines {
        let kind = record.info.kind.name();
        console::print(&match state {
            State::Up => describe(&record) + "\n",
            State::Outdated => format!(
                "{kind}: is from another build of flink-lab or another JDK, \
                 and the next run replaces it\n"
            ),
            State::Dead => format!("{kind}: died, and the next run replaces it\n"),
        });
    }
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
        let spec = self.engine.spec();
        spec.check_warm()?;
        if spec.kind == Some(Kind::Embedded) {
            return Err(
                usage("the embedded engine has no sql-client, so `shell` uses Docker").into(),
            );
        } else if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(usage(format!("{} is not a folder", folder.display())).into());
        }

        let spinner = Spinner::start("starting Flink");
        let on_ready = |record: &Record| {
            spinner.clear();
            console::note(&format!(
                "{}.\nThe lab's data is in /opt/lab/fixtures/data, which is also 'data/'.",
                describe(record)
            ));
        };
        Ok(warm::shell(
            &spec,
            self.folder.as_deref(),
            spinner.clone(),
            on_ready,
        )?)
    }
}
