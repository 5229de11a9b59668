//! How a warm engine is found and spoken to: one JSON line each way, on a private Unix socket.

use std::path::PathBuf;

use lab::job::Job;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::embedded::Java;
use crate::engine::Info;
use crate::error::{Context, Error, Fault, Result};
use crate::spec::{Kind, Spec};

/// What a warm engine leaves in the cache. It stays if the engine dies, so that it can be replaced.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub info: Info,
    pub pid: u32,
    pub idle_seconds: u64,
    pub(super) spec: Spec,
    pub(super) socket: PathBuf,
    #[serde(default)]
    pub(super) build: Build,
}

/// The programs that a warm engine runs, which may be replaced on disk while it is up.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Build {
    binary: String,
    jdk: Option<String>,
}

impl Build {
    /// That of an engine which would be started now.
    pub fn current(kind: Kind) -> Self {
        let binary = std::env::current_exe().and_then(|path| path.metadata());
        let stamp = |file: std::fs::Metadata| format!("{} {:?}", file.len(), file.modified().ok());
        let java = (kind == Kind::Embedded)
            .then(Java::find)
            .and_then(Result::ok);
        Self {
            binary: binary.map(stamp).unwrap_or_default(),
            jdk: java.map(|java| java.identity()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Keeps the engine from idling for as long as the connection is open.
    Hold,
    /// Closing the connection cancels the job.
    Run { job: Job, transcript: PathBuf },
    /// The connection closes once all is cleaned up.
    Stop,
}

pub(super) fn record_path(kind: Kind) -> Result<PathBuf> {
    let (user, host) = (rustix::process::getuid().as_raw(), rustix::system::uname());
    Ok(crate::spec::cache()?.join(format!(
        "warm/{}-{user}-{}.json",
        kind.name(),
        host.nodename().to_string_lossy()
    )))
}

pub(super) fn is_own(stream: &UnixStream) -> bool {
    stream
        .peer_cred()
        .is_ok_and(|peer| peer.uid() == rustix::process::getuid().as_raw())
}

pub(super) async fn send(to: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> Result {
    let line = serde_json::to_string(message).cannot("speak to the warm engine")? + "\n";
    to.write_all(line.as_bytes())
        .await
        .cannot("speak to the warm engine")
}

pub(super) async fn receive<T: DeserializeOwned>(
    from: &mut (impl AsyncBufRead + Unpin),
) -> Result<T> {
    let mut line = String::new();
    let _ = from.read_line(&mut line).await;
    serde_json::from_str(&line)
        .map_err(|_| Error::new("the warm engine has stopped").fault(Fault::Crash))
}

impl Record {
    pub(super) fn read(kind: Kind) -> Option<Self> {
        let path = record_path(kind).ok()?;
        // The record names what to start in its place, so in a shared cache only our own counts.
        let is_ours = std::os::unix::fs::MetadataExt::uid(&path.metadata().ok()?)
            == rustix::process::getuid().as_raw();
        serde_json::from_slice(&std::fs::read(path).ok()?)
            .ok()
            .filter(|_| is_ours)
    }

    /// Whether it runs another build of this program, or on another JDK than the user's.
    pub(super) fn is_outdated(&self) -> bool {
        let current = Build::current(self.info.kind);
        current.binary != self.build.binary
            || (current.jdk.is_some() && current.jdk != self.build.jdk)
    }

    pub(super) async fn call(&self, request: &Request) -> Result<BufReader<UnixStream>> {
        let stream = UnixStream::connect(&self.socket)
            .await
            .cannot("reach the warm engine");
        let stream = stream.map_err(|error| error.fault(Fault::Crash))?;
        let mut stream = Some(stream)
            .filter(is_own)
            .ok_or_else(|| Error::new("the warm engine's socket is another user's"))?;
        send(&mut stream, request)
            .await
            .map_err(|error| error.fault(Fault::Crash))?;
        Ok(BufReader::new(stream))
    }

    /// None if it has died.
    pub(super) async fn hold(&self) -> Option<BufReader<UnixStream>> {
        let mut stream = self.call(&Request::Hold).await.ok()?;
        let answer = tokio::time::timeout(
            std::time::Duration::from_secs(5),
            receive::<Result>(&mut stream),
        )
        .await;
        matches!(answer, Ok(Ok(Ok(())))).then_some(stream)
    }
}
