//! An engine that stays up between runs, in a background process that only its owner can reach.

mod server;
mod wire;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use lab::job::Job;
use server::News;
pub use server::serve;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio_util::sync::CancellationToken;
pub use wire::Record;
use wire::{Request, receive, record_path};

use crate::capacity::Workload;
use crate::docker::{self, FIXTURES, SHARED, SQL_CLIENT};
use crate::embedded::Java;
use crate::engine::{self, Context, Engine, Info, Progress, Ran};
use crate::error::{Context as _, Error, Result};
use crate::flink::runtime;
use crate::spec::{Kind, Spec};

/// The hidden command by which this program calls [`serve`].
pub const SERVE: &str = "serve-warm-engine";
pub const DEFAULT_IDLE: Duration = Duration::from_secs(30 * 60);
const KINDS: [Kind; 2] = [Kind::Embedded, Kind::Docker];

struct Warm {
    record: Record,
    _hold: BufReader<UnixStream>,
    interrupt: CancellationToken,
}

#[async_trait]
impl Engine for Warm {
    fn info(&self) -> &Info {
        &self.record.info
    }

    async fn run(&self, job: &Job, transcript: &Path, cancel: &CancellationToken) -> Result<Ran> {
        let mut stream = self
            .record
            .call(&Request::Run {
                job: job.clone(),
                transcript: std::path::absolute(transcript).cannot("find the working folder")?,
            })
            .await?;
        if let Some(answer) = cancel.run_until_cancelled(receive(&mut stream)).await {
            return answer?;
        }

        // After Ctrl-C the server sees to the job by itself.
        let _ = stream.shutdown().await;
        let answer = self
            .interrupt
            .run_until_cancelled(receive(&mut stream))
            .await;
        answer.ok_or_else(Error::interrupt)??
    }

    async fn stop(&self) {}
}

fn fits(record: &Record, spec: &Spec) -> bool {
    let same =
        |asked: &Option<String>, own: Option<&String>| asked.is_none() || asked.as_ref() == own;
    spec.cluster.is_none()
        && spec
            .named_kind()
            .is_none_or(|kind| kind == record.info.kind)
        && same(&spec.version, Some(&record.info.version))
        && same(&spec.image, record.spec.image.as_ref())
        && spec
            .web_port
            .is_none_or(|port| record.spec.web_port == Some(port))
}

/// The warm engine that fits `spec`, if `up` has started one.
pub(crate) async fn attach(spec: &Spec, context: &Context) -> Result<Option<Box<dyn Engine>>> {
    // A warm JVM is tuned for small inputs, and any warm engine sized for a low parallelism.
    let is_too_small = |record: &Record| {
        (context.workload.is_large() && record.info.kind == Kind::Embedded)
            || context.workload.extra_memory().is_some()
    };
    let is_fit = |record: &Record| fits(record, spec) && !is_too_small(record);
    let Some(record) = KINDS.into_iter().filter_map(Record::read).find(is_fit) else {
        return Ok(None);
    };
    Ok(Some(Box::new(
        ensure(&record.spec, record.idle_seconds, context).await?,
    )))
}

/// Finds the warm engine of `spec`, or starts it in place of one that is dead, outdated or of
/// another version.
async fn ensure(spec: &Spec, idle_seconds: u64, context: &Context) -> Result<Warm> {
    let kind = engine::choose(spec, context).await?;
    let spec = &Spec {
        kind: Some(kind),
        ..spec.clone()
    };
    let path = record_path(kind)?.with_extension("lock");
    let lock = std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| std::fs::File::create(&path))
        .cannot("write to the cache")?;
    while lock.try_lock().is_err() {
        context
            .unless_interrupted(tokio::time::sleep(Duration::from_millis(50)).map(Ok))
            .await?;
    }

    let interrupt = context.interrupt.clone();
    if let Some(record) = Record::read(kind) {
        match record.hold().await {
            Some(_) if record.is_outdated() => context.progress.announce(
                "Replacing the warm engine, which is from another build of flink-lab or another JDK.",
            ),
            Some(hold) if fits(&record, spec) => return Ok(Warm { record, _hold: hold, interrupt }),
            Some(_) => {
                context.progress.announce("Replacing the warm engine, which runs another Flink.")
            }
            None => context.progress.announce("The warm engine has died. Starting another."),
        }
        stop(&record).await?;
    }
    spawn(spec, idle_seconds, context).await?;
    let record = Record::read(kind).ok_or_else(|| Error::new("the warm engine did not start"))?;
    Ok(Warm {
        _hold: record
            .hold()
            .await
            .ok_or_else(|| Error::new("the warm engine did not start"))?,
        record,
        interrupt,
    })
}

