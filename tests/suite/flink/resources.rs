//! Demanding steps get what they need, and take nothing from the others.

use super::support::Desk;
use crate::support::{Folder, ORDERS, ROWS, Ran, TUMBLE};

/// Three shuffles.
const WIDE: &str = "
SELECT n, COUNT(DISTINCT shop)
FROM (SELECT shop, COUNT(*) AS n FROM (SELECT DISTINCT shop, amount FROM orders) GROUP BY shop)
GROUP BY n;";

fn write_wide(lab: &Folder, name: &str, parallelism: usize, mode: &str) {
    let parallelism = format!("SET 'parallelism.default' = '{parallelism}';");
    let mode = format!("SET 'execution.runtime-mode' = '{mode}';");
    lab.write(
        format!("{name}.sql"),
        format!("{ORDERS}{parallelism}{mode}{WIDE}"),
    );
}

pub fn wide_steps_pass(engine: &str) {
    let lab = Folder::new();
    lab.write("orders.csv", ROWS);
    for mode in ["streaming", "batch"] {
        write_wide(&lab, mode, 32, mode);
    }

    lab.run(&format!("run-all {engine}"))
        .exits(0)
        .says("2 of 2");
}

#[test]
fn eight_steps_at_parallelism_32_pass_though_a_warm_engine_is_up() {
    let desk = Desk::new(Folder::with_query(TUMBLE));
    desk.run("up").exits(0);
    for number in 0..8 {
        let mode = if number < 6 { "streaming" } else { "batch" };
        write_wide(&desk.lab, &format!("wide-{number}"), 32, mode);
    }

    desk.run("run-all").exits(0).says("9 of 9");
}

#[test]
fn a_step_that_no_engine_of_ours_can_hold_fails_no_other_and_is_not_rejected() {
    let lab = Folder::with_query(TUMBLE);
    write_wide(&lab, "a-greedy", 500, "streaming");
    write_wide(&lab, "widest", flink_runner::MAX_WIDTH, "streaming");

    lab.results("run-all")
        .exits(3)
        .gives("a-greedy", "unverified", "no-resources")
        .judges("widest", "pass")
        .judges("q", "pass")
        .never_gives("rejected");
}

#[test]
fn past_the_oracles_memory_budget_flink_still_runs() {
    let rows: String = (0..3000).map(|number| format!("{number}\n")).collect();
    let lab = Folder::with_fixture("n INT", &format!("n\n{rows}"), "SELECT n FROM t;");

    let mut command = lab.command("run-all --format json");
    command.env("FLINK_LAB_ORACLE_MEMORY", "8KiB");

    Ran::of(&mut command)
        .exits(3)
        .gives("q", "unverified", "unsupported")
        .says("memory budget of 8.0 KiB");
    lab.results("verify").exits(0).judges("q", "pass");
}
