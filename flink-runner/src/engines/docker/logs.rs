//! Copies what the containers log into Flink's log, for as long as that is wanted.

use bollard::Docker;

use super::api::{self, Printed};
use crate::error::Result;
use crate::log::{FlinkLog, next_line};

/// sql-client prints its answers, so it logs to a file, which it makes once it has started.
const FOLLOW_CLIENT: &str = r#"cd /opt/flink/log || exit
until [ -e *sql-client*.log ]; do sleep 0.2; done
exec tail -n 200 -f *sql-client*.log"#;

pub(super) fn follow_node(log: &FlinkLog, docker: Docker, container: String, role: &'static str) {
    let open = move || std::future::ready(Ok(api::output(&docker, &container, true)));
    tokio::spawn(follow(log.clone(), role, open));
}

pub(super) fn follow_client(log: &FlinkLog, docker: Docker, container: String) {
    let open = move || {
        let docker = docker.clone();
        let container = container.clone();
        async move { api::exec(&docker, &container, &["bash", "-c", FOLLOW_CLIENT]).await }
    };
    tokio::spawn(follow(log.clone(), "sql-client", open));
}

/// Ends with the container.
async fn follow<F>(log: FlinkLog, source: &str, open: impl Fn() -> F)
where
    F: Future<Output = Result<Printed>>,
{
    loop {
        log.until_wanted(true).await;
        let Ok(mut printed) = open().await else {
            return;
        };

        let copy = async {
            while let Some(line) = next_line(&mut printed).await {
                log.write(source, &line);
            }
        };
        tokio::select! {
            () = copy => return,
            () = log.until_wanted(false) => {}
        }
    }
}
