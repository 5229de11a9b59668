//! The background process that owns a warm engine.

use std::io::Write;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use common::scratch::Scratch;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use tokio::io::{AsyncReadExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::sync::CancellationToken;
use tracing::info_span;

use super::record::{Build, Connection, Record, record_path};
use super::wire::{Launch, News, Request, is_own, receive, send};
use crate::capacity::Workload;
use crate::context::{Context, Progress, runtime};
use crate::engine::Engine;
use crate::engines::{self, practice_jobs};
use crate::error::{Cannot, Error, Result};
use crate::log::{FlinkLog, Follower, Relay};
use crate::spec::Kind;

/// Standard output is a pipe to the command that started us, and never a terminal.
fn tell_starter(news: &News) {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(news));
}

struct ToStarter;

impl Progress for ToStarter {
    fn announce(&self, message: &str) {
        tell_starter(&News::Announce(message.to_owned()));
    }

    fn update(&self, message: &str) {
        tell_starter(&News::Update(message.to_owned()));
    }
}

/// Runs until it is stopped, idle or dead. `launch` is the argument of [`super::SERVE`], and
/// `relay` is what this process logs to.
pub fn serve(launch: &str, relay: Relay) -> Result {
    let launch: Launch = serde_json::from_str(launch).cannot("read the orders")?;
    let _ = rustix::process::setsid();

    let log = FlinkLog::Relayed(relay.clone());
    let context = Context::new(Arc::new(ToStarter), Workload::default(), log);
    let served = runtime()?.block_on(async {
        let folder = Scratch::private_folder()?;
        let build = Build::current(launch.spec.kind.unwrap_or(Kind::Embedded));
        let engine = start(&launch, folder.path(), &relay, &context).await?;

        let server = Server {
            engine: &*engine,
            relay: &relay,
            stop: &context.interrupt,
        };
        let waiting = server.listen(launch, build, folder.path()).await;

        // Those who asked for the end hear of it when their connections close, after the clean-up.
        engine.stop().await;
        drop((engine, folder));
        waiting.map(drop)
    });

    served.inspect_err(|error| tell_starter(&News::Started(Err(error.clone()))))
}

/// An engine that is warmed up. Meanwhile the starter hears the log, if it wants to.
async fn start(
    launch: &Launch,
    folder: &Path,
    relay: &Relay,
    context: &Context,
) -> Result<Box<dyn Engine>> {
    let has_ended = CancellationToken::new();
    let follower = launch.is_followed.then(|| relay.follow());

    let forward = async {
        let Some(mut follower) = follower else { return };
        while let Some(entry) = follower.next(has_ended.cancelled()).await {
            tell_starter(&News::Log(entry));
        }
    };
    let start = async {
        let _end = has_ended.drop_guard_ref();
        let engine = engines::start(&launch.spec, context).await?;
        if let Err(error) = warm_up(&*engine, folder, context).await {
            engine.stop().await;
            return Err(error);
        }
        Ok(engine)
    };
    tokio::join!(start, forward).0
}

/// So that the first real run finds its classes loaded and compiled.
async fn warm_up(engine: &dyn Engine, folder: &Path, context: &Context) -> Result {
    let _phase = info_span!("warming up");
    context.progress.update("warming up");

    let transcript = folder.join("transcript");
    let mut jobs = practice_jobs(&folder.join("lab"))?;
    let mut rounds = 3;
    if engine.info().kind != Kind::Embedded {
        jobs.truncate(1);
        rounds = 1;
    }

    for _ in 0..rounds {
        let run = |job| engine.run(job, &transcript, &context.interrupt);
        try_join_all(jobs.iter().map(run)).await?;
    }

    if context.interrupt.is_cancelled() {
        return Err(Error::interrupt());
    }
    Ok(())
}

struct Server<'a> {
    engine: &'a dyn Engine,
    relay: &'a Relay,
    stop: &'a CancellationToken,
}

/// A call after which the server ends.
enum LastCall {
    /// The caller waits for the end on this connection.
    Stop(Connection),
    /// Its job has broken the engine. The record stays, so that the next run replaces it.
    Broken,
}

impl Server<'_> {
    /// Returns the connections that wait for the end.
    async fn listen(&self, launch: Launch, build: Build, folder: &Path) -> Result<Vec<Connection>> {
        let info = self.engine.info();
        let record = Record {
            info: info.clone(),
            pid: std::process::id(),
            idle_seconds: launch.idle_seconds,
            spec: launch.spec,
            socket: folder.join("socket"),
            build,
        };

        let listener = UnixListener::bind(&record.socket).cannot("open a socket")?;
        let path = record_path(info.kind)?;
        common::files::write_text(&path, &serde_json::json!(record).to_string())?;
        tell_starter(&News::Started(Ok(())));

        let idle = Duration::from_secs(record.idle_seconds);
        let mut death = self.engine.death();
        let mut calls = FuturesUnordered::new();
        let mut waiting = Vec::new();
        loop {
            tokio::select! {
                biased;
                _ = &mut death => return Ok(waiting),
                Ok((stream, _)) = listener.accept() => {
                    if is_own(&stream) {
                        calls.push(self.answer(stream));
                    }
                }
                Some(answered) = calls.next() => match answered {
                    Some(LastCall::Stop(stream)) => waiting.push(stream),
                    Some(LastCall::Broken) => return Ok(waiting),
                    None => {}
                },
                () = self.stop.cancelled() => break,
                () = tokio::time::sleep(idle), if calls.is_empty() => break,
            }
        }

        let _ = std::fs::remove_file(path);
        Ok(waiting)
    }

    async fn answer(&self, stream: UnixStream) -> Option<LastCall> {
        const AGREED: Result = Ok(());
        let mut stream = BufReader::new(stream);

        match receive(&mut stream).await.ok()? {
            Request::Stop => {
                self.stop.cancel();
                return Some(LastCall::Stop(stream));
            }
            Request::Hold => {
                send(&mut stream, &AGREED).await.ok()?;
                let _ = stream.read_u8().await;
            }
            Request::Follow => {
                let follower = self.relay.follow();
                send(&mut stream, &AGREED).await.ok()?;
                // In a task of its own it can still send the last lines of an engine that has died.
                tokio::spawn(send_log(follower, stream.into_inner()));
            }
            Request::Run {
                job,
                transcript,
                secrets,
            } => {
                common::log::conceal(&secrets);

                let cancel = CancellationToken::new();
                let mut running = self.engine.run(&job, &transcript, &cancel);
                let ran = tokio::select! {
                    ran = &mut running => ran,
                    _ = stream.read_u8() => {
                        cancel.cancel();
                        running.await
                    }
                };

                let _ = send(&mut stream, &ran).await;
                if ran.is_err_and(|error| error.breaks_engine()) {
                    return Some(LastCall::Broken);
                }
            }
        }
        None
    }
}

async fn send_log(mut follower: Follower, mut stream: UnixStream) -> Result {
    let (mut caller, mut out) = stream.split();
    let mut closed = pin!(caller.read_u8());

    while let Some(entry) = follower.next(&mut closed).await {
        send(&mut out, &entry).await?;
    }
    Ok(())
}
