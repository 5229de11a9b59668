//! The background process that owns a warm engine.

use std::sync::Arc;
use std::time::Duration;

use common::scratch::Scratch;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::sync::CancellationToken;

use super::wire::{Build, Record, Request, is_own, receive, record_path, send};
use crate::capacity::Workload;
use crate::engine::{self, Context, Engine, Progress};
use crate::error::{Context as _, Error, Result};
use crate::spec::{Kind, Spec};

/// What the server tells the command that started it, a line each on standard output.
#[derive(Serialize, Deserialize)]
pub(super) enum News {
    Announce(String),
    Update(String),
    Started(Result),
}

struct ToStarter;

impl ToStarter {
    fn tell(news: &News) {
        use std::io::Write;
        let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(news));
    }
}

impl Progress for ToStarter {
    fn announce(&self, message: &str) {
        Self::tell(&News::Announce(message.to_owned()));
    }

    fn update(&self, message: &str) {
        Self::tell(&News::Update(message.to_owned()));
    }
}

/// Runs until it is stopped, idle or dead. `orders` is what [`super::up`] passes.
pub fn serve(orders: &str) -> Result {
    let (spec, idle_seconds): (Spec, u64) =
        serde_json::from_str(orders).cannot("read the orders")?;
    let _ = rustix::process::setsid();
    let (runtime, context) = crate::flink::runtime(Arc::new(ToStarter), Workload::default())?;
    let served = runtime.block_on(async {
        let engine = engine::start(&spec, &context).await?;
        let served = listen(&*engine, spec, idle_seconds, &context).await;
        engine.stop().await;
        drop(engine);
        served.map(drop)
    });
    served.inspect_err(|error| ToStarter::tell(&News::Started(Err(error.clone()))))
}

/// So that the first real run finds its classes loaded and compiled.
async fn warm_up(engine: &dyn Engine, folder: &std::path::Path, context: &Context) -> Result {
    context.progress.update("warming up");
    let (jobs, transcript) = (
        crate::embedded::practice_jobs(&folder.join("lab"))?,
        folder.join("transcript"),
    );
    let (rounds, jobs) = if engine.info().kind == Kind::Embedded {
        (3, &jobs[..])
    } else {
        (1, &jobs[..1])
    };
    for _ in 0..rounds {
        futures_util::future::try_join_all(
            jobs.iter()
                .map(|job| engine.run(job, &transcript, &context.interrupt)),
        )
        .await?;
    }
    if context.interrupt.is_cancelled() {
        Err(Error::interrupt())
    } else {
        Ok(())
    }
}

/// Returns the connections that wait for the end.
async fn listen(
    engine: &dyn Engine,
    spec: Spec,
    idle_seconds: u64,
    context: &Context,
) -> Result<Vec<BufReader<UnixStream>>> {
    let build = Build::current(engine.info().kind);
    let folder = Scratch::private_folder()?;
    warm_up(engine, folder.path(), context).await?;
    let record = Record {
        info: engine.info().clone(),
        pid: std::process::id(),
        idle_seconds,
        spec,
        socket: folder.path().join("socket"),
        build,
    };
    let (listener, path) = (
        UnixListener::bind(&record.socket).cannot("open a socket")?,
        record_path(record.info.kind)?,
    );
    common::files::write_text(&path, &serde_json::json!(record).to_string())?;
    ToStarter::tell(&News::Started(Ok(())));
    let (mut calls, mut death) = (FuturesUnordered::new(), engine.death());
    let mut waiting = Vec::new();
    loop {
        tokio::select! {
            biased;
            _ = &mut death => return Ok(waiting),
            Ok((stream, _)) = listener.accept() => calls.extend(is_own(&stream).then(|| answer(engine, stream, &context.interrupt))),
            Some(answered) = calls.next() => match answered {
                Some(Answered::Stop(stream)) => waiting.push(stream),
                Some(Answered::Broken) => return Ok(waiting),
                None => {}
            },
            () = context.interrupt.cancelled() => break,
            () = tokio::time::sleep(Duration::from_secs(idle_seconds)), if calls.is_empty() => break,
        }
    }
    let _ = std::fs::remove_file(path);
    Ok(waiting)
}

/// A call after which the server ends.
enum Answered {
    /// The caller waits for the end on this connection.
    Stop(BufReader<UnixStream>),
    /// Its job has broken the engine. The record stays, so that the next run replaces it.
    Broken,
}

async fn answer(
    engine: &dyn Engine,
    stream: UnixStream,
    stop: &CancellationToken,
) -> Option<Answered> {
    let mut stream = BufReader::new(stream);
    match receive(&mut stream).await.ok()? {
        Request::Stop => {
            stop.cancel();
            return Some(Answered::Stop(stream));
        }
        Request::Hold => {
            send(&mut stream, &Ok::<(), Error>(())).await.ok()?;
            let _ = stream.read_u8().await;
        }
        Request::Run { job, transcript } => {
            let cancel = CancellationToken::new();
            let mut running = engine.run(&job, &transcript, &cancel);
            let ran = tokio::select! {
                ran = &mut running => ran,
                _ = stream.read_u8() => {
                    cancel.cancel();
                    running.await
                }
            };

            let _ = send(&mut stream, &ran).await;
            if ran.is_err_and(|error| error.breaks_engine()) {
                return Some(Answered::Broken);
            }
        }
    }
    None
}
