//! `--cluster`, on containers that the test starts.

use std::process::Command;

use super::support::{IMAGE, docker, job_states, turn};
use crate::support::{Folder, Ran, eventually, spawn};

/// It is removed on a panic too.
struct Container {
    id: String,
}

impl Container {
    fn start(options: &str, role: &str) -> Self {
        let local = "--env JOB_MANAGER_RPC_ADDRESS=localhost";
        let id = docker(&format!("run --detach {local} {options} {} {role}", *IMAGE));
        Self { id }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let _ = Ran::of(Command::new("docker").args(["rm", "--force", &self.id]));
    }
}

#[test]
fn a_cluster_with_no_slot_gets_the_job_and_may_start_a_task_manager_for_it() {
    let _turn = turn();
    let lab = Folder::with_query("SELECT 1;");
    let job_manager = Container::start("--publish 127.0.0.1::8081", "jobmanager");
    let address = docker(&format!("port {} 8081", job_manager.id));
    eventually("the JobManager answered", || job_states(&address).is_some());

    lab.results(&format!("run-all --cluster {address} --timeout 40s"))
        .exits(3)
        .says("has no task slot yet")
        .gives("q", "unverified", "no-resources");

    let run = spawn(&mut lab.command(&format!("run-all --cluster {address}")));
    eventually("the job waited", || {
        let states = job_states(&address).unwrap_or_default();
        states
            .iter()
            .any(|state| state == "RUNNING" || state == "CREATED")
    });

    let network = format!("--network container:{}", job_manager.id);
    let _task_manager = Container::start(&network, "taskmanager");
    Ran::after(run).exits(0);
}
