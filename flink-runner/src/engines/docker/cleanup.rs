//! Labels all that a run makes in Docker, so that it can be removed, also after a kill.

use std::collections::HashMap;

use bollard::{Docker, query_parameters as query};
use futures_util::future::join_all;

use crate::error::{Cannot, Result};
use crate::host::process::is_alive;
use crate::host::{hostname, user_id};

/// Names the run that made a container, network or volume.
const RUN: &str = "flink-lab.run";
/// The user, machine and process of that run.
const OWNER: &str = "flink-lab.owner";

type Labels = HashMap<String, String>;

fn user() -> String {
    format!("{}@{}", user_id(), hostname())
}

pub(super) fn labels(run: &str) -> Labels {
    let owner = format!("{}:{}", user(), std::process::id());
    [(RUN.to_owned(), run.to_owned()), (OWNER.to_owned(), owner)].into()
}

/// Whether this user made it on this machine, in a process that has ended.
fn is_orphan(labels: &Labels) -> bool {
    let Some((owner, pid)) = labels.get(OWNER).and_then(|label| label.rsplit_once(':')) else {
        return false;
    };
    owner == user() && pid.parse().is_ok_and(|pid| !is_alive(pid))
}

pub(super) async fn remove_run(docker: &Docker, run: &str) {
    let is_of_run = |labels: &Labels| labels.get(RUN).is_some_and(|own| own == run);
    let _ = remove(docker, is_of_run).await;
}

/// Removes what this user's killed runs have left, and returns how many things that was.
pub(crate) async fn remove_orphans(docker: &Docker) -> Result<usize> {
    remove(docker, is_orphan).await.cannot("clean up Docker")
}

async fn remove(
    docker: &Docker,
    is_due: impl Fn(&Labels) -> bool,
) -> Result<usize, bollard::errors::Error> {
    let ours = HashMap::from([("label", vec![RUN])]);

    let options = query::ListContainersOptionsBuilder::new()
        .all(true)
        .filters(&ours);
    let mut containers = docker.list_containers(Some(options.build())).await?;
    containers.retain(|container| container.labels.as_ref().is_some_and(&is_due));
    let ids = containers
        .iter()
        .filter_map(|container| container.id.as_ref());
    join_all(ids.map(|id| remove_container(docker, id))).await;

    let options = query::ListNetworksOptionsBuilder::new().filters(&ours);
    let mut networks = docker.list_networks(Some(options.build())).await?;
    networks.retain(|network| network.labels.as_ref().is_some_and(&is_due));
    for network in &networks {
        if let Some(id) = &network.id {
            docker.remove_network(id).await?;
        }
    }

    let options = query::ListVolumesOptionsBuilder::new().filters(&ours);
    let listed = docker.list_volumes(Some(options.build())).await?;
    let mut volumes = listed.volumes.unwrap_or_default();
    volumes.retain(|volume| is_due(&volume.labels));
    for volume in &volumes {
        docker
            .remove_volume(&volume.name, None::<query::RemoveVolumeOptions>)
            .await?;
    }

    Ok(containers.len() + networks.len() + volumes.len())
}

pub(super) async fn remove_container(docker: &Docker, name: &str) {
    let options = query::RemoveContainerOptionsBuilder::new()
        .force(true)
        .v(true);
    let _ = docker.remove_container(name, Some(options.build())).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_orphan_is_this_users_and_its_process_is_gone() {
        let owned_by = |user: &str| Labels::from([(OWNER.into(), format!("{user}:{}", i32::MAX))]);

        assert!(is_orphan(&owned_by(&user())));
        assert!(!is_orphan(&owned_by("someone@elsewhere")));
        assert!(!is_orphan(&labels("this run")));
    }
}
