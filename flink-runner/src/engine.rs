//! What every way of running Flink has in common.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use common::interrupt::Deferral;
use common::tableau::{Cause, TableFacts};
use lab::job::Job;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::capacity::Workload;
use crate::client::LocalClient;
use crate::docker::DockerEngine;
use crate::embedded::{Embedded, Java};
use crate::error::{Error, Result};
use crate::spec::{Kind, Spec};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Info {
    pub kind: Kind,
    pub version: String,
    pub web_ui: Option<String>,
    /// The JobManager's container.
    pub container: Option<String>,
    /// How many jobs to give it at once.
    pub concurrency: usize,
    /// What their parallelisms may add up to. The record of an older build's warm engine lacks it,
    /// and must still be read so that the engine can be stopped.
    #[serde(default)]
    pub room: usize,
}

/// What an engine knows of a job that has ended, beside its transcript.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ran {
    /// One for each table.
    pub facts: Vec<Option<TableFacts>>,
    /// Of its first error.
    pub cause: Option<Cause>,
}

/// How long a job may take to end once it is cancelled.
pub(crate) const CANCEL_GRACE: Duration = Duration::from_secs(10);

/// Hears what is taking time.
pub trait Progress: Send + Sync {
    /// Worth a line of its own.
    fn announce(&self, message: &str);
    /// Replaces the last such message.
    fn update(&self, message: &str);
}

#[derive(Clone)]
pub(crate) struct Context {
    pub progress: Arc<dyn Progress>,
    /// Ctrl-C.
    pub interrupt: CancellationToken,
    pub workload: Workload,
    pub _deferral: Deferral,
}

impl Context {
    /// For work that is safe to drop half done.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interrupt
            .run_until_cancelled(work)
            .await
            .unwrap_or_else(|| Err(Error::interrupt()))
    }
}

#[async_trait]
pub(crate) trait Engine: Send + Sync {
    fn info(&self) -> &Info;

    /// Runs `job` in a session of its own, and writes what sql-client would print to `transcript`.
    /// Once `cancel` fires it stops the job and returns, with [`Error::stuck`] if it cannot.
    async fn run(&self, job: &Job, transcript: &Path, cancel: &CancellationToken) -> Result<Ran>;

    /// Ends with the reason if the engine dies.
    async fn death(&self) -> Error {
        std::future::pending().await
    }

    /// Leaves no process, container or file behind.
    async fn stop(&self);
}

/// The engine that `spec` names, or else the first that this machine can run.
pub(crate) async fn choose(spec: &Spec, context: &Context) -> Result<Kind> {
    if let Some(kind) = spec.named_kind() {
        return Ok(kind);
    }

    match Java::find() {
        Ok(_) => Ok(Kind::Embedded),
        Err(no_java) => {
            crate::docker::connect().await.map_err(|_| no_java)?;
            context
                .progress
                .announce("There is no JDK here, so Flink runs in Docker.");
            Ok(Kind::Docker)
        }
    }
}

pub(crate) async fn start(spec: &Spec, context: &Context) -> Result<Box<dyn Engine>> {
    Ok(match choose(spec, context).await? {
        Kind::Embedded => Box::new(
            context
                .unless_interrupted(Embedded::start(spec, context))
                .await?,
        ),
        Kind::SqlClient => Box::new(
            context
                .unless_interrupted(LocalClient::start(spec, context))
                .await?,
        ),
        Kind::Docker => Box::new(DockerEngine::start(spec, context).await?),
    })
}

/// A name that no other run has.
pub(crate) fn unique_name() -> String {
    format!("flink-lab-{:012x}", fastrand::u64(..1 << 48))
}

pub(crate) fn file_url(path: &Path) -> String {
    format!("file://{}", path.display())
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
