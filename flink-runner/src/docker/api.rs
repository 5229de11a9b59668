//! The calls to Docker's daemon that have nothing to do with Flink.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bollard::Docker;
use bollard::exec::{CreateExecOptions, StartExecResults};
use bollard::query_parameters as query;
use futures_util::{StreamExt, TryStreamExt};

use crate::engine::Context;
use crate::error::{Context as _, Error, Fault, Result};

/// Names the run that made a container, network or volume.
const RUN: &str = "flink-lab.run";
/// The user, machine and process of that run.
const OWNER: &str = "flink-lab.owner";

pub(crate) async fn connect() -> Result<Docker> {
    let connect = async { Docker::connect_with_defaults()?.negotiate_version().await };
    let answer = tokio::time::timeout(std::time::Duration::from_secs(10), connect)
        .await
        .cannot("reach Docker");
    answer
        .and_then(|docker| docker.cannot("reach Docker"))
        .map_err(|error| error.help("start the Docker daemon, or name it in DOCKER_HOST"))
}

fn user() -> String {
    format!(
        "{}@{}",
        rustix::process::getuid().as_raw(),
        rustix::system::uname().nodename().to_string_lossy()
    )
}

pub(super) fn labels(run: &str) -> Option<HashMap<String, String>> {
    Some(
        [
            (RUN.to_owned(), run.to_owned()),
            (
                OWNER.to_owned(),
                format!("{}:{}", user(), std::process::id()),
            ),
        ]
        .into(),
    )
}

type Labels = HashMap<String, String>;

pub(super) async fn remove_run(docker: &Docker, run: &str) {
    let _ = remove(docker, |labels| {
        labels.get(RUN).is_some_and(|own| own == run)
    })
    .await;
}

/// Removes what this user's killed runs have left, and returns how many things that was.
pub(crate) async fn remove_orphans(docker: &Docker) -> Result<usize> {
    let pid = |labels: &Labels| {
        labels
            .get(OWNER)?
            .strip_prefix(&user())?
            .strip_prefix(':')?
            .parse()
            .ok()
    };
    remove(docker, |labels| {
        pid(labels).is_some_and(|pid| !crate::process::is_alive(pid))
    })
    .await
    .cannot("clean up Docker")
}

async fn remove(
    docker: &Docker,
    is_due: impl Fn(&Labels) -> bool,
) -> Result<usize, bollard::errors::Error> {
    let ours = HashMap::from([("label", vec![RUN])]);
    let containers = docker
        .list_containers(Some(
            query::ListContainersOptionsBuilder::new()
                .all(true)
                .filters(&ours)
                .build(),
        ))
        .await?;
    let containers: Vec<String> = containers
        .into_iter()
        .filter(|one| one.labels.as_ref().is_some_and(&is_due))
        .filter_map(|one| one.id)
        .collect();
    futures_util::future::join_all(containers.iter().map(|id| remove_container(docker, id))).await;
    let networks = docker
        .list_networks(Some(
            query::ListNetworksOptionsBuilder::new()
                .filters(&ours)
                .build(),
        ))
        .await?;
    let networks: Vec<String> = networks
        .into_iter()
        .filter(|one| one.labels.as_ref().is_some_and(&is_due))
        .filter_map(|one| one.id)
        .collect();
    let volumes = docker
        .list_volumes(Some(
            query::ListVolumesOptionsBuilder::new()
                .filters(&ours)
                .build(),
        ))
        .await?
        .volumes;
    let volumes: Vec<String> = volumes
        .into_iter()
        .flatten()
        .filter(|one| is_due(&one.labels))
        .map(|one| one.name)
        .collect();
    for network in &networks {
        docker.remove_network(network).await?;
    }
    for volume in &volumes {
        docker
            .remove_volume(volume, None::<query::RemoveVolumeOptions>)
            .await?;
    }
    Ok(containers.len() + networks.len() + volumes.len())
}

pub(super) async fn remove_container(docker: &Docker, name: &str) {
    let _ = docker
        .remove_container(
            name,
            Some(
                query::RemoveContainerOptionsBuilder::new()
                    .force(true)
                    .v(true)
                    .build(),
            ),
        )
        .await;
}

