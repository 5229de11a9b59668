//! A running Flink, for callers that know nothing of async.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use common::scratch::Scratch;
use lab::job::{Effect, Job, JobStatement};
use tokio::runtime::Runtime;
use tracing::info_span;

use super::round::{Event, Health, Round};
use super::schedule::Schedule;
use crate::capacity::Workload;
use crate::context::{Context, Progress, runtime};
use crate::engine::{Engine, Info};
use crate::error::Result;
use crate::log::FlinkLog;
use crate::spec::Spec;
use crate::{engines, warm};

pub struct Flink {
    /// None once it is broken, until a job needs another.
    engine: Cell<Option<Box<dyn Engine>>>,
    info: Info,
    spec: Spec,
    context: Context,
    is_warm: bool,
    runtime: Runtime,
}

impl Flink {
    /// Uses a warm engine if one fits.
    pub fn start(spec: &Spec, workload: Workload, progress: Arc<dyn Progress>) -> Result<Self> {
        let runtime = runtime()?;
        let context = Context::new(progress, workload, FlinkLog::open());

        let warm = runtime.block_on(warm::attach(spec, &context))?;
        let is_warm = warm.is_some();
        let engine = match warm {
            Some(engine) => engine,
            None => runtime.block_on(engines::start(spec, &context))?,
        };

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

    /// Whether it is the user's own cluster, which reads files by itself.
    pub fn is_cluster(&self) -> bool {
        self.spec.cluster.is_some()
    }

    pub fn is_warm(&self) -> bool {
        self.is_warm
    }

    /// A job that fails, runs out of time or breaks the engine has an error in its transcript, and
    /// stops no other.
    pub fn run(&self, jobs: &[&Job], timeout: Duration, on_event: &dyn Fn(Event)) -> Result {
        let scratch = Scratch::private_folder()?;
        let folder = scratch.path();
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
                    context: &self.context,
                    jobs,
                    timeout,
                    folder,
                    on_event,
                };
                let health = round.run(&mut schedule).await;
                match health {
                    Ok(Health::Broken) => stop(&*engine).await,
                    _ => self.engine.set(Some(engine)),
                }
                health?;
            }
            Ok(())
        })
    }

    /// It has run a job of ours, so that an engine which cannot work at all is blamed on no step.
    async fn replacement(&self, folder: &Path) -> Result<Box<dyn Engine>> {
        let engine = match warm::attach(&self.spec, &self.context).await? {
            Some(warm) => warm,
            None => {
                self.context
                    .progress
                    .announce("The engine has stopped. Starting another.");
                engines::start(&self.spec, &self.context).await?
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
            stop(&*engine).await;
            return Err(error);
        }
        Ok(engine)
    }
}

async fn stop(engine: &dyn Engine) {
    let _phase = info_span!("stopping the engine");
    engine.stop().await;
}

impl Drop for Flink {
    fn drop(&mut self) {
        if let Some(engine) = self.engine.take() {
            self.runtime.block_on(stop(&*engine));
        }
    }
}