async fn spawn(spec: &Spec, idle_seconds: u64, context: &Context) -> Result {
    let mut command =
        tokio::process::Command::new(std::env::current_exe().cannot("find this program")?);
    command
        .arg(SERVE)
        .arg(serde_json::json!((spec, idle_seconds)).to_string())
        .env("FLINK_LAB_CACHE", crate::spec::cache()?)
        .current_dir("/");
    // A shim may pick its JDK by the working folder, which the server does not share.
    if let Ok(java) = Java::find() {
        command.env("JAVA_HOME", java.home);
    }

    let mut server = command
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .cannot("start the warm engine")?;
    let mut news = BufReader::new(server.stdout.take().expect("it is piped"));
    let started = context.unless_interrupted(async {
        loop {
            match receive(&mut news).await? {
                News::Announce(message) => context.progress.announce(&message),
                News::Update(message) => context.progress.update(&message),
                News::Started(started) => return started,
            }
        }
    });
    let Err(error) = started.await else {
        return Ok(());
    };
    if let Some(pid) = server
        .id()
        .and_then(|id| rustix::process::Pid::from_raw(id as i32))
    {
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
    }
    let _ = server.wait().await;
    Err(error)
}

async fn stop(record: &Record) -> Result {
    match record.call(&Request::Stop).await {
        Ok(mut stream) => {
            drop(tokio::time::timeout(Duration::from_secs(60), stream.read_u8()).await)
        }
        Err(_) => drop(std::fs::remove_file(&record.socket)),
    }
    let _ = std::fs::remove_file(record_path(record.info.kind)?);
    if record.info.kind == Kind::Docker {
        docker::remove_orphans(&docker::connect().await?).await?;
    }
    Ok(())
}

pub fn up(spec: &Spec, idle: Duration, progress: Arc<dyn Progress>) -> Result<Record> {
    let (runtime, context) = runtime(progress, Workload::default())?;
    runtime.block_on(async { Ok(ensure(spec, idle.as_secs().max(1), &context).await?.record) })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Up,
    /// It is from another build of this program, or runs on another JDK.
    Outdated,
    Dead,
}

pub fn status(progress: Arc<dyn Progress>) -> Result<Vec<(Record, State)>> {
    let (runtime, _) = runtime(progress, Workload::default())?;
    let check = |record: Record| {
        let state = match runtime.block_on(async { record.hold().await.is_some() }) {
            false => State::Dead,
            true if record.is_outdated() => State::Outdated,
            true => State::Up,
        };
        (record, state)
    };
    Ok(KINDS
        .into_iter()
        .filter_map(Record::read)
        .map(check)
        .collect())
}

/// Stops the warm engines, or the one of `only`. Also returns how many things killed runs had left in Docker.
pub fn down(only: Option<Kind>, progress: Arc<dyn Progress>) -> Result<(Vec<Record>, usize)> {
    let is_meant = |kind: &Kind| only.is_none_or(|only| only == *kind);
    let records: Vec<Record> = KINDS
        .into_iter()
        .filter(is_meant)
        .filter_map(Record::read)
        .collect();
    runtime(progress, Workload::default())?.0.block_on(async {
        for record in &records {
            stop(record).await?;
        }
        match docker::connect().await {
            Ok(docker) if is_meant(&Kind::Docker) => {
                Ok((records, docker::remove_orphans(&docker).await?))
            }
            Err(error) if only == Some(Kind::Docker) => Err(error),
            _ => Ok((records, 0)),
        }
    })
}

/// Opens the real sql-client on the warm Docker cluster, with `data` as its folder `data`.
pub fn shell(
    spec: &Spec,
    data: Vec<PathBuf>,
    progress: Arc<dyn Progress>,
    on_ready: impl FnOnce(&Record),
) -> Result {
    let (runtime, context) = runtime(progress, Workload::default())?;
    let client =
        which::which("docker").map_err(|_| Error::new("`shell` needs the `docker` command"))?;
    runtime.block_on(async {
        let warm = ensure(
            &Spec {
                kind: Some(Kind::Docker),
                ..spec.clone()
            },
            DEFAULT_IDLE.as_secs(),
            &context,
        )
        .await?;
        let container = warm.record.info.container.clone().unwrap_or_default();
        let files = data
            .into_iter()
            .map(|folder| (folder, Path::new(FIXTURES).join("data")))
            .collect();
        docker::upload(&docker::connect().await?, &container, SHARED, files).await?;
        on_ready(&warm.record);
        let flags = if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
            "-it"
        } else {
            "-i"
        };
        let mut command = tokio::process::Command::new(client);
        command.args([
            "exec",
            flags,
            &container,
            SQL_CLIENT,
            "embedded",
            "-hist",
            "/tmp/history",
            "-Drest.address=localhost",
            "-Dsql-client.execution.result-mode=tableau",
        ]);
        command.status().await.map(drop).cannot("run `docker exec`")
    })
}
