//! The few calls that we make to a cluster's REST API.

use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use common::tableau::Cause;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use crate::engine::{Progress, Ran};
use crate::error::{Context, Error, Result};

/// HTTP/1.0 is plain enough to pass through a shell in a container as well as through a socket.
#[async_trait]
pub(crate) trait Rest: Sync {
    /// `HOST:PORT`, by which a proxy in front of the cluster routes the call.
    fn host(&self) -> &str;

    async fn exchange(&self, request: &str) -> Result<Vec<u8>>;

    async fn call(&self, method: &str, path: &str) -> Result<Value> {
        let host = self.host();
        let request = format!(
            "{method} {path} HTTP/1.0\r\nHost: {host}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
        );
        let response = tokio::time::timeout(Duration::from_secs(10), self.exchange(&request))
            .await
            .cannot("get an answer")??;
        let response = String::from_utf8_lossy(&response);
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap_or_default().1)
            .map_err(|_| Error::new("its answer is not Flink's"))
    }

    /// Flink's version and the number of slots.
    async fn overview(&self) -> Result<(String, u64)> {
        let overview = self.call("GET", "/overview").await?;
        let version = overview["flink-version"].as_str().map(str::to_owned);
        version
            .zip(overview["slots-total"].as_u64())
            .ok_or_else(|| Error::new("its answer is not Flink's"))
    }

    /// The jobs of this name, which only we have given, that have not ended.
    async fn active_jobs(&self, name: &str) -> Vec<Value> {
        let overview = self.call("GET", "/jobs/overview").await.unwrap_or_default();
        let jobs = overview["jobs"].as_array().into_iter().flatten();
        jobs.filter(|job| job["name"] == name && job["end-time"] == -1)
            .cloned()
            .collect()
    }

    async fn cancel(&self, name: &str) {
        for job in self.active_jobs(name).await {
            let id = job["jid"].as_str().unwrap_or_default();
            let _ = self.call("PATCH", &format!("/jobs/{id}?mode=cancel")).await;
        }
    }
}

/// A user's own session cluster.
#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    pub address: String,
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
        let mut socket = tokio::net::TcpStream::connect(&self.address)
            .await
            .map_err(Error::new)?;
        socket
            .write_all(request.as_bytes())
            .await
            .map_err(Error::new)?;
        let mut response = Vec::new();
        socket
            .take(64 << 20)
            .read_to_end(&mut response)
            .await
            .map_err(Error::new)?;
        Ok(response)
    }
}

impl Cluster {
    pub async fn reach(address: &str, progress: &dyn Progress) -> Result<Self> {
        let cluster = Self {
            address: address.to_owned(),
            version: String::new(),
            slots: 0,
        };
        let unreachable = |error: Error| {
            Error::new(format!(
                "cannot reach a Flink cluster at {address}: {}",
                error.message
            ))
            .help("--cluster takes the host and port of the JobManager's web UI")
        };

        let (version, slots) = cluster.overview().await.map_err(unreachable)?;
        if slots == 0 {
            progress.announce(&format!("The cluster at {address} has no task slot yet. Steps wait until it starts a TaskManager."));
        }
        Ok(Self {
            version,
            slots: slots as usize,
            ..cluster
        })
    }

    pub fn settings(&self) -> Vec<(String, String)> {
        let (host, port) = self.address.rsplit_once(':').unwrap_or_default();
        let settings = [
            ("execution.target", "remote"),
            ("rest.address", host.trim_matches(['[', ']'])),
            ("rest.port", port),
            ("rest.retry.max-attempts", "2"),
        ];
        settings
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
            .into()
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
                let lacks_slots =
                    |job: &Value| job["tasks"]["running"] == 0 && job["tasks"]["scheduled"] != 0;
                let is_starved = self.active_jobs(name).await.iter().any(lacks_slots);

                stop.cancel();
                running.await.map(|_| Ran {
                    cause: is_starved.then_some(Cause::NoResources),
                    ..Ran::default()
                })
            }
        };

        if cancel.is_cancelled() || ran.is_err() {
            self.cancel(name).await;
        }
        self.explain_missing_file(transcript).and(ran)
    }

    /// Puts the cause in plain words in front of Flink's own, if a file was not found.
    fn explain_missing_file(&self, transcript: &Path) -> Result {
        const REASON: &str = "Reason:\n";
        let is_small = transcript.metadata().is_ok_and(|file| file.len() < 1 << 20);
        let text = if is_small {
            std::fs::read_to_string(transcript).unwrap_or_default()
        } else {
            String::new()
        };
        let is_about_a_file = |reason: &&str| {
            reason
                .lines()
                .next()
                .is_some_and(|line| line.contains("FileNotFoundException"))
        };
        let Some(reason) = text
            .split_once(REASON)
            .map(|parts| parts.1)
            .filter(is_about_a_file)
        else {
            return Ok(());
        };
        let plain = Cause::Unreachable.explain(&format!(
            " at {} cannot see a source file: its JobManager and every TaskManager need to read it at the same path\n",
            self.address
        ));
        std::fs::write(
            transcript,
            text[..text.len() - reason.len()].to_owned() + &plain + reason,
        )
        .cannot("write a transcript")
    }
}
