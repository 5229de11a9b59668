//! A step that breaks the engine is named, and costs no other step its verdict.

use super::warm::Desk;
use super::{HOME, IMAGE, build_functions};
use crate::support::{Folder, ORDERS, Ran, TUMBLE};

/// The step `bad` calls this function, between two good steps.
fn lab_calling(body: &str) -> Folder {
    let lab = Folder::with_query(TUMBLE);
    build_functions(&lab, &[("Bad", body)]);
    lab.write("a.sql", lab.read("q.sql")).write(
        "lab.toml",
        "jars = ['udf.jar']\n[steps.bad]\nerror = 'step'",
    );
    lab.write(
        "bad.sql",
        format!("{ORDERS}CREATE FUNCTION bad AS 'Bad'; SELECT bad(amount) FROM orders;"),
    );
    lab
}

const EXITS: &str = "System.exit(7); return n;";
/// It ignores interrupts, and leaves the cores to other tests.
const LOOPS: &str =
    "while (true) try { Thread.sleep(100); } catch (InterruptedException ignored) {}";

#[track_caller]
fn only_bad_fails(ran: Ran, code: &str) -> Ran {
    ran.exits(1)
        .gives("a", "pass", "")
        .gives("q", "pass", "")
        .gives("bad", "fail", code)
}

#[test]
fn a_function_that_ends_the_jvm() {
    let lab = lab_calling(EXITS);

    only_bad_fails(lab.results("run-all"), "engine-crashed").says("exit status: 7");
    only_bad_fails(
        lab.results(&format!("run-all --flink-home {}", *HOME)),
        "engine-crashed",
    );
}

#[test]
fn a_function_that_ends_the_task_manager_in_docker() {
    let (lab, _turn) = (lab_calling(EXITS), super::docker::turn());

    only_bad_fails(
        lab.results(&format!("run-all --image {}", *IMAGE)),
        "engine-crashed",
    );
}

#[test]
fn a_warm_engine_is_replaced_after_a_function_that_loops_or_exits() {
    let desk = Desk::new(lab_calling(LOOPS));
    desk.run("up").exits(0);

    only_bad_fails(desk.run("run-all --timeout 30s --format json"), "timed-out")
        .says("`bad` cannot be cancelled");
    desk.run("status")
        .says("the next run replaces it")
        .never_says("is up");

    build_functions(&desk.lab, &[("Bad", EXITS)]);
    only_bad_fails(desk.run("run-all --format json"), "engine-crashed").says("warm");
}

#[test]
fn a_warm_engine_of_another_build_is_replaced() {
    let desk = Desk::new(Folder::with_query(TUMBLE));
    // Another process copies it, so that no child of ours inherits it while it is open for writing.
    let other = desk.lab.path("other-build");
    Ran::of(
        std::process::Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_flink-lab"))
            .arg(&other),
    )
    .exits(0);
    let own = desk.command("up");
    let environment = own
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    Ran::of(
        std::process::Command::new(other)
            .arg("up")
            .envs(environment),
    )
    .exits(0);

    desk.run("status").says("another build").never_says("is up");
    desk.run("run-all")
        .exits(0)
        .says("Replacing the warm engine")
        .says("embedded, warm");
    desk.run("status").says("is up");
}
