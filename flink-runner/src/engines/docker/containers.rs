//! The containers of one run.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bollard::models::{
    ContainerCreateBody, HostConfig, NetworkCreateRequest, PortBinding, VolumeCreateRequest,
};
use bollard::{Docker, query_parameters as query};
use tracing::info_span;

use super::{api, cleanup, logs};
use crate::capacity::Workload;
use crate::context::Context;
use crate::engines::client::{Client, Launcher, Session};
use crate::engines::rest::Rest;
use crate::error::{Cannot, Error, Result};
use crate::host::java::speed_flags;
use crate::log::FlinkLog;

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Node {
    JobManager,
    TaskManager,
}

impl Node {
    /// The image's command for it.
    fn role(self) -> &'static str {
        match self {
            Self::JobManager => "jobmanager",
            Self::TaskManager => "taskmanager",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::JobManager => "JobManager",
            Self::TaskManager => "TaskManager",
        }
    }
}

pub(super) struct Containers {
    pub docker: Docker,
    /// Also the name of the network and of the volume.
    pub run: String,
    pub image: String,
    pub workload: Workload,
    pub log: FlinkLog,
}

impl Containers {
    pub fn name(&self, node: Node) -> String {
        format!("{}-{}", self.run, node.role())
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
            labels: Some(cleanup::labels(&self.run)),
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
            format!("jobmanager.rpc.address: {}", self.name(Node::JobManager)),
            format!("taskmanager.numberOfTaskSlots: {}", self.workload.width()),
            format!("taskmanager.memory.process.size: {}m", 2048 + extra_mib),
        ];
        properties.extend(PROPERTIES.map(str::to_owned));
        for (key, value) in memory.iter().flat_map(|memory| memory.settings()) {
            properties.push(format!("{key}: {value}"));
        }
        properties.join("\n")
    }

    async fn start_node(&self, node: Node, web_port: Option<u16>) -> Result {
        let mut host = HostConfig::default();
        if node == Node::JobManager {
            let loopback = PortBinding {
                host_ip: Some("127.0.0.1".into()),
                host_port: web_port.map(|port| port.to_string()),
            };
            host.port_bindings = Some(HashMap::from([(WEB_PORT.to_owned(), Some(vec![loopback]))]));
        }

        let name = self.name(node);
        let role = node.role();
        let body = ContainerCreateBody {
            cmd: Some(vec![role.to_owned()]),
            env: Some(vec![format!("FLINK_PROPERTIES={}", self.properties())]),
            exposed_ports: Some(vec![WEB_PORT.to_owned()]),
            host_config: Some(host),
            ..Default::default()
        };
        let is_large = self.workload.is_large() && node == Node::TaskManager;
        self.create(&name, is_large, body).await?;

        if let Err(error) = self.docker.start_container(&name, None).await {
            return Err(match web_port {
                Some(port) if error.to_string().contains("already") => {
                    Error::new(format!("port {port} is in use"))
                        .help("leave --web-port out, and a free one is taken")
                }
                _ => Error::new(format!(
                    "cannot start the {role} of {}: {error}",
                    self.image
                )),
            });
        }

        logs::follow_node(&self.log, self.docker.clone(), name, role);
        Ok(())
    }

    /// Why the cluster has stopped. None while it runs.
    pub async fn failure(&self) -> Option<Error> {
        for node in [Node::JobManager, Node::TaskManager] {
            if let Some(error) = api::failure(&self.docker, &self.name(node), node.title()).await {
                return Some(error);
            }
        }
        None
    }

    /// No call here may be dropped half done, or it could make something after the clean-up.
    pub async fn start(&self, web_port: Option<u16>) -> Result {
        let network = NetworkCreateRequest {
            name: self.run.clone(),
            labels: Some(cleanup::labels(&self.run)),
            ..Default::default()
        };
        self.docker
            .create_network(network)
            .await
            .cannot("create a network")?;

        let volume = VolumeCreateRequest {
            name: Some(self.run.clone()),
            labels: Some(cleanup::labels(&self.run)),
            ..Default::default()
        };
        self.docker
            .create_volume(volume)
            .await
            .cannot("create a volume")?;

        self.start_node(Node::JobManager, web_port).await?;
        self.start_node(Node::TaskManager, None).await
    }

    /// Returns Flink's version.
    pub async fn wait_for_slot(&self, context: &Context) -> Result<String> {
        let _phase = info_span!("waiting for a free slot");
        context.progress.update("waiting for a free slot");
        let deadline = Instant::now() + START_TIMEOUT;

        loop {
            match (self.overview().await, self.failure().await) {
                (_, Some(failure)) => return Err(failure),
                (Ok(overview), _) if overview.slots > 0 => return Ok(overview.version),
                _ if context.interrupt.is_cancelled() => return Err(Error::interrupt()),
                _ if Instant::now() > deadline => {
                    let message = format!("the cluster has no free slot after {START_TIMEOUT:?}");
                    return Err(Error::new(message));
                }
                _ => tokio::time::sleep(Duration::from_millis(400)).await,
            }
        }
    }

    pub async fn web_ui(&self) -> Result<Option<String>> {
        let name = self.name(Node::JobManager);
        let inspected = self.docker.inspect_container(&name, None).await;
        let settings = inspected.cannot("inspect the JobManager")?.network_settings;

        let port =
            settings.and_then(|settings| settings.ports?.remove(WEB_PORT)??.pop()?.host_port);
        Ok(port.map(|port| format!("http://127.0.0.1:{port}")))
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
        let command = ["bash", "-c", script, request];

        let answer = api::exec(&self.docker, &self.name(Node::JobManager), &command).await?;
        Ok(api::read_all(answer).await)
    }
}

#[async_trait]
impl Launcher for Containers {
    type Handle = String;

    async fn launch(&self) -> Result<Client<String>> {
        let name = format!("{}-client-{:08x}", self.run, fastrand::u32(..));
        let body = ContainerCreateBody {
            entrypoint: Some(vec![SQL_CLIENT.to_owned()]),
            cmd: Some(vec![
                "embedded".into(),
                "-hist".into(),
                "/dev/null".into(),
                format!("-Drest.address={}", self.name(Node::JobManager)),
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
        logs::follow_client(&self.log, self.docker.clone(), name.clone());

        let session = Session {
            input: attached.input,
            output: api::printed(attached.output),
        };
        Ok(Client {
            session,
            handle: name,
        })
    }

    async fn end(&self, name: String) {
        cleanup::remove_container(&self.docker, &name).await;
    }
}
