//! Flink in one JVM of our own: a shared MiniCluster, or a client of the user's cluster.

mod install;
mod java;
mod jvm;
mod protocol;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use install::Installation;
pub(crate) use java::{Java, module_flags, speed_flags};
use jvm::Jvm;
use lab::fixture::Fixtures;
use lab::job::{Job, JobStatement};
use lab::program::Program;
use lab::project::Lab;
use tokio_util::sync::CancellationToken;

use crate::capacity::{MAX_WIDTH, Workload};
use crate::engine::{Context, Engine, Info, Ran, cores, unique_name};
use crate::error::{Context as _, Error, Result};
use crate::rest::Cluster;
use crate::spec::{Kind, Spec};

/// Every port is a free one on loopback.
pub(crate) const LOOPBACK: [(&str, &str); 5] = [
    ("jobmanager.bind-host", "127.0.0.1"),
    ("jobmanager.rpc.address", "127.0.0.1"),
    ("taskmanager.bind-host", "127.0.0.1"),
    ("taskmanager.host", "127.0.0.1"),
    ("rest.bind-address", "127.0.0.1"),
];

const MINI_CLUSTER: [(&str, &str); 9] = [
    ("execution.target", "flink-lab"),
    ("rest.address", "127.0.0.1"),
    ("rest.bind-port", "0"),
    // 128 MiB a slot, taken only when an operator uses it.
    ("taskmanager.memory.managed.size", "16g"),
    ("taskmanager.network.sort-shuffle.min-buffers", "64"),
    ("slot.request.timeout", "20000"),
    ("slot.idle.timeout", "1000"),
    ("heartbeat.timeout", "3600000"),
    // A task that cannot be cancelled would otherwise end the TaskManager under the other jobs.
    ("task.cancellation.timeout", "0"),
];

pub(crate) struct Embedded {
    info: Info,
    jvm: Jvm,
    cluster: Option<Cluster>,
    interrupt: CancellationToken,
}

fn mini_cluster(workload: Workload) -> Vec<(String, String)> {
    let mut settings = workload
        .extra_memory()
        .map(|memory| memory.settings())
        .unwrap_or_default();
    settings.push((
        "taskmanager.numberOfTaskSlots".into(),
        MAX_WIDTH.to_string(),
    ));

    let fixed = LOOPBACK.iter().chain(&MINI_CLUSTER);
    settings.extend(fixed.map(|(key, value)| ((*key).to_owned(), (*value).to_owned())));
    settings
}

impl Embedded {
    pub async fn start(spec: &Spec, context: &Context) -> Result<Self> {
        let cluster = match &spec.cluster {
            Some(address) => Some(Cluster::reach(address, &*context.progress).await?),
            None => None,
        };
        let version = spec
            .version
            .as_deref()
            .or(cluster.as_ref().map(|cluster| &*cluster.version))
            .unwrap_or(spec.version());
        if let Some(cluster) = cluster
            .as_ref()
            .filter(|cluster| cluster.version != version)
        {
            return Err(Error::new(format!(
                "the cluster runs Flink {}, and not {version}",
                cluster.version
            ))
            .help("leave --flink-version out"));
        }
        let installation = Installation::ensure(version, context).await?;
        let archive = archive(&installation, context).await?;
        let settings = cluster
            .as_ref()
            .map_or_else(|| mini_cluster(context.workload), Cluster::settings);
        let jvm = Jvm::start(
            &installation,
            &format!("-XX:SharedArchiveFile={}", archive.display()),
            context.workload.is_large() && cluster.is_none(),
            &settings,
        )?;
        let concurrency = cluster
            .as_ref()
            .map_or(cores().clamp(8, 16), Cluster::concurrency);
        let room = cluster
            .as_ref()
            .map_or(context.workload.width().max(concurrency), |cluster| {
                cluster.slots
            });
        let web_ui = cluster
            .as_ref()
            .map(|cluster| format!("http://{}", cluster.address));
        Ok(Self {
            info: Info {
                kind: Kind::Embedded,
                version: version.to_owned(),
                web_ui,
                container: None,
                concurrency,
                room,
            },
            jvm,
            cluster,
            interrupt: context.interrupt.clone(),
        })
    }
}

/// The built-in lab's jobs, spelled so that every version runs them, with their data in `folder`.
pub(crate) fn practice_jobs(folder: &Path) -> Result<Vec<Job>> {
    lab::builtin::write(folder, None)?;
    let job = |step: &lab::project::Step| {
        let text = std::fs::read_to_string(&step.script).cannot("read the built-in lab")?;
        let wrap = |line: &str| match line
            .split_once("FROM ")
            .filter(|_| line.contains("DESCRIPTOR"))
        {
            Some((before, call)) => format!("{before}FROM TABLE({call})\n"),
            None => format!("{line}\n"),
        };
        let script = common::source::SourceFile::new(
            &step.script,
            text.lines().map(wrap).collect::<String>(),
        );
        Ok(Program::compile(step, script, &mut Fixtures::default())?.job)
    };
    Lab::load(folder)?.steps.iter().map(job).collect()
}

/// The classes that a run loads, parsed ahead of time. A JVM that cannot use the file ignores it.
async fn archive(installation: &Installation, context: &Context) -> Result<PathBuf> {
    let archive = installation.build.join("classes.jsa");
    if archive.exists() {
        return Ok(archive);
    }
    let (scratch, _lock) = install::stage(&installation.build, context).await?;
    if !archive.exists() {
        context
            .progress
            .announce("Preparing Java to start Flink quickly. This happens once.");
        let draft = scratch.path().join("classes.jsa");
        let jvm = Jvm::start(
            installation,
            &format!("-XX:ArchiveClassesAtExit={}", draft.display()),
            false,
            &mini_cluster(Workload::default()),
        )?;
        let (jobs, transcript) = (
            practice_jobs(&scratch.path().join("lab"))?,
            scratch.path().join("transcript"),
        );
        futures_util::future::try_join_all(
            jobs.iter()
                .map(|job| jvm.run(job, &transcript, &context.interrupt, &context.interrupt)),
        )
        .await?;
        let is_made = jvm.exit().await && draft.exists();
        if is_made {
            std::fs::rename(&draft, &archive)
        } else {
            std::fs::write(&archive, "")
        }
        .cannot("write to the cache")?;
    }
    Ok(archive)
}

#[async_trait]
impl Engine for Embedded {
    fn info(&self) -> &Info {
        &self.info
    }

    async fn run(&self, job: &Job, transcript: &Path, cancel: &CancellationToken) -> Result<Ran> {
        let Some(cluster) = &self.cluster else {
            return self.jvm.run(job, transcript, cancel, &self.interrupt).await;
        };

        let (mut job, name) = (job.clone(), unique_name());
        job.statements
            .insert(0, JobStatement::set("pipeline.name", &name));
        // Even after Ctrl-C, a job that is still being submitted must be cancelled on the cluster.
        let patient = CancellationToken::new();
        let client =
            async |stop: &CancellationToken| self.jvm.run(&job, transcript, stop, &patient).await;
        cluster.supervise(&name, transcript, cancel, client).await
    }

    async fn death(&self) -> Error {
        self.jvm.death().await
    }

    async fn stop(&self) {
        self.jvm.kill().await;
    }
}
