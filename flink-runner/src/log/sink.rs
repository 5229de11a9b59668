//! Where the lines of Flink's log go.

use std::sync::{Arc, Mutex, PoisonError};

use common::log::masked;
use lab::job::Job;
use tokio::io::{AsyncBufRead, AsyncBufReadExt};
use tracing::{Level, debug, info, warn};

use super::file::LogFile;
use super::relay::{Entry, Relay};
use crate::error::{Cannot, Result};
use crate::host::cache;

#[derive(Clone)]
pub(crate) enum FlinkLog {
    Off,
    Kept(Arc<Mutex<LogFile>>),
    /// A warm engine's, which is wanted while a command follows it.
    Relayed(Relay),
}

impl FlinkLog {
    /// It is kept whenever our own log would say where. A run goes on without it.
    pub fn open() -> Self {
        if !tracing::enabled!(Level::INFO) {
            return Self::Off;
        }

        match create() {
            Ok(file) => {
                info!("Flink's log is kept in {}", file.path().display());
                Self::Kept(Arc::new(Mutex::new(file)))
            }
            Err(error) => {
                warn!("Flink's log is not kept: {}", error.message);
                Self::Off
            }
        }
    }

    pub fn is_wanted(&self) -> bool {
        match self {
            Self::Off => false,
            Self::Kept(_) => true,
            Self::Relayed(relay) => relay.is_followed(),
        }
    }

    /// Ends once [`FlinkLog::is_wanted`] gives this answer, which may be never.
    pub async fn until_wanted(&self, is_wanted: bool) {
        if let Self::Relayed(relay) = self {
            relay.until_followed(is_wanted).await;
        } else if self.is_wanted() != is_wanted {
            std::future::pending().await
        }
    }

    /// `source` names the process that printed `line`.
    pub fn write(&self, source: &str, line: &str) {
        if self.is_wanted() {
            self.write_masked(format!("[{source}] {}", masked(line)));
        }
    }

    pub fn write_masked(&self, line: String) {
        match self {
            Self::Off => {}
            Self::Kept(file) => {
                // A full disk must not fail the run that is being looked into.
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                let _ = file.write_line(&line);
            }
            Self::Relayed(relay) => relay.send(Entry::Flink(line)),
        }
    }
}

fn create() -> Result<LogFile> {
    let folder = cache()?.join("logs");
    LogFile::create(&folder).cannot(format!("write to {}", folder.display()))
}

/// None at the end. A process may print bytes that are no UTF-8.
pub(crate) async fn next_line(input: &mut (impl AsyncBufRead + Unpin)) -> Option<String> {
    let mut line = Vec::new();
    let length = input.read_until(b'\n', &mut line).await.ok()?;
    (length > 0).then(|| String::from_utf8_lossy(&line).trim_end().to_owned())
}

/// Logs a statement as Flink gets it. A job with no name is one of our own, and only a detail.
pub(crate) fn sent_sql(job: &Job, sql: impl std::fmt::Display) {
    if job.name.is_empty() {
        debug!("SQL of a trial job: {sql}");
    } else {
        info!("SQL of `{}`: {sql}", job.name);
    }
}
