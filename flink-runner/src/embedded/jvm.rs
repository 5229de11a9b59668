//! One JVM that runs the driver.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use common::scratch::Scratch;
use lab::job::Job;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdin;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::install::Installation;
use super::java::{module_flags, speed_flags};
use super::protocol;
use crate::engine::{CANCEL_GRACE, Ran, unique_name};
use crate::error::{Context, Error, Fault, Result};
use crate::process::{Group, command};

const LOG: &str = "jvm.log";

pub(super) struct Jvm {
    process: tokio::sync::Mutex<Group>,
    requests: tokio::sync::Mutex<ChildStdin>,
    /// By the name of the spool.
    waiting: Arc<Mutex<HashMap<String, oneshot::Sender<()>>>>,
    ended: CancellationToken,
    folder: Scratch,
}

impl Jvm {
    /// Returns at once: the first jobs are planned while the cluster starts.
    pub fn start(
        installation: &Installation,
        archive_flag: &str,
        is_large: bool,
        settings: &[(String, String)],
    ) -> Result<Self> {
        let folder = Scratch::private_folder()?;
        let mut java = command(installation.java.tool("java"));
        java.args([
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-Xlog:disable",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:+DisplayVMOutputToStderr",
            "-XX:MaxRAMPercentage=50",
            "-Xms256m",
        ]);
        java.args([
            "-Dfile.encoding=UTF-8",
            "-Duser.timezone=UTC",
            "-Duser.language=en",
            "-Duser.country=US",
            archive_flag,
        ]);
        java.arg(format!("-Djava.io.tmpdir={}", folder.path().display()))
            .args(module_flags())
            .args(speed_flags(is_large));
        java.arg("-cp")
            .arg(installation.class_path()?)
            .arg("Driver")
            .args(settings.iter().flat_map(|(key, value)| [key, value]));
        java.env("LC_ALL", "C.UTF-8")
            .current_dir(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = File::create(folder.path().join(LOG))
            .and_then(|log| java.stderr(log).spawn())
            .cannot("start Java")?;
        let (requests, replies) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .expect("both are piped");
        let jvm = Self {
            process: Group(child).into(),
            requests: requests.into(),
            waiting: Arc::default(),
            ended: CancellationToken::new(),
            folder,
        };
        let (waiting, ended) = (Arc::clone(&jvm.waiting), jvm.ended.clone());
        tokio::spawn(async move {
            let mut replies = BufReader::new(replies).lines();
            while let Ok(Some(reply)) = replies.next_line().await {
                let sender = reply
                    .strip_prefix("done ")
                    .and_then(|name| waiting.lock().ok()?.remove(name));
                sender.map(|sender| sender.send(()));
            }
            ended.cancel();
        });
        Ok(jvm)
    }

    async fn send(&self, spool: &Path, orders: &[String]) {
        // If the pipe is closed the JVM has died, and `death` says why.
        let _ = self
            .requests
            .lock()
            .await
            .write_all(&protocol::encode(spool, orders))
            .await;
    }

    /// After `interrupt` the JVM is about to be stopped, so a cancelled job is not waited for.
    pub async fn run(
        &self,
        job: &Job,
        transcript: &Path,
        cancel: &CancellationToken,
        interrupt: &CancellationToken,
    ) -> Result<Ran> {
        let (name, (sender, mut done)) = (unique_name(), oneshot::channel());
        let (spool, (orders, modes)) = (self.folder.path().join(&name), protocol::orders(job));
        self.waiting
            .lock()
            .cannot("reach the JVM")?
            .insert(name, sender);
        self.send(&spool, &orders).await;
        let written = tokio::select! {
            death = self.death() => Err(death),
            _ = &mut done => {
                let (spool, transcript) = (spool.clone(), transcript.to_owned());
                let write = tokio::task::spawn_blocking(move || protocol::write_transcript(&spool, &modes, &transcript));
                write.await.cannot("write a transcript")?.cannot("write a transcript")
            }
            () = cancel.cancelled() => {
                self.send(&spool, &[]).await;
                let ended = tokio::time::timeout(CANCEL_GRACE, interrupt.run_until_cancelled(done));
                ended.await.map(|_| Ran::default()).map_err(|_| Error::stuck())
            }
        };
        let _ = std::fs::remove_file(&spool);
        written
    }

    pub async fn death(&self) -> Error {
        self.ended.cancelled().await;
        let status = match self.process.lock().await.0.wait().await {
            Ok(status) => status,
            Err(error) => return Error::new(format!("Flink's JVM is gone: {error}")),
        };

        let code = status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap_or_default();
        let log = std::fs::read(self.folder.path().join(LOG)).unwrap_or_default();
        Error::new(format!("Flink's JVM ended by itself ({status})"))
            .fault(Fault::of_exit(code.into()))
            .log(&String::from_utf8_lossy(&log))
    }

    pub async fn kill(&self) {
        self.process.lock().await.kill().await;
    }

    /// Lets the JVM end in its own time, as it must to write a class-data archive.
    pub async fn exit(self) -> bool {
        drop(self.requests);
        self.process
            .into_inner()
            .0
            .wait()
            .await
            .is_ok_and(|status| status.success())
    }
}
