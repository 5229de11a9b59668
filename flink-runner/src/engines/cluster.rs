//! A user's own session cluster, which the embedded engine and sql-client can both submit to.

use std::path::Path;
use std::pin::pin;

use async_trait::async_trait;
use common::tableau::{Cause, is_missing_file};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;
use tracing::{info, info_span};

use super::rest::Rest;
use crate::context::Context;
use crate::ending::{Ending, Stage};
use crate::engine::Ran;
use crate::error::{Cannot, Error, Result};
use crate::settings::{Settings, settings};
use crate::spec::Spec;

#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    address: String,
    pub version: String,
    /// Zero where TaskManagers start on demand, as on Kubernetes and YARN.
    pub slots: usize,
}

#[async_trait]
impl Rest for Cluster {
    fn host(&self) -> &str {
        &self.address
    }

    async fn exchange(&self, request: &str) -> Result<Vec<u8>> {
        let exchange = async {
            let mut socket = TcpStream::connect(&self.address).await?;
            socket.write_all(request.as_bytes()).await?;

            let mut response = Vec::new();
            socket.take(64 << 20).read_to_end(&mut response).await?;
            std::io::Result::Ok(response)
        };
        exchange.await.map_err(Error::new)
    }
}

impl Cluster {
    /// None if `spec` names no cluster.
    pub async fn reach(spec: &Spec, context: &Context) -> Result<Option<Self>> {
        let Some(address) = &spec.cluster else {
            return Ok(None);
        };
        let _phase = info_span!("reaching the cluster", address);

        let mut cluster = Self {
            address: address.clone(),
            version: String::new(),
            slots: 0,
        };
        let overview = cluster.overview().await.map_err(|error| {
            Error::new(format!(
                "cannot reach a Flink cluster at {address}: {}",
                error.message
            ))
            .help("--cluster takes the host and port of the JobManager's web UI")
        })?;
        cluster.version = overview.version;
        cluster.slots = overview.slots;

        if cluster.slots == 0 {
            context.progress.announce(&format!(
                "The cluster at {address} has no task slot yet. \
                 Steps wait until it starts a TaskManager."
            ));
        }
        if context.log.is_wanted() {
            cluster.name_logs().await;
        }
        Ok(Some(cluster))
    }

    /// They hold other people's jobs too, so they are not copied.
    async fn name_logs(&self) {
        let paths = self.log_paths().await;
        if paths.is_empty() {
            info!("the cluster serves no log file, so look at its processes' output");
        }

        for path in paths {
            info!("the cluster keeps a log at {}{path}", self.web_ui());
        }
    }

    pub fn web_ui(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn settings(&self) -> Settings {
        let (host, port) = self.address.rsplit_once(':').unwrap_or_default();
        settings(&[
            ("execution.target", "remote"),
            ("rest.address", host.trim_matches(['[', ']'])),
            ("rest.port", port),
            ("rest.retry.max-attempts", "2"),
        ])
    }

    /// Steps run one at a time on a small cluster, where two could each hold a part of their slots.
    pub fn concurrency(&self) -> usize {
        (self.slots / 4).clamp(1, 8)
    }

    /// Runs the job `name` through `client`, which stops once the token that it is given fires.
    pub async fn supervise(
        &self,
        name: &str,
        transcript: &Path,
        cancel: &CancellationToken,
        client: impl AsyncFnOnce(&CancellationToken) -> Result<Ran>,
    ) -> Result<Ran> {
        let stop = CancellationToken::new();
        let mut running = pin!(client(&stop));

        let ran = match cancel.run_until_cancelled(&mut running).await {
            Some(ran) => ran,
            None => {
                let ending = self.ending_if_stopped(name).await;
                stop.cancel();
                running.await.map(|_| Ran::without_tables(ending))
            }
        };
        if cancel.is_cancelled() || ran.is_err() {
            self.cancel(name).await;
        }

        let mut ran = ran?;
        if let Ending::Failed { cause, .. } = &mut ran.ending
            && self.explain_missing_file(transcript)?
        {
            *cause = Cause::Unreachable;
        }
        Ok(ran)
    }

    async fn ending_if_stopped(&self, name: &str) -> Ending {
        let jobs = self.active_jobs(name).await;
        if jobs.iter().any(|job| job.waits_for_slots) {
            Ending::Failed {
                stage: Stage::BeforeStart,
                cause: Cause::NoResources,
            }
        } else {
            Ending::TimedOut
        }
    }

    /// If a file was not found, puts that in plain words in front of Flink's own, and returns true.
    fn explain_missing_file(&self, transcript: &Path) -> Result<bool> {
        const REASON: &str = "Reason:\n";

        let text = common::files::read_text(transcript, 1 << 20).unwrap_or_default();
        let (before, reason) = text.split_once(REASON).unwrap_or_default();
        if !is_missing_file(reason) {
            return Ok(false);
        }

        let plain = Cause::Unreachable.explain(&format!(
            " at {} cannot see a source file: \
             its JobManager and every TaskManager need to read it at the same path\n",
            self.address
        ));
        std::fs::write(transcript, [before, REASON, &plain, reason].concat())
            .cannot("write a transcript")?;
        Ok(true)
    }
}
