//! `-v` on real Flink. One warm engine serves all that is tried here.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::support::{Desk, ENDLESS};
use crate::support::{Folder, Ran, Signal, TUMBLE, eventually, signal, spawn};

fn flinks_log(line: &str) -> Option<PathBuf> {
    Some(line.split_once("Flink's log is kept in ")?.1.into())
}

#[test]
fn a_run_shows_its_sql_and_how_each_job_ended_and_keeps_flinks_log_without_secrets() {
    let desk = Desk::new(Folder::with_query(TUMBLE));
    desk.lab
        .write("refused.sql", "SELECT nothing FROM nowhere;")
        .write(
            "broken.sql",
            "SELECT CAST(v AS INT) FROM (VALUES ('1'), ('${TOKEN}')) t (v);",
        );
    desk.run("up").exits(0);

    let logged = Ran::of(desk.command("run-all -vv").env("TOKEN", "s3cr3t-value"))
        .exits(1)
        .says("begin running a job step=q")
        .says("SQL of `q`: SELECT window_start")
        .says("('${TOKEN}')")
        .says("`q` completed")
        .says("`refused` failed before it started")
        .says("`broken` failed after it started")
        .says("end   stopping the engine")
        .never_says("s3cr3t");

    let path = logged.stderr.lines().find_map(flinks_log).unwrap();
    let log = std::fs::read_to_string(&path).unwrap();
    assert!(
        log.contains("switched from state RUNNING to FINISHED"),
        "{log}"
    );
    assert!(log.contains("For input string: '${TOKEN}'"), "{log}");
    assert!(!log.contains("s3cr3t"), "{log}");
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);

    let quiet = desk.run("run-all --only q").exits(0);
    assert_eq!(quiet.stderr.lines().count(), 1, "{}", quiet.stderr);
    assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 1);

    the_log_can_be_read_while_a_job_is_stuck(&desk);
}

fn the_log_can_be_read_while_a_job_is_stuck(desk: &Desk) {
    desk.lab.write("z.sql", ENDLESS);
    let mut stuck = spawn(&mut desk.command("run-all -v --only z"));

    let lines = BufReader::new(stuck.stderr.as_mut().unwrap()).lines();
    let path = lines
        .map(Result::unwrap)
        .find_map(|line| flinks_log(&line))
        .unwrap();
    eventually("the log showed the job", || {
        let log = std::fs::read_to_string(&path).unwrap();
        log.contains("switched from state CREATED to RUNNING")
    });

    signal(Signal::INT, stuck.id());
    Ran::after(stuck).exits(130);
    assert!(path.exists());
}
