//! Runs jobs on one engine, for as long as that engine works.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use common::tableau::{Cause, TableFacts};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use lab::job::Job;
use tokio_util::sync::CancellationToken;

use crate::engine::{Context, Engine, Ran};
use crate::error::{Context as _, Error, Fault, Result};
use crate::schedule::{Schedule, Turn};

/// Each holds the index of its job. A job may start twice, and finishes once.
pub enum Event<'a> {
    Started(usize),
    Finished(usize, Transcript<'a>),
}

pub struct Transcript<'a> {
    /// The file is there until the callback returns.
    pub path: &'a Path,
    /// For each of its tables, if Flink has said more than it printed.
    pub facts: &'a [Option<TableFacts>],
}

pub(crate) struct Round<'a> {
    pub engine: &'a dyn Engine,
    pub context: &'a Context,
    pub jobs: &'a [&'a Job],
    pub timeout: Duration,
    /// Where the transcripts go.
    pub folder: &'a Path,
    pub on_event: &'a dyn Fn(Event),
}

/// How one turn of a job ended.
struct Ending {
    job: usize,
    ran: Result<Ran>,
    timed_out: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Health {
    Working,
    Broken,
}

impl Round<'_> {
    /// Ends when all jobs are done, or when the engine is broken and runs none any more.
    pub async fn run(&self, schedule: &mut Schedule) -> Result<Health> {
        let abort = self.context.interrupt.child_token();
        let mut running = FuturesUnordered::new();
        let (mut health, mut failure) = (Health::Working, None);

        loop {
            while health == Health::Working
                && !abort.is_cancelled()
                && let Some(job) = schedule.start_next()
            {
                (self.on_event)(Event::Started(job));
                running.push(self.run_in_time(job, &abort));
            }

            let Some(ending) = running.next().await else {
                break;
            };
            let turn = schedule.end(ending.job);
            if abort.is_cancelled() {
                continue;
            }

            if ending.ran.as_ref().is_err_and(Error::breaks_engine) {
                health = Health::Broken;
            }
            if let Err(error) = self.conclude(ending, turn, schedule) {
                failure = Some(error);
                abort.cancel();
            }
        }

        if self.context.interrupt.is_cancelled() {
            return Err(Error::interrupt());
        }
        failure.map_or(Ok(health), Err)
    }

    fn transcript(&self, job: usize) -> PathBuf {
        self.folder.join(job.to_string())
    }

    async fn run_in_time(&self, job: usize, abort: &CancellationToken) -> Ending {
        let (transcript, cancel) = (self.transcript(job), abort.child_token());
        let mut running = self.engine.run(self.jobs[job], &transcript, &cancel);
        if let Ok(ran) = tokio::time::timeout(self.timeout, &mut running).await {
            return Ending {
                job,
                ran,
                timed_out: false,
            };
        }

        cancel.cancel();
        Ending {
            job,
            ran: running.await,
            timed_out: true,
        }
    }

    /// Finishes the job, or gives it another turn if the fault may not be its own.
    fn conclude(&self, ending: Ending, turn: Turn, schedule: &mut Schedule) -> Result {
        let Ending {
            job,
            ran,
            timed_out,
        } = ending;
        let (name, timeout) = (&self.jobs[job].name, self.timeout);
        let is_starved = ran
            .as_ref()
            .is_ok_and(|ran| ran.cause == Some(Cause::NoResources));
        let has_crashed = ran.as_ref().is_err_and(|error| error.fault == Fault::Crash);

        if (is_starved && turn.had_company) || (has_crashed && !turn.is_second) {
            schedule.retry_alone(job);
            return Ok(());
        }

        let reason = match ran {
            Ok(ran) if !timed_out => {
                self.finish(job, &ran.facts);
                return Ok(());
            }
            Ok(_) if is_starved => Cause::NoResources
                .explain(&format!(": the cluster gave it no slots in {timeout:?}")),
            Ok(_) => Cause::TimedOut.explain(&format!(
                " after {timeout:?} and was cancelled; --timeout gives it longer"
            )),
            Err(error) if error.fault == Fault::Stuck => {
                self.context.progress.announce(&format!(
                    "`{name}` cannot be cancelled, so its engine is stopped."
                ));
                Cause::TimedOut.explain(&format!(
                    " after {timeout:?} and could not be cancelled, as when a function never returns"
                ))
            }
            Err(error) if has_crashed => {
                let lines = std::iter::once(error.message).chain(error.log);
                Cause::Crashed.explain(&format!(
                    ", also when it ran alone: {}",
                    lines.collect::<Vec<_>>().join("\n")
                ))
            }
            Err(error) => return Err(error),
        };

        // Whatever it printed before it was stopped is no result.
        File::create(self.transcript(job))
            .and_then(|mut file| common::tableau::write_error(&mut file, &reason))
            .cannot("write a transcript")?;
        self.finish(job, &[]);
        Ok(())
    }

    fn finish(&self, job: usize, facts: &[Option<TableFacts>]) {
        let path = self.transcript(job);
        (self.on_event)(Event::Finished(job, Transcript { path: &path, facts }));
        let _ = std::fs::remove_file(path);
    }
}
