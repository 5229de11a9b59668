//! The few calls that we make to a cluster's REST API.

use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Cannot, Error, Result};

#[derive(Deserialize)]
pub(crate) struct Overview {
    #[serde(rename = "flink-version")]
    pub version: String,
    #[serde(rename = "slots-total")]
    pub slots: usize,
}

/// A job that has not ended.
pub(crate) struct ActiveJob {
    id: String,
    pub waits_for_slots: bool,
}

fn not_flink(_: serde_json::Error) -> Error {
    Error::new("its answer is not Flink's")
}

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
        let (_, body) = response.split_once("\r\n\r\n").unwrap_or_default();
        serde_json::from_str(body).map_err(not_flink)
    }

    /// The array under `key` of an answer. Empty if there is none.
    async fn list(&self, path: &str, key: &str) -> Vec<Value> {
        let answer = self.call("GET", path).await.unwrap_or_default();
        answer[key].as_array().cloned().unwrap_or_default()
    }

    async fn overview(&self) -> Result<Overview> {
        serde_json::from_value(self.call("GET", "/overview").await?).map_err(not_flink)
    }

    /// Those of this name, which only we have given.
    async fn active_jobs(&self, name: &str) -> Vec<ActiveJob> {
        let mut active = Vec::new();
        for job in self.list("/jobs/overview", "jobs").await {
            if job["name"] == name && job["end-time"] == -1 {
                active.push(ActiveJob {
                    id: job["jid"].as_str().unwrap_or_default().to_owned(),
                    waits_for_slots: job["tasks"]["running"] == 0 && job["tasks"]["scheduled"] != 0,
                });
            }
        }
        active
    }

    async fn cancel(&self, name: &str) {
        for job in self.active_jobs(name).await {
            let path = format!("/jobs/{}?mode=cancel", job.id);
            let _ = self.call("PATCH", &path).await;
        }
    }

    /// The path of each log file that the JobManager and the TaskManagers serve.
    async fn log_paths(&self) -> Vec<String> {
        let mut nodes = vec!["/jobmanager".to_owned()];
        for manager in self.list("/taskmanagers", "taskmanagers").await {
            nodes.extend(
                manager["id"]
                    .as_str()
                    .map(|id| format!("/taskmanagers/{id}")),
            );
        }

        let mut paths = Vec::new();
        for node in nodes {
            for file in self.list(&format!("{node}/logs"), "logs").await {
                let name = file["name"].as_str().filter(|name| name.ends_with(".log"));
                paths.extend(name.map(|name| format!("{node}/logs/{name}")));
            }
        }
        paths
    }
}
