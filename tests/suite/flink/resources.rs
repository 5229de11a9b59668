//! Steps with a high parallelism get what they need, and take nothing from the others.

use super::warm::Desk;
use super::{HOME, IMAGE};
use crate::support::{Folder, ORDERS, TUMBLE};

/// Three shuffles.
const WIDE: &str = "SELECT n, COUNT(DISTINCT shop) FROM (
    SELECT shop, COUNT(*) AS n FROM (SELECT DISTINCT shop, amount FROM orders) GROUP BY shop) GROUP BY n;";

fn write_wide(lab: &Folder, name: &str, parallelism: usize, mode: &str) {
    let settings = format!(
        "SET 'parallelism.default' = '{parallelism}'; SET 'execution.runtime-mode' = '{mode}';"
    );
    lab.write(format!("{name}.sql"), format!("{ORDERS}{settings}{WIDE}"));
}

#[test]
fn eight_steps_at_parallelism_32_pass_though_a_warm_engine_is_up() {
    let desk = Desk::new(Folder::with_query(TUMBLE));
    desk.run("up").exits(0);
    for number in 0..8 {
        write_wide(
            &desk.lab,
            &format!("wide-{number}"),
            32,
            if number < 6 { "streaming" } else { "batch" },
        );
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
        .gives("widest", "pass", "")
        .gives("q", "pass", "")
        .never_gives("rejected");
}

#[test]
fn docker_and_sql_client_are_sized_for_the_steps_too() {
    let (lab, _turn) = (Folder::new(), super::docker::turn());
    lab.write("orders.csv", crate::support::ROWS);
    write_wide(&lab, "streaming", 32, "streaming");
    write_wide(&lab, "batch", 32, "batch");

    lab.run(&format!("run-all --image {}", *IMAGE)).exits(0);
    lab.run(&format!("run-all --flink-home {}", *HOME)).exits(0);
}
