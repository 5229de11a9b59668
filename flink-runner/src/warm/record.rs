//! How a warm engine is found.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::io::BufReader;
use tokio::net::UnixStream;

use super::wire::{Request, is_own, receive, send};
use crate::engine::Info;
use crate::error::{Cannot, Error, Fault, Result};
use crate::host::java::Java;
use crate::host::{cache, hostname, user_id};
use crate::spec::{Kind, Spec};

pub(super) type Connection = BufReader<UnixStream>;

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

pub(super) fn record_path(kind: Kind) -> Result<PathBuf> {
    let name = format!("{}-{}-{}.json", kind.name(), user_id(), hostname());
    Ok(cache()?.join("warm").join(name))
}

impl Record {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        [Kind::Embedded, Kind::Docker]
            .into_iter()
            .filter_map(Self::read)
    }

    pub(super) fn read(kind: Kind) -> Option<Self> {
        let path = record_path(kind).ok()?;

        // The record names what to start in its place, so in a shared cache only our own counts.
        if path.metadata().ok()?.uid() != user_id() {
            return None;
        }
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// Whether it is all that `spec` asks for.
    pub(super) fn fits(&self, spec: &Spec) -> bool {
        spec.cluster.is_none()
            && spec.named_kind().is_none_or(|kind| kind == self.info.kind)
            && (spec.version.is_none() || spec.version() == self.info.version)
            && (spec.image.is_none() || spec.image == self.spec.image)
            && (spec.web_port.is_none() || spec.web_port == self.spec.web_port)
    }

    /// Whether it runs another build of this program, or on another JDK than the user's.
    pub(super) fn is_outdated(&self) -> bool {
        let current = Build::current(self.info.kind);
        current.binary != self.build.binary
            || (current.jdk.is_some() && current.jdk != self.build.jdk)
    }

    pub(super) async fn call(&self, request: &Request) -> Result<Connection> {
        let as_crash = |error: Error| error.fault(Fault::Crash);

        let stream = UnixStream::connect(&self.socket).await;
        let mut stream = stream.cannot("reach the warm engine").map_err(as_crash)?;
        if !is_own(&stream) {
            return Err(Error::new("the warm engine's socket is another user's"));
        }

        send(&mut stream, request).await.map_err(as_crash)?;
        Ok(BufReader::new(stream))
    }

    /// A connection that lasts, once the server has agreed to `request`. None if it has died.
    pub(super) async fn open(&self, request: &Request) -> Option<Connection> {
        let mut stream = self.call(request).await.ok()?;

        let answer = receive::<Result>(&mut stream);
        let answer = tokio::time::timeout(Duration::from_secs(5), answer).await;
        matches!(answer, Ok(Ok(Ok(())))).then_some(stream)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_engine_fits_unless_an_option_asks_for_another() {
        let record: Record = serde_json::from_value(serde_json::json!({
            "info": { "kind": "docker", "version": "2.3.0", "concurrency": 1 },
            "pid": 1,
            "idle_seconds": 1,
            "spec": { "image": "mine" },
            "socket": "",
        }))
        .unwrap();
        let fits = |spec| record.fits(&serde_json::from_str(spec).unwrap());

        assert!(fits("{}"));
        assert!(fits(r#"{ "image": "mine", "version": "2.3.0" }"#));
        assert!(!fits(r#"{ "kind": "embedded" }"#));
        assert!(!fits(r#"{ "version": "2.2.1" }"#));
        assert!(!fits(r#"{ "web_port": 8081 }"#));
        assert!(!fits(r#"{ "cluster": "host:1" }"#));
    }
}
