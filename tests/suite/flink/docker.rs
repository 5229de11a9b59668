use std::os::unix::fs::PermissionsExt;
use std::process::Child;
use std::sync::{Mutex, MutexGuard};

use super::warm::Desk;
use super::{
    EMBEDDED_OUTCOME, ENDLESS, IMAGE, docker, eventually, full_lab, outcome, signal, spawn,
};
use crate::support::{Folder, Ran, TUMBLE};

/// Two clusters at once would crowd a small machine.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The containers, networks and volumes of one process.
fn things_of(pid: impl ToString) -> Vec<String> {
    let list = |kind: &str, name: &str| {
        docker(&format!(
            "{kind} --filter label=flink-lab.run --format {{{{.{name}}}}}={{{{.Labels}}}},"
        ))
    };
    let all = list("ps -a", "Names") + &list("network ls", "Name") + &list("volume ls", "Name");
    all.lines()
        .filter(|line| line.contains(&format!(":{},", pid.to_string())))
        .map(|line| line.split('=').next().unwrap().to_owned())
        .collect()
}

fn start_endless(lab: &Folder) -> Child {
    let run = spawn(
        &mut lab
            .write("z.sql", ENDLESS)
            .command(&format!("run-all --image {}", *IMAGE)),
    );
    eventually("its containers ran", || things_of(run.id()).len() >= 5);
    run
}

#[test]
fn with_no_jdk_the_lab_runs_in_docker_on_private_files_and_nothing_stays() {
    let (_turn, lab) = (turn(), full_lab());
    std::fs::set_permissions(
        lab.path("data/windows_orders.csv"),
        PermissionsExt::from_mode(0o600),
    )
    .unwrap();
    let mut no_jdk = lab.command("run-all --flink-version 2.2.1");
    let said = Ran::of(no_jdk.env("PATH", "").env_remove("JAVA_HOME"))
        .says("no JDK here, so Flink runs in Docker");
    assert!(said.code == Some(0) || said.stderr.contains("no image flink:2.2.1-java17"));
    let run = spawn(&mut lab.command(&format!("run-all --engine docker --image {}", *IMAGE)));
    let pid = run.id();
    Ran::from(run.wait_with_output().unwrap())
        .exits(0)
        .says("web UI http://127.0.0.1:");
    assert_eq!(
        (outcome(&lab), things_of(pid)),
        (EMBEDDED_OUTCOME.clone(), Vec::new())
    );
}

#[test]
fn no_daemon_no_image_and_a_port_in_use_each_name_their_cause() {
    let (_turn, lab) = (turn(), Folder::with_query(TUMBLE));
    let no_daemon = format!("unix://{}", lab.path("none.sock").display());
    Ran::of(
        lab.command("run-all --engine docker")
            .env("DOCKER_HOST", no_daemon),
    )
    .exits(4)
    .says("cannot reach Docker");
    lab.run("run-all --image flink-lab/none:0")
        .exits(4)
        .says("no image flink-lab/none:0");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let run = spawn(&mut lab.command(&format!(
        "run-all --image {} --web-port {}",
        *IMAGE,
        taken.local_addr().unwrap().port()
    )));
    let pid = run.id();
    Ran::from(run.wait_with_output().unwrap())
        .exits(4)
        .says("is in use");
    assert!(things_of(pid).is_empty());
}

#[test]
fn a_task_manager_that_is_killed_mid_query_ends_the_run() {
    let (_turn, lab) = (turn(), Folder::with_query(TUMBLE));
    let run = start_endless(&lab);
    let pid = run.id();
    eventually("a step ended", || lab.has("q.out"));
    docker(&format!(
        "kill {}",
        things_of(pid)
            .iter()
            .find(|name| name.ends_with("taskmanager"))
            .unwrap()
    ));
    Ran::from(run.wait_with_output().unwrap())
        .exits(4)
        .says("the TaskManager was killed")
        .says("INFO")
        .never_says("\tat ");
    assert!(things_of(pid).is_empty());
}

#[test]
fn ctrl_c_cleans_up_and_down_removes_only_what_a_killed_run_left() {
    let (_turn, desk) = (turn(), Desk::new(Folder::new()));
    let (live, mut killed) = (start_endless(&desk.lab), start_endless(&desk.lab));
    killed.kill().and_then(|()| killed.wait()).unwrap();
    let foreign = docker(&format!(
        "create --name flink-lab-foreign-{} {}",
        std::process::id(),
        *IMAGE
    ));
    desk.run("down").exits(0);
    docker(&format!("rm {}", foreign.trim()));
    assert_eq!(
        (things_of(killed.id()).len(), things_of(live.id()).len()),
        (0, 5)
    );
    let pid = live.id();
    signal("INT", pid);
    Ran::from(live.wait_with_output().unwrap()).exits(130);
    assert!(things_of(pid).is_empty());
}

#[test]
fn a_warm_cluster_serves_runs_and_a_shell_whose_transcript_can_be_graded() {
    let (_turn, desk) = (turn(), Desk::new(Folder::new()));
    desk.run("init .").exits(0);
    desk.run(&format!("up --engine docker --image {}", *IMAGE))
        .exits(0)
        .says("web UI");
    let pid = desk.pid();
    desk.run("run-all --only tumble")
        .exits(0)
        .says("docker, warm");
    desk.lab.edit("hop.sql", "data/", "/opt/lab/fixtures/data/");
    let typed = Ran::of(
        desk.command("shell")
            .stdin(std::fs::File::open(desk.lab.path("hop.sql")).unwrap()),
    )
    .exits(0);
    desk.lab
        .write("hop.out", typed.stdout)
        .run("grade . --only hop")
        .exits(0);
    desk.lab.write("leak.sql", "SELECT * FROM orders;");
    desk.run("run-all --only leak")
        .exits(1)
        .says("'orders' not found");
    desk.run("down").exits(0);
    assert!(things_of(pid).is_empty());
}
