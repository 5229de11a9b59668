//! A step that breaks the engine is named, and costs no other step its verdict.

use std::process::Command;

use super::support::{Desk, build_function};
use crate::support::{Folder, ORDERS, Printed, Ran, TUMBLE};

const EXITS: &str = "System.exit(7); return n;";

/// It ignores interrupts, and leaves the cores to other tests.
const LOOPS: &str =
    "while (true) try { Thread.sleep(100); } catch (InterruptedException ignored) {}";

/// The step `bad` calls this function, between two good steps.
fn lab_calling(body: &str) -> Folder {
    let lab = Folder::with_query(TUMBLE);
    build_function(&lab, "Bad", body);

    let call = "CREATE FUNCTION bad AS 'Bad'; SELECT bad(amount) FROM orders;";
    lab.write("a.sql", lab.read("q.sql"))
        .write("bad.sql", format!("{ORDERS}{call}"))
        .write(
            "lab.toml",
            "jars = ['udf.jar']\n[steps.bad]\nerror = 'step'",
        );
    lab
}

#[track_caller]
fn only_bad_fails(ran: Ran, code: &str) -> Printed {
    ran.exits(1)
        .judges("a", "pass")
        .judges("q", "pass")
        .gives("bad", "fail", code)
}

pub fn crash_one_step(engine: &str) -> Printed {
    let ran = lab_calling(EXITS).results(&format!("run-all {engine}"));
    only_bad_fails(ran, "engine-crashed")
}

#[test]
fn a_function_that_ends_the_jvm_fails_only_its_step() {
    crash_one_step("--engine embedded").says("exit status: 7");
}

#[test]
fn a_warm_engine_is_replaced_after_a_function_that_loops_or_exits() {
    let desk = Desk::new(lab_calling(LOOPS));
    desk.run("up").exits(0);

    only_bad_fails(desk.run("run-all --timeout 30s --format json"), "timed-out")
        .says("`bad` cannot be cancelled");
    desk.run("status")
        .exits(0)
        .says("the next run replaces it")
        .never_says("is up");

    build_function(&desk.lab, "Bad", EXITS);
    only_bad_fails(desk.run("run-all --format json"), "engine-crashed").says("warm");
}

#[test]
fn a_warm_engine_of_another_build_is_replaced() {
    let desk = Desk::new(Folder::with_query(TUMBLE));
    let own = desk.command("up");

    // Another process copies it, so that no child of ours inherits it while it is open for writing.
    let other = desk.lab.path("other-build");
    Ran::of(Command::new("cp").arg(own.get_program()).arg(&other)).exits(0);
    let environment = own
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    Ran::of(Command::new(other).arg("up").envs(environment)).exits(0);

    desk.run("status")
        .exits(0)
        .says("another build")
        .never_says("is up");
    desk.run("run-all")
        .exits(0)
        .says("Replacing the warm engine")
        .says("embedded, warm");
    desk.run("status").exits(0).says("is up");
}
