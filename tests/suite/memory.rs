//! The oracle's memory budget, without Flink.

use crate::support::{Folder, Ran, TUMBLE};

fn with_budget(lab: &Folder, budget: &str, arguments: &str) -> Ran {
    Ran::of(
        lab.command(arguments)
            .env("FLINK_LAB_ORACLE_MEMORY", budget),
    )
}

#[test]
fn a_budget_that_is_no_size_stops_the_run_and_loses_no_output() {
    let lab = Folder::with_query(TUMBLE);
    lab.save_expected("q");
    let before = lab.contents();

    with_budget(&lab, "8XB", "run-all")
        .exits(2)
        .says("`8XB`, which is not a size");

    assert_eq!(lab.contents(), before);
    with_budget(&lab, "", "verify").exits(0);
}

#[test]
fn steps_that_fit_only_one_at_a_time_are_all_judged() {
    let rows: String = (0..2000).map(|number| format!("{number}\n")).collect();
    let query = "SELECT COUNT(*) FROM (SELECT DISTINCT n FROM t);";
    let lab = Folder::with_fixture("n INT", &format!("n\n{rows}"), query);
    for step in ["r", "s", "u"] {
        lab.write(format!("{step}.sql"), lab.read("q.sql"));
    }

    with_budget(&lab, "500KiB", "check -v")
        .exits(0)
        .says("one at a time")
        .says("4 of 4");
    with_budget(&lab, "50KiB", "check").exits(3).says("0 of 4");
}
