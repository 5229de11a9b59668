//! A JobManager, a TaskManager and the real sql-client, each in a container, on a private network.

mod api;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use api::{connect, remove_orphans, upload};
use async_trait::async_trait;
use bollard::models::{
    ContainerCreateBody, HostConfig, NetworkCreateRequest, PortBinding, VolumeCreateRequest,
};
use bollard::{Docker, query_parameters as query};
use common::tableau::Cause;
use futures_util::TryStreamExt;
use lab::job::Job;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::capacity::Workload;
use crate::client::{Launcher, Pool, Session};
use crate::embedded::speed_flags;
use crate::engine::{CANCEL_GRACE, Context, Engine, Info, Ran, cores, file_url, unique_name};
use crate::error::{Context as _, Error, Result};
use crate::rest::Rest;
use crate::spec::{Kind, Spec};

/// Where every container has the run's volume.
pub(crate) const SHARED: &str = "/opt/lab";
/// The containers' working folder, so that a lab's relative paths hold in `shell`.
pub(crate) const FIXTURES: &str = "fixtures";
pub(crate) const SQL_CLIENT: &str = "/opt/flink/bin/sql-client.sh";
const WEB_PORT: &str = "8081/tcp";
const START_TIMEOUT: Duration = Duration::from_secs(180);
const PROPERTIES: [&str; 5] = [
    "taskmanager.network.sort-shuffle.min-buffers: 64",
    "slot.request.timeout: 20000",
    "web.submit.enable: false",
    "cluster.registration.error-delay: 200",
    "cluster.registration.refused-registration-delay: 200",
];

pub(crate) struct DockerEngine {
    info: Info,
    cluster: Containers,
    pool: Pool<String>,
    interrupt: CancellationToken,
    /// The copy of each file, by its path and its state when it was copied.
    copies: Mutex<HashMap<PathBuf, (String, PathBuf)>>,
}

struct Containers {
    docker: Docker,
    /// Also the name of the network and of the volume.
    run: String,
    image: String,
    workload: Workload,
}

impl Containers {
    fn name(&self, role: &str) -> String {
        format!("{}-{role}", self.run)
    }

    async fn create(&self, name: &str, is_large: bool, mut body: ContainerCreateBody) -> Result {
        body.env.get_or_insert_default().extend([
            format!("JVM_ARGS={}", speed_flags(is_large)[1..].join(" ")),
            "LC_ALL=C.UTF-8".into(),
        ]);
        let host = HostConfig {
            network_mode: Some(self.run.clone()),
            binds: Some(vec![format!("{}:{SHARED}", self.run)]),
            ..body.host_config.take().unwrap_or_default()
        };
        let body = ContainerCreateBody {
            image: Some(self.image.clone()),
            labels: api::labels(&self.run),
            working_dir: Some(format!("{SHARED}/{FIXTURES}")),
            host_config: Some(host),
            ..body
        };
        let options = query::CreateContainerOptionsBuilder::new()
            .name(name)
            .build();
        self.docker
            .create_container(Some(options), body)
            .await
            .map(drop)
            .cannot("create a container")
    }

    /// For `FLINK_PROPERTIES`.
    fn properties(&self) -> String {
        let memory = self.workload.extra_memory();
        // A fifth more, for the JVM's own needs.
        let extra_mib = memory
            .as_ref()
            .map_or(0, |more| (more.network_mib + more.managed_mib) * 6 / 5);

        let mut properties = vec![
            format!("jobmanager.rpc.address: {}", self.name("jobmanager")),
            format!("taskmanager.numberOfTaskSlots: {}", self.workload.width()),
            format!("taskmanager.memory.process.size: {}m", 2048 + extra_mib),
        ];
        properties.extend(PROPERTIES.map(str::to_owned));
        for (key, value) in memory.iter().flat_map(|memory| memory.settings()) {
            properties.push(format!("{key}: {value}"));
        }
        properties.join("\n")
    }

    async fn start_node(&self, role: &str, web_port: Option<u16>) -> Result {
        let loopback = PortBinding {
            host_ip: Some("127.0.0.1".into()),
            host_port: web_port.map(|port| port.to_string()),
        };
        let ports = (role == "jobmanager")
            .then(|| HashMap::from([(WEB_PORT.to_owned(), Some(vec![loopback]))]));
        let body = ContainerCreateBody {
            cmd: Some(vec![role.to_owned()]),
            env: Some(vec![format!("FLINK_PROPERTIES={}", self.properties())]),
            exposed_ports: Some(vec![WEB_PORT.to_owned()]),
            host_config: Some(HostConfig {
                port_bindings: ports,
                ..Default::default()
            }),
            ..Default::default()
        };
        self.create(
            &self.name(role),
            self.workload.is_large() && role == "taskmanager",
            body,
        )
        .await?;
        self.docker
            .start_container(&self.name(role), None)
            .await
            .map(drop)
            .map_err(|error| match (web_port, error.to_string()) {
                (Some(port), text) if text.contains("already") => {
                    Error::new(format!("port {port} is in use"))
                        .help("leave --web-port out, and a free one is taken")
                }
                (_, text) => {
                    Error::new(format!("cannot start the {role} of {}: {text}", self.image))
                }
            })
    }

