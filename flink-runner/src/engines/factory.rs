//! Picks an engine and starts it.

use tracing::{debug, info_span};

use super::client::LocalClient;
use super::docker::{self, DockerEngine};
use super::embedded::Embedded;
use crate::context::Context;
use crate::engine::Engine;
use crate::error::Result;
use crate::host::java::Java;
use crate::spec::{Kind, Spec};

/// The engine that `spec` names, or else the first that this machine can run.
pub(crate) async fn choose(spec: &Spec, context: &Context) -> Result<Kind> {
    if let Some(kind) = spec.named_kind() {
        return Ok(kind);
    }

    let Err(no_java) = Java::find() else {
        return Ok(Kind::Embedded);
    };
    docker::connect().await.map_err(|_| no_java)?;

    let news = "There is no JDK here, so Flink runs in Docker.";
    context.progress.announce(news);
    Ok(Kind::Docker)
}

pub(crate) async fn start(spec: &Spec, context: &Context) -> Result<Box<dyn Engine>> {
    let kind = choose(spec, context).await?;
    let _phase = info_span!("starting the engine", kind = kind.name());

    let engine: Box<dyn Engine> = match kind {
        Kind::Embedded => {
            let starting = Embedded::start(spec, context);
            Box::new(context.unless_interrupted(starting).await?)
        }
        Kind::SqlClient => {
            let starting = LocalClient::start(spec, context);
            Box::new(context.unless_interrupted(starting).await?)
        }
        Kind::Docker => Box::new(DockerEngine::start(spec, context).await?),
    };

    debug!("the engine is {:?}", engine.info());
    Ok(engine)
}
