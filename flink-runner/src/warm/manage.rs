//! What `up`, `status`, `down` and `shell` do.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use common::scratch::Scratch;
use lab::builtin;
use lab::project::Lab;

use super::client::{ensure, stop};
use super::record::Record;
use super::wire::Request;
use crate::capacity::Workload;
use crate::context::{Context, Progress, runtime};
use crate::engines::docker::{self, FIXTURES, SHARED, SQL_CLIENT, Upload};
use crate::error::{Cannot, Error, Result};
use crate::log::FlinkLog;
use crate::spec::{Kind, Spec};

pub const DEFAULT_IDLE: Duration = Duration::from_secs(30 * 60);

pub fn up(spec: &Spec, idle: Duration, progress: Arc<dyn Progress>) -> Result<Record> {
    let context = Context::new(progress, Workload::default(), FlinkLog::open());

    runtime()?.block_on(async {
        let warm = ensure(spec, idle.as_secs().max(1), &context).await?;
        Ok(warm.record)
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Up,
    /// It is from another build of this program, or runs on another JDK.
    Outdated,
    Dead,
}

pub struct Status {
    pub record: Record,
    pub state: State,
}

pub fn status() -> Result<Vec<Status>> {
    runtime()?.block_on(async {
        let mut all = Vec::new();
        for record in Record::all() {
            let state = match record.open(&Request::Hold).await {
                None => State::Dead,
                Some(_) if record.is_outdated() => State::Outdated,
                Some(_) => State::Up,
            };
            all.push(Status { record, state });
        }
        Ok(all)
    })
}

pub struct Stopped {
    pub engines: Vec<Kind>,
    /// How many things killed runs had left in Docker.
    pub orphans: usize,
}

/// Stops the warm engines, or the one of `only`.
pub fn down(only: Option<Kind>) -> Result<Stopped> {
    let is_meant = |kind: Kind| only.is_none_or(|only| only == kind);

    runtime()?.block_on(async {
        let mut engines = Vec::new();
        for record in Record::all().filter(|record| is_meant(record.info.kind)) {
            stop(&record).await?;
            engines.push(record.info.kind);
        }

        let orphans = match docker::connect().await {
            Ok(docker) if is_meant(Kind::Docker) => docker::remove_orphans(&docker).await?,
            Err(error) if only == Some(Kind::Docker) => return Err(error),
            _ => 0,
        };
        Ok(Stopped { engines, orphans })
    })
}

/// Opens the real sql-client on the warm Docker cluster. Its folder `data` holds that of the
/// built-in lab, and that of `lab` or else of the lab that is here.
pub fn shell(
    spec: &Spec,
    lab: Option<&Path>,
    progress: Arc<dyn Progress>,
    on_ready: impl FnOnce(&Record),
) -> Result {
    let client =
        which::which("docker").map_err(|_| Error::new("`shell` needs the `docker` command"))?;
    let spec = Spec {
        kind: Some(Kind::Docker),
        ..spec.clone()
    };

    let solved = Scratch::private_folder()?;
    builtin::write(solved.path(), None)?;
    let mut nearby = [".", builtin::NAME].map(Path::new).into_iter();
    let lab = lab.or_else(|| nearby.find(|folder| Lab::exists_in(folder)));

    let mut uploads = Vec::new();
    for folder in [solved.path()].into_iter().chain(lab) {
        let source = folder.join("data");
        if source.is_dir() {
            uploads.push(Upload {
                source,
                target: Path::new(FIXTURES).join("data"),
            });
        }
    }

    let context = Context::new(progress, Workload::default(), FlinkLog::open());
    runtime()?.block_on(async {
        let warm = ensure(&spec, DEFAULT_IDLE.as_secs(), &context).await?;
        let container = warm.record.info.container.clone().unwrap_or_default();
        docker::upload(&docker::connect().await?, &container, SHARED, uploads).await?;
        on_ready(&warm.record);

        let flags = if std::io::stdin().is_terminal() {
            "-it"
        } else {
            "-i"
        };
        let mut command = tokio::process::Command::new(client);
        command.args(["exec", flags, &container, SQL_CLIENT, "embedded"]);
        command.args(["-hist", "/tmp/history", "-Drest.address=localhost"]);
        command.arg("-Dsql-client.execution.result-mode=tableau");
        command.status().await.map(drop).cannot("run `docker exec`")
    })
}