    async fn failure(&self) -> Option<Error> {
        let job_manager = api::failure(&self.docker, &self.name("jobmanager"), "JobManager").await;
        job_manager.or(api::failure(&self.docker, &self.name("taskmanager"), "TaskManager").await)
    }

    /// No call here is dropped half done, or it could make something after the clean-up.
    async fn start(&self, spec: &Spec, context: &Context) -> Result<(Info, (Session, String))> {
        let (docker, labels) = (&self.docker, api::labels(&self.run));
        docker
            .create_network(NetworkCreateRequest {
                name: self.run.clone(),
                labels: labels.clone(),
                ..Default::default()
            })
            .await
            .cannot("create a network")?;
        docker
            .create_volume(VolumeCreateRequest {
                name: Some(self.run.clone()),
                labels,
                ..Default::default()
            })
            .await
            .cannot("create a volume")?;
        self.start_node("jobmanager", spec.web_port).await?;
        self.start_node("taskmanager", None).await?;
        let client = self.launch().await?;
        let deadline = Instant::now() + START_TIMEOUT;
        let version = loop {
            context.progress.update("waiting for a free slot");
            match (self.overview().await, self.failure().await) {
                (_, Some(failure)) => return Err(failure),
                (Ok((version, 1..)), _) => break version,
                _ if context.interrupt.is_cancelled() => return Err(Error::interrupt()),
                _ if Instant::now() > deadline => {
                    return Err(Error::new(format!(
                        "the cluster has no free slot after {START_TIMEOUT:?}"
                    )));
                }
                _ => tokio::time::sleep(Duration::from_millis(400)).await,
            }
        };
        if let Some(wanted) = spec.version.as_ref().filter(|wanted| **wanted != version) {
            return Err(Error::new(format!(
                "the image {} holds Flink {version}, and not {wanted}",
                self.image
            )));
        }
        let inspected = docker
            .inspect_container(&self.name("jobmanager"), None)
            .await
            .cannot("inspect the JobManager")?;
        let port = inspected
            .network_settings
            .and_then(|settings| settings.ports?.remove(WEB_PORT)??.pop()?.host_port);
        let web_ui = port.map(|port| format!("http://127.0.0.1:{port}"));
        Ok((
            Info {
                kind: Kind::Docker,
                version,
                web_ui,
                container: Some(self.name("jobmanager")),
                concurrency: (cores() / 2).clamp(1, 2),
                room: self.workload.width(),
            },
            client,
        ))
    }
}

/// From inside the container, since the published port is on the daemon's machine.
#[async_trait]
impl Rest for Containers {
    fn host(&self) -> &str {
        "127.0.0.1:8081"
    }

    async fn exchange(&self, request: &str) -> Result<Vec<u8>> {
        let script = r#"exec 3<>/dev/tcp/127.0.0.1/8081 && printf %s "$0" >&3 && cat <&3"#;
        api::exec(
            &self.docker,
            &self.name("jobmanager"),
            None,
            &["bash", "-c", script, request],
        )
        .await
    }
}

#[async_trait]
impl Launcher for Containers {
    type Handle = String;

    async fn launch(&self) -> Result<(Session, String)> {
        let name = self.name(&format!("client-{:08x}", fastrand::u32(..)));
        let body = ContainerCreateBody {
            entrypoint: Some(vec![SQL_CLIENT.to_owned()]),
            cmd: Some(vec![
                "embedded".into(),
                "-hist".into(),
                "/dev/null".into(),
                format!("-Drest.address={}", self.name("jobmanager")),
            ]),
            open_stdin: Some(true),
            stdin_once: Some(true),
            attach_stdin: Some(true),
            ..Default::default()
        };
        self.create(&name, false, body).await?;
        let options = query::AttachContainerOptionsBuilder::new()
            .stream(true)
            .stdin(true)
            .stdout(true)
            .stderr(true)
            .build();
        let attached = self
            .docker
            .attach_container(&name, Some(options))
            .await
            .cannot("attach to sql-client")?;
        self.docker
            .start_container(&name, None)
            .await
            .cannot("start sql-client")?;
        let output = tokio_util::io::StreamReader::new(
            attached
                .output
                .map_ok(|piece| piece.into_bytes())
                .map_err(std::io::Error::other),
        );
        Ok((
            Session {
                input: attached.input,
                output: Box::pin(output),
            },
            name,
        ))
    }

