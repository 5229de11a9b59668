//! A running Flink, for callers that know nothing of async.

use std::fs::OpenOptions;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use common::scratch::Scratch;
use common::interrupt::Deferral;
use common::job::Job;
use futures_util::StreamExt;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::engine::{self, Context, Engine, Info, Progress};
use crate::error::{Context as _, Error, Result};
use crate::spec::Spec;

/// From this much input on, Java's optimising compiler gains more time than it takes.
const LARGE_BYTES: u64 = 24 << 20;

pub struct Flink {
    engine: Box<dyn Engine>,
    context: Context,
    is_warm: bool,
    runtime: Runtime,
}

/// Each holds the index of its job.
pub enum Event<'a> {
    Started(usize),
    /// The transcript is there until the callback returns.
    Finished(usize, &'a Path),
}

/// A runtime in which the signals that end a program fire the context's `interrupt`.
pub(crate) fn runtime(progress: Arc<dyn Progress>, input_bytes: u64) -> Result<(Runtime, Context)> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .cannot("start a thread")?;
    let interrupt = CancellationToken::new();
    let signalled = interrupt.clone();
    let _deferral = Deferral::new(move || signalled.cancel());
    Ok((runtime, Context { progress, interrupt, is_large: input_bytes >= LARGE_BYTES, _deferral }))
}

impl Flink {
    /// Uses a warm engine if one fits. `input_bytes` is how much the jobs will read in all.
    pub fn start(spec: &Spec, input_bytes: u64, progress: Arc<dyn Progress>) -> Result<Self> {
        let (runtime, context) = runtime(progress, input_bytes)?;
        let warm = runtime.block_on(crate::warm::attach(spec, &context))?;
        let is_warm = warm.is_some();
        let engine = warm.map_or_else(|| runtime.block_on(engine::start(spec, &context)), Ok)?;
        Ok(Self { engine, context, is_warm, runtime })
    }

    pub fn info(&self) -> &Info {
        self.engine.info()
    }

    pub fn is_warm(&self) -> bool {
        self.is_warm
    }

    /// A job that fails or runs out of time has an error in its transcript, and stops no other.
    pub fn run(
        &self,
        jobs: &[&Job],
        timeout: Duration,
        on_event: &(dyn Fn(Event) + Sync),
    ) -> Result {
        let folder = Scratch::private_folder()?;
        let abort = self.context.interrupt.child_token();
        let one = async |(index, job): (usize, &&Job)| {
            if abort.is_cancelled() {
                return Ok(());
            }
            on_event(Event::Started(index));
            let transcript = folder.path().join(index.to_string());
            run_in_time(&*self.engine, job, &transcript, timeout, &abort)
                .await
                .inspect_err(|_| abort.cancel())?;
            if !abort.is_cancelled() {
                on_event(Event::Finished(index, &transcript));
            }
            let _ = std::fs::remove_file(&transcript);
            Ok(())
        };
        let all = futures_util::stream::iter(jobs.iter().enumerate())
            .map(one)
            .buffer_unordered(self.info().concurrency);
        let ends: Vec<Result> = self.runtime.block_on(all.collect());
        if self.context.interrupt.is_cancelled() {
            Err(Error::interrupt())
        } else {
            ends.into_iter().collect()
        }
    }
}

async fn run_in_time(
    engine: &dyn Engine,
    job: &Job,
    transcript: &Path,
    timeout: Duration,
    abort: &CancellationToken,
) -> Result {
    let cancel = abort.child_token();
    let mut running = engine.run(job, transcript, &cancel);
    if let Ok(ended) = tokio::time::timeout(timeout, &mut running).await {
        return ended;
    }
    cancel.cancel();
    running.await?;
    // Whatever it printed while it was being stopped is no result.
    let mut file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .open(transcript)
        .cannot("write a transcript")?;
    let reason = format!(
        "the step timed out after {timeout:?} and was cancelled; --timeout gives it longer"
    );
    common::tableau::write_error(&mut file, &reason).cannot("write a transcript")
}

impl Drop for Flink {
    fn drop(&mut self) {
        self.runtime.block_on(self.engine.stop());
    }
}
