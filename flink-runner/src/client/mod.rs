//! The real sql-client of the user's own Flink distribution, which stays unmodified.

mod inspect;
mod session;

use std::path::{Path, PathBuf};
use std::process::Stdio;

use async_trait::async_trait;
use common::scratch::Scratch;
use lab::job::Job;
pub(crate) use session::{Launcher, Pool, Session};
use tokio::io::BufReader;
use tokio_util::sync::CancellationToken;

use crate::embedded::{LOOPBACK, module_flags, speed_flags};
use crate::engine::{Context, Engine, Info, Ran, cores, file_url, unique_name};
use crate::error::{Context as _, Error, Result};
use crate::process::{Group, command};
use crate::rest::Cluster;
use crate::spec::{Kind, Spec};

/// The jars without which sql-client cannot run a lab, and where a distribution has them.
const NEEDED: [(&str, &str); 8] = [
    ("lib", "flink-table-api-java-uber"),
    ("lib", "flink-table-planner"),
    ("lib", "flink-table-runtime"),
    ("lib", "flink-connector-files"),
    ("lib", "flink-csv"),
    ("lib", "flink-json"),
    ("opt", "flink-sql-client"),
    ("opt", "flink-sql-gateway"),
];

pub(crate) struct LocalClient {
    info: Info,
    home: PathBuf,
    cluster: Option<Cluster>,
    is_large: bool,
    pool: Pool<Group>,
    /// Settings, logs and history, which would otherwise land in the distribution.
    folder: Scratch,
}

/// The version of a complete distribution.
fn inspect(home: &Path) -> Result<String> {
    let entries = ["lib", "opt"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(home.join(folder)))
        .flatten()
        .flatten();
    let jars: Vec<String> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let lacks = |what: String| {
        Error::new(format!(
            "{} is not a complete Flink: it lacks {what}",
            home.display()
        ))
        .help("Apache's own archive is complete; the embedded engine needs no --flink-home")
    };
    let version = jars
        .iter()
        .find_map(|jar| jar.strip_prefix("flink-dist-")?.strip_suffix(".jar"))
        .ok_or_else(|| lacks("lib/flink-dist-VERSION.jar".into()))?;
    match NEEDED
        .iter()
        .find(|(_, name)| !jars.iter().any(|jar| jar.starts_with(name)))
    {
        Some((folder, name)) => Err(lacks(format!("{folder}/{name}-{version}.jar"))),
        None if !home.join("bin/sql-client.sh").is_file() => Err(lacks("bin/sql-client.sh".into())),
        None => Ok(version.to_owned()),
    }
}

impl LocalClient {
    pub async fn start(spec: &Spec, context: &Context) -> Result<Self> {
        let home = spec
            .home
            .clone()
            .or_else(|| std::env::var_os("FLINK_HOME").map(PathBuf::from));
        let home = home.ok_or_else(|| {
            Error::new("the sql-client engine needs a Flink distribution")
                .help("name it with --flink-home")
        })?;
        let home = home
            .canonicalize()
            .cannot(format!("open {}", home.display()))?;
        let version = inspect(&home)?;
        if let Some(wanted) = spec.version.as_ref().filter(|wanted| **wanted != version) {
            return Err(Error::new(format!(
                "{} holds Flink {version}, and not {wanted}",
                home.display()
            )));
        }
        let cluster = match &spec.cluster {
            Some(address) => Some(Cluster::reach(address, &*context.progress).await?),
            None => None,
        };
        if let Some(cluster) = cluster
            .as_ref()
            .filter(|cluster| cluster.version != version)
        {
            return Err(Error::new(format!(
                "the cluster runs Flink {}, and {} holds {version}",
                cluster.version,
                home.display()
            )));
        }
        let folder = Scratch::private_folder()?;
        // The distribution's own settings could name a real cluster or store.
        let local = LOOPBACK
            .iter()
            .chain(&[("execution.target", "local"), ("rest.address", "127.0.0.1")])
            .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()));
        let memory = context
            .workload
            .extra_memory()
            .into_iter()
            .flat_map(|memory| memory.settings());
        let settings = cluster
            .as_ref()
            .map_or_else(|| local.chain(memory).collect(), Cluster::settings);
        let config: String = settings
            .iter()
            .map(|(key, value)| format!("{key}: {}\n", sql::quote_literal(value)))
            .collect();
        std::fs::write(folder.path().join("config.yaml"), config)
            .cannot("write Flink's settings")?;
        std::fs::write(
            folder.path().join("log4j-cli.properties"),
            "rootLogger.level = OFF\n",
        )
        .cannot("write Flink's settings")?;
        let concurrency = (cores() / 2).clamp(1, cluster.as_ref().map_or(4, Cluster::concurrency));
        let web_ui = cluster
            .as_ref()
            .map(|cluster| format!("http://{}", cluster.address));
        let room = cluster
            .as_ref()
            .map_or(context.workload.width(), |cluster| cluster.slots);
        let info = Info {
            kind: Kind::SqlClient,
            version,
            web_ui,
            container: None,
            concurrency,
            room,
        };
        Ok(Self {
            info,
            home,
            is_large: context.workload.is_large() && cluster.is_none(),
            cluster,
            pool: Pool::new(Vec::new()),
            folder,
        })
    }
}

#[async_trait]
impl Launcher for LocalClient {
    type Handle = Group;

    async fn launch(&self) -> Result<(Session, Group)> {
        let folder = self.folder.path();
        let flags: Vec<String> = module_flags()
            .chain(
                speed_flags(self.is_large)
                    .iter()
                    .map(|flag| (*flag).to_owned()),
            )
            .collect();
        let (reader, writer) = std::io::pipe().cannot("make a pipe")?;
        let mut client = command("bash");
        client
            .arg(self.home.join("bin/sql-client.sh"))
            .args(["embedded", "-hist", "/dev/null"])
            .current_dir(folder);
        client
            .env(
                "JVM_ARGS",
                flags.join(" ") + " -Djava.io.tmpdir=. -Dfile.encoding=UTF-8",
            )
            .env("LC_ALL", "C.UTF-8");
        client
            .env("FLINK_HOME", &self.home)
            .env("FLINK_CONF_DIR", folder)
            .env("FLINK_LOG_DIR", folder);
        client
            .stdin(Stdio::piped())
            .stderr(writer.try_clone().cannot("make a pipe")?)
            .stdout(writer);
        let mut child = client.spawn().cannot("start sql-client.sh")?;
        let output =
            tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into()).cannot("make a pipe")?;
        let input = child.stdin.take().expect("it is piped");
        Ok((
            Session {
                input: Box::pin(input),
                output: Box::pin(BufReader::new(output)),
            },
            Group(child),
        ))
    }

    async fn end(&self, mut handle: Group) {
        handle.kill().await;
    }
}

#[async_trait]
impl Engine for LocalClient {
    fn info(&self) -> &Info {
        &self.info
    }

    async fn run(&self, job: &Job, transcript: &Path, cancel: &CancellationToken) -> Result<Ran> {
        let name = unique_name();
        let client = async |cancel: &CancellationToken| {
            let stop = async {
                cancel.cancelled().await;
                Ok(())
            };
            self.pool
                .run(self, job, &name, &file_url, transcript, stop)
                .await
        };

        match &self.cluster {
            Some(cluster) => cluster.supervise(&name, transcript, cancel, client).await,
            None => client(cancel).await,
        }
    }

    async fn stop(&self) {
        self.pool.drain(self).await;
    }
}
