//! The calls to Docker's daemon that have nothing to do with Flink.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bollard::container::LogOutput;
use bollard::exec::{CreateExecOptions, StartExecResults};
use bollard::{Docker, query_parameters as query};
use futures_util::{Stream, StreamExt, TryStreamExt};
use tokio::io::{AsyncBufRead, AsyncReadExt};
use tokio_util::io::{ReaderStream, StreamReader};
use tracing::info_span;

use crate::context::Context;
use crate::error::{Cannot, Error, Fault, Result};

/// What a process in a container prints.
pub(super) type Printed = std::pin::Pin<Box<dyn AsyncBufRead + Send>>;

pub(super) fn printed(
    pieces: impl Stream<Item = Result<LogOutput, bollard::errors::Error>> + Send + 'static,
) -> Printed {
    let bytes = pieces
        .map_ok(LogOutput::into_bytes)
        .map_err(io::Error::other);
    Box::pin(StreamReader::new(bytes))
}

pub(crate) async fn connect() -> Result<Docker> {
    let connect = async { Docker::connect_with_defaults()?.negotiate_version().await };
    let answer = tokio::time::timeout(Duration::from_secs(10), connect).await;

    answer
        .cannot("reach Docker")
        .and_then(|docker| docker.cannot("reach Docker"))
        .map_err(|error| error.help("start the Docker daemon, or name it in DOCKER_HOST"))
}

pub(super) async fn ensure_image(docker: &Docker, image: &str, context: &Context) -> Result {
    let inspected = docker.inspect_image(image, None::<query::InspectImageOptions>);
    if inspected.await.is_ok() {
        return Ok(());
    }
    if std::env::var_os("FLINK_LAB_NO_PULL").is_some() {
        return Err(Error::new(format!(
            "Docker has no image {image}, and FLINK_LAB_NO_PULL forbids pulling it"
        )));
    }

    let _phase = info_span!("pulling the image", image);
    context
        .progress
        .announce(&format!("Pulling {image}. This happens once."));

    // With no tag, Docker would pull every one.
    let has_tag = image
        .rsplit('/')
        .next()
        .is_some_and(|name| name.contains([':', '@']));
    let options = query::CreateImageOptionsBuilder::new()
        .from_image(image)
        .tag(if has_tag { "" } else { "latest" });
    let mut pull = docker.create_image(Some(options.build()), None, None);

    let mut layers = HashMap::new();
    while let Some(news) = pull.next().await {
        let news = news
            .cannot(format!("pull the image {image}"))
            .map_err(|error| error.help("--image names another"))?;
        if news.status.as_deref() == Some("Downloading")
            && let Some(bytes) = news.progress_detail.and_then(|detail| detail.current)
        {
            layers.insert(news.id, bytes);
        }

        let megabytes = layers.values().sum::<i64>() / 1_000_000;
        context
            .progress
            .update(&format!("pulling {image}: {megabytes} MB"));
    }
    Ok(())
}

/// Starts a command, and returns its standard output.
pub(super) async fn exec(docker: &Docker, container: &str, command: &[&str]) -> Result<Printed> {
    const WHAT: &str = "run a command in a container";

    let options = CreateExecOptions {
        cmd: Some(command.to_vec()),
        attach_stdout: Some(true),
        ..Default::default()
    };
    let created = docker.create_exec(container, options).await.cannot(WHAT)?;

    match docker.start_exec(&created.id, None).await.cannot(WHAT)? {
        StartExecResults::Attached { output, .. } => Ok(printed(output)),
        StartExecResults::Detached => Ok(Box::pin(tokio::io::empty())),
    }
}

/// The last lines that a container has printed, and if it `follows`, all that come after them.
pub(super) fn output(docker: &Docker, container: &str, follows: bool) -> Printed {
    let options = query::LogsOptionsBuilder::new()
        .stdout(true)
        .stderr(true)
        .tail("200")
        .follow(follows);
    printed(docker.logs(container, Some(options.build())))
}

/// All that comes before the end, or before an error.
pub(super) async fn read_all(mut printed: Printed) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = printed.read_to_end(&mut bytes).await;
    bytes
}

/// Why a container has stopped. None while it runs.
pub(super) async fn failure(docker: &Docker, container: &str, title: &str) -> Option<Error> {
    let state = match docker.inspect_container(container, None).await {
        Ok(inspected) => inspected.state?,
        Err(error) => return Some(Error::new(format!("the {title} is gone: {error}"))),
    };
    if state.running == Some(true) {
        return None;
    }

    let code = state.exit_code.unwrap_or_default();
    let cause = match (state.oom_killed, code) {
        (Some(true), _) => "ran out of memory".to_owned(),
        (_, 137) => "was killed".to_owned(),
        (_, code) => format!("stopped with exit code {code}"),
    };

    let log = read_all(output(docker, container, false)).await;
    let error = Error::new(format!("the {title} {cause}")).fault(Fault::of_exit(code));
    Some(error.log(&String::from_utf8_lossy(&log)))
}

/// A file or folder of ours, and its place in a container.
pub(crate) struct Upload {
    pub source: PathBuf,
    pub target: PathBuf,
}

/// Copies to paths under `root`, readable by all. A bind mount would need the daemon to be on this
/// machine, and the container's user to be allowed in.
pub(crate) async fn upload(
    docker: &Docker,
    container: &str,
    root: &str,
    uploads: Vec<Upload>,
) -> Result {
    let _phase = info_span!("copying data into Docker");
    let packed = tokio::task::spawn_blocking(move || pack(&uploads)).await;
    let packed = packed.cannot("pack the data")?.cannot("pack the data")?;

    let pieces = ReaderStream::with_capacity(tokio::fs::File::from_std(packed), 1 << 20);
    let options = query::UploadToContainerOptionsBuilder::new().path(root);
    docker
        .upload_to_container(
            container,
            Some(options.build()),
            bollard::body_try_stream(pieces),
        )
        .await
        .cannot("copy the data into Docker")
}

fn pack(uploads: &[Upload]) -> io::Result<File> {
    let mut archive = tar::Builder::new(tempfile::tempfile()?);
    for Upload { source, target } in uploads {
        for file in common::files::source_files(source)? {
            let mut header = tar::Header::new_gnu();
            header.set_mode(0o644);
            header.set_size(file.metadata()?.len());

            let below = file.strip_prefix(source).unwrap_or(Path::new(""));
            let inside: PathBuf = target.iter().chain(below).collect();
            archive.append_data(&mut header, inside, File::open(&file)?)?;
        }
    }

    let mut packed = archive.into_inner()?;
    packed.rewind()?;
    Ok(packed)
}