pub(super) async fn ensure_image(docker: &Docker, image: &str, context: &Context) -> Result {
    if docker
        .inspect_image(image, None::<query::InspectImageOptions>)
        .await
        .is_ok()
    {
        return Ok(());
    }
    if std::env::var_os("FLINK_LAB_NO_PULL").is_some() {
        return Err(Error::new(format!(
            "Docker has no image {image}, and FLINK_LAB_NO_PULL forbids pulling it"
        )));
    }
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
        .tag(if has_tag { "" } else { "latest" })
        .build();
    let (mut pull, mut layers) = (
        docker.create_image(Some(options), None, None),
        HashMap::new(),
    );
    while let Some(news) = pull
        .try_next()
        .await
        .cannot(format!("pull the image {image}"))
        .map_err(|error| error.help("--image names another"))?
    {
        layers.extend(
            news.progress_detail
                .and_then(|detail| detail.current)
                .filter(|_| news.status.as_deref() == Some("Downloading"))
                .map(|bytes| (news.id, bytes)),
        );
        context.progress.update(&format!(
            "pulling {image}: {} MB",
            layers.values().sum::<i64>() / 1_000_000
        ));
    }
    Ok(())
}

/// What a command prints to its standard output.
pub(super) async fn exec(
    docker: &Docker,
    container: &str,
    user: Option<&str>,
    command: &[&str],
) -> Result<Vec<u8>> {
    let options = CreateExecOptions {
        cmd: Some(command.to_vec()),
        user,
        attach_stdout: Some(true),
        ..Default::default()
    };
    let created = docker
        .create_exec(container, options)
        .await
        .cannot("run a command in a container")?;
    let mut printed = Vec::new();
    if let StartExecResults::Attached { mut output, .. } = docker
        .start_exec(&created.id, None)
        .await
        .cannot("run a command in a container")?
    {
        while let Some(Ok(piece)) = output.next().await {
            printed.extend(piece.into_bytes());
        }
    }
    Ok(printed)
}

/// Why a container has stopped. None while it runs.
pub(super) async fn failure(docker: &Docker, container: &str, role: &str) -> Option<Error> {
    let state = match docker.inspect_container(container, None).await {
        Ok(inspected) => inspected
            .state
            .filter(|state| state.running != Some(true))?,
        Err(error) => return Some(Error::new(format!("the {role} is gone: {error}"))),
    };
    let logs = docker.logs(
        container,
        Some(
            query::LogsOptionsBuilder::new()
                .stdout(true)
                .stderr(true)
                .tail("200")
                .build(),
        ),
    );
    let log: String = logs
        .map(|piece| piece.map(|piece| piece.to_string()).unwrap_or_default())
        .collect()
        .await;
    let code = state.exit_code.unwrap_or_default();
    let cause = match (state.oom_killed, code) {
        (Some(true), _) => "ran out of memory".to_owned(),
        (_, 137) => "was killed".to_owned(),
        (_, code) => format!("stopped with exit code {code}"),
    };
    Some(
        Error::new(format!("the {role} {cause}"))
            .fault(Fault::of_exit(code))
            .log(&log),
    )
}

/// Copies files and folders to paths under `root`, readable by all. A bind mount would need the
/// daemon to be on this machine, and the container's user to be allowed in.
pub(crate) async fn upload(
    docker: &Docker,
    container: &str,
    root: &str,
    files: Vec<(PathBuf, PathBuf)>,
) -> Result {
    let pack = move || {
        let mut archive = tar::Builder::new(tempfile::tempfile()?);
        for (source, target) in files {
            for file in common::files::source_files(&source)? {
                let mut header = tar::Header::new_gnu();
                header.set_mode(0o644);
                header.set_size(file.metadata()?.len());
                let inside: PathBuf = target
                    .iter()
                    .chain(file.strip_prefix(&source).unwrap_or(Path::new("")))
                    .collect();
                archive.append_data(&mut header, inside, std::fs::File::open(&file)?)?;
            }
        }
        let mut packed = archive.into_inner()?;
        std::io::Seek::rewind(&mut packed).map(|()| packed)
    };
    let packed = tokio::task::spawn_blocking(pack)
        .await
        .cannot("pack the data")?
        .cannot("pack the data")?;
    let body = bollard::body_try_stream(tokio_util::io::ReaderStream::with_capacity(
        tokio::fs::File::from_std(packed),
        1 << 20,
    ));
    docker
        .upload_to_container(
            container,
            Some(
                query::UploadToContainerOptionsBuilder::new()
                    .path(root)
                    .build(),
            ),
            body,
        )
        .await
        .cannot("copy the data into Docker")
}
