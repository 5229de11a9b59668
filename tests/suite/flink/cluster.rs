use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use super::{EMBEDDED_OUTCOME, ENDLESS, HOME, IMAGE, eventually, full_lab, outcome, signal, spawn};
use crate::support::{Folder, Ran, TUMBLE, repository};

#[test]
fn the_compose_cluster_runs_the_lab_on_two_task_managers_and_loses_only_our_own_jobs() {
    let (_turn, lab) = (super::docker::turn(), full_lab());
    std::fs::set_permissions(lab.path(""), PermissionsExt::from_mode(0o755)).unwrap();
    // The cluster stays until this pipe closes, which a panic also does.
    let mut compose = Command::new(repository("scripts/compose-lab"));
    compose
        .args(["sh", "-c", "echo $FLINK_CLUSTER; cat"])
        .env("FLINK_IMAGE", &*IMAGE)
        .env("FLINK_SLOTS", "1")
        .env("FLINK_LAB_DIR", lab.path("").canonicalize().unwrap());
    let mut compose = compose
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let address = BufReader::new(compose.stdout.take().unwrap())
        .lines()
        .next()
        .expect("this test needs Docker Compose")
        .unwrap();
    let cluster = format!("--cluster {address}");

    lab.run(&format!("run-all {cluster}")).exits(0);
    assert_eq!(outcome(&lab), *EMBEDDED_OUTCOME);
    lab.write(
        "tumble.sql",
        format!(
            "SET 'parallelism.default' = '2';\n{}",
            lab.read("tumble.sql")
        ),
    );
    lab.run(&format!(
        "run-all {cluster} --only tumble --data orders=data/windows_orders.csv"
    ))
    .exits(0);
    lab.run(&format!(
        "run-all {cluster} --only tumble --flink-home {}",
        *HOME
    ))
    .exits(0);
    Folder::with_query(TUMBLE)
        .run(&format!("run-all {cluster}"))
        .exits(1)
        .says("cannot see a source file");

    let endless = Folder::new();
    let running = || {
        Ran::of(Command::new("curl").arg(format!("http://{address}/jobs")))
            .stdout
            .matches("RUNNING")
            .count()
    };
    let other = spawn(
        &mut endless
            .write("z.sql", ENDLESS)
            .command(&format!("run-all {cluster}")),
    );
    eventually("the other job ran", || running() == 1);
    endless
        .run(&format!("run-all {cluster} --timeout 15s"))
        .exits(1)
        .says("timed out");
    eventually("only the other job ran", || running() == 1);
    signal("INT", other.id());
    Ran::from(other.wait_with_output().unwrap()).exits(130);
    eventually("no job ran", || running() == 0);

    compose.wait().unwrap();
    lab.run(&format!("run-all {cluster}"))
        .exits(4)
        .says("cannot reach a Flink cluster");
}

#[test]
fn a_call_names_the_clusters_own_host() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let lab = Folder::with_query(TUMBLE);
    let run = spawn(&mut lab.command(&format!("run-all --cluster {address}")));

    let request = BufReader::new(listener.accept().unwrap().0)
        .lines()
        .map(Result::unwrap);
    let headers: Vec<String> = request.take_while(|line| !line.is_empty()).collect();

    Ran::from(run.wait_with_output().unwrap()).exits(4);
    assert!(headers.contains(&format!("Host: {address}")), "{headers:?}");
}

/// It is removed on a panic too.
struct Container(String);

impl Container {
    fn start(options: &str, role: &str) -> Self {
        let local = "--env JOB_MANAGER_RPC_ADDRESS=localhost";
        Self(
            super::docker(&format!("run --detach {local} {options} {} {role}", *IMAGE))
                .trim()
                .to_owned(),
        )
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        Ran::of(Command::new("docker").args(["rm", "--force", &self.0]));
    }
}

#[test]
fn a_cluster_with_no_slot_gets_the_job_and_may_start_a_task_manager_for_it() {
    let (_turn, lab) = (super::docker::turn(), Folder::with_query("SELECT 1;"));
    let job_manager = Container::start("--publish 127.0.0.1::8081", "jobmanager");
    let address = super::docker(&format!("port {} 8081", job_manager.0))
        .trim()
        .to_owned();
    let jobs = || Ran::of(Command::new("curl").arg(format!("http://{address}/jobs"))).stdout;
    eventually("the JobManager answered", || jobs().contains("jobs"));

    lab.results(&format!("run-all --cluster {address} --timeout 40s"))
        .says("has no task slot yet")
        .gives("q", "unverified", "no-resources");

    let run = spawn(&mut lab.command(&format!("run-all --cluster {address}")));
    eventually("the job waited", || {
        jobs().contains("RUNNING") || jobs().contains("CREATED")
    });
    let _task_manager = Container::start(
        &format!("--network container:{}", job_manager.0),
        "taskmanager",
    );
    Ran::from(run.wait_with_output().unwrap()).exits(0);
}
