//! What an engine gets from the run that it serves.

use std::sync::Arc;

use common::interrupt::Deferral;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::capacity::Workload;
use crate::error::{Cannot, Error, Result};
use crate::log::FlinkLog;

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
    pub log: FlinkLog,
    _deferral: Deferral,
}

pub(crate) fn runtime() -> Result<Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).enable_all();
    builder.build().cannot("start a thread")
}

impl Context {
    /// While it lives, the signals that end a program only fire its `interrupt`.
    pub fn new(progress: Arc<dyn Progress>, workload: Workload, log: FlinkLog) -> Self {
        let interrupt = CancellationToken::new();
        let signalled = interrupt.clone();

        Self {
            progress,
            interrupt,
            workload,
            log,
            _deferral: Deferral::new(move || signalled.cancel()),
        }
    }

    /// For work that is safe to drop half done.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interrupt
            .run_until_cancelled(work)
            .await
            .unwrap_or_else(|| Err(Error::interrupt()))
    }
}