    async fn end(&self, name: String) {
        api::remove_container(&self.docker, &name).await;
    }
}

impl DockerEngine {
    pub async fn start(spec: &Spec, context: &Context) -> Result<Self> {
        let docker = context.unless_interrupted(connect()).await?;
        let image = spec
            .image
            .clone()
            .unwrap_or_else(|| format!("flink:{}-java17", spec.version()));
        context
            .unless_interrupted(api::ensure_image(&docker, &image, context))
            .await?;
        let cluster = Containers {
            docker,
            run: unique_name(),
            image,
            workload: context.workload,
        };
        match cluster.start(spec, context).await {
            Ok((info, client)) => {
                let (pool, interrupt) = (Pool::new(vec![client]), context.interrupt.clone());
                Ok(Self {
                    info,
                    cluster,
                    pool,
                    interrupt,
                    copies: Mutex::default(),
                })
            }
            Err(error) => {
                api::remove_run(&cluster.docker, &cluster.run).await;
                Err(error)
            }
        }
    }

    async fn cancel(&self, name: &str) -> Result {
        self.cluster.cancel(name).await;

        let ended = async {
            while !self.cluster.active_jobs(name).await.is_empty() {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        let waited = tokio::time::timeout(CANCEL_GRACE, self.interrupt.run_until_cancelled(ended));
        waited.await.map(drop).map_err(|_| Error::stuck())
    }

    /// Copies in what `job` reads, unless it is there unchanged.
    async fn copy_inputs(&self, job: &Job) -> Result<HashMap<PathBuf, PathBuf>> {
        let (mut copies, mut places) = (self.copies.lock().await, HashMap::new());
        let (docker, container) = (&self.cluster.docker, self.cluster.name("jobmanager"));
        for path in job.inputs().chain(job.jars.iter().map(PathBuf::as_path)) {
            let files =
                common::files::source_files(path).cannot(format!("read {}", path.display()))?;
            let stamp = |file: &PathBuf| {
                file.metadata().ok().map(|now| {
                    (
                        file.clone(),
                        now.len(),
                        std::os::unix::fs::MetadataExt::ctime(&now),
                        std::os::unix::fs::MetadataExt::ctime_nsec(&now),
                    )
                })
            };
            let state = format!("{:?}", files.iter().map(stamp).collect::<Vec<_>>());
            if copies.get(path).is_none_or(|copy| copy.0 != state) {
                let target =
                    Path::new(&unique_name()).join(path.file_name().unwrap_or("data".as_ref()));
                upload(
                    docker,
                    &container,
                    SHARED,
                    vec![(path.to_owned(), target.clone())],
                )
                .await?;
                copies.insert(path.to_owned(), (state, Path::new(SHARED).join(target)));
            }
            places.insert(path.to_owned(), copies[path].1.clone());
        }
        Ok(places)
    }
}

#[async_trait]
impl Engine for DockerEngine {
    fn info(&self) -> &Info {
        &self.info
    }

    async fn run(&self, job: &Job, transcript: &Path, cancel: &CancellationToken) -> Result<Ran> {
        let (places, name) = (self.copy_inputs(job).await?, unique_name());
        let stop = async {
            cancel
                .run_until_cancelled(self.death())
                .await
                .map_or(Ok(()), Err)
        };
        let ran = self
            .pool
            .run(
                &self.cluster,
                job,
                &name,
                &|path| file_url(&places[path]),
                transcript,
                stop,
            )
            .await;
        if cancel.is_cancelled() {
            self.cancel(&name).await?;
        }

        // A TaskManager that ends fails its query first, and takes a moment more to be gone.
        if ran
            .as_ref()
            .is_ok_and(|ran| ran.cause == Some(Cause::NoResources))
            && let Ok(death) = tokio::time::timeout(Duration::from_secs(5), self.death()).await
        {
            return Err(death);
        }
        self.cluster.failure().await.map_or(ran, Err)
    }

    async fn death(&self) -> Error {
        loop {
            tokio::time::sleep(Duration::from_millis(700)).await;
            if let Some(failure) = self.cluster.failure().await {
                return failure;
            }
        }
    }

    async fn stop(&self) {
        api::remove_run(&self.cluster.docker, &self.cluster.run).await;
    }
}
