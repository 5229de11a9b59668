//! A running Flink, for callers that know nothing of async.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use common::interrupt::Deferral;
use common::scratch::Scratch;
use lab::job::{Effect, Job, JobStatement};
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::capacity::Workload;
use crate::engine::{self, Context, Engine, Info, Progress};
use crate::error::{Context as _, Result};
use crate::round::{Event, Health, Round};
use crate::schedule::Schedule;
use crate::spec::Spec;

pub struct Flink {
    /// None once it is broken, until a job needs another.
    engine: Cell<Option<Box<dyn Engine>>>,
    info: Info,
    spec: Spec,
    context: Context,
    is_warm: bool,
    runtime: Runtime,
}

/// A runtime in which the signals that end a program fire the context's `interrupt`.
pub(crate) fn runtime(
    progress: Arc<dyn Progress>,
    workload: Workload,
) -> Result<(Runtime, Context)> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .cannot("start a thread")?;

    let interrupt = CancellationToken::new();
    let signalled = interrupt.clone();
    let _deferral = Deferral::new(move || signalled.cancel());
    Ok((
        runtime,
        Context {
            progress,
            interrupt,
            workload,
            _deferral,
        },
    ))
}

impl Flink {
    /// Uses a warm engine if one fits.
    pub fn start(spec: &Spec, workload: Workload, progress: Arc<dyn Progress>) -> Result<Self> {
        let (runtime, context) = runtime(progress, workload)?;
        let warm = runtime.block_on(crate::warm::attach(spec, &context))?;
        let is_warm = warm.is_some();
        let engine = warm.map_or_else(|| runtime.block_on(engine::start(spec, &context)), Ok)?;

        // Any engine that takes this one's place must be the same Flink.
        let info = engine.info().clone();
        let spec = Spec {
            version: Some(info.version.clone()),
            ..spec.clone()
        };
        Ok(Self {
            engine: Cell::new(Some(engine)),
            info,
            spec,
            context,
            is_warm,
            runtime,
        })
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn is_warm(&self) -> bool {
        self.is_warm
    }

    /// A job that fails, runs out of time or breaks the engine has an error in its transcript, and
    /// stops no other.
    pub fn run(&self, jobs: &[&Job], timeout: Duration, on_event: &dyn Fn(Event)) -> Result {
        let scratch = Scratch::private_folder()?;
        let (context, folder) = (&self.context, scratch.path());
        let parallelisms = jobs.iter().map(|job| job.parallelism);
        let mut schedule = Schedule::new(parallelisms, self.info.concurrency, self.info.room);

        self.runtime.block_on(async {
            while !schedule.is_done() {
                let engine = match self.engine.take() {
                    Some(engine) => engine,
                    None => self.replacement(folder).await?,
                };

                let round = Round {
                    engine: &*engine,
                    context,
                    jobs,
                    timeout,
                    folder,
                    on_event,
                };
                let health = round.run(&mut schedule).await;
                match health {
                    Ok(Health::Broken) => engine.stop().await,
                    _ => self.engine.set(Some(engine)),
                }
                health?;
            }
            Ok(())
        })
    }

    /// It has run a job of ours, so that an engine which cannot work at all is blamed on no step.
    async fn replacement(&self, folder: &Path) -> Result<Box<dyn Engine>> {
        let engine = match crate::warm::attach(&self.spec, &self.context).await? {
            Some(warm) => warm,
            None => {
                self.context
                    .progress
                    .announce("The engine has stopped. Starting another.");
                engine::start(&self.spec, &self.context).await?
            }
        };

        // The user's cluster may have no slot just now, and only its client is ours.
        let trial = match self.spec.cluster {
            Some(_) => {
                JobStatement::new(Effect::Declares, "CREATE TEMPORARY VIEW trial AS SELECT 1")
            }
            None => JobStatement::new(Effect::Queries, "SELECT 1"),
        };
        let job = Job {
            statements: vec![trial],
            ..Job::default()
        };
        if let Err(error) = engine
            .run(&job, &folder.join("trial"), &self.context.interrupt)
            .await
        {
            engine.stop().await;
            return Err(error);
        }
        Ok(engine)
    }
}

impl Drop for Flink {
    fn drop(&mut self) {
        if let Some(engine) = self.engine.take() {
            self.runtime.block_on(engine.stop());
        }
    }
}
