//! Pins against the types and cells that each engine gets from Flink.

use std::process::Command;

use super::{HOME, IMAGE};
use crate::support::{Folder, Ran};

/// Keeps the oracle from judging a query.
const UNJUDGED: &str = "FROM t CROSS JOIN UNNEST(ARRAY[1]) AS u (item)";
const BATCH: &str = "SET 'execution.runtime-mode' = 'batch';";

/// Each step, with its query as it is pinned and after a change that must fail the pin.
const CHANGES: [(&str, &str, &str); 8] = [
    ("zip", "SELECT zip $", "SELECT CAST(zip AS INT) AS zip $"),
    ("digits", "SELECT '501' AS n $", "SELECT 501 AS n $"),
    (
        "empty",
        "SELECT '' AS e, zip $",
        "SELECT CAST(NULL AS STRING) AS e, zip $",
    ),
    ("spaces", "SELECT k, k $", "SELECT TRIM(k) AS k, k $"),
    (
        "word",
        "SELECT CAST(NULL AS STRING) AS n $",
        "SELECT '<NULL>' AS n $",
    ),
    ("judged", "SELECT TRIM(k) AS k FROM t", "SELECT k FROM t"),
    (
        "order",
        "@ SELECT k, zip $ ORDER BY zip",
        "@ SELECT k, zip $ ORDER BY zip DESC",
    ),
    (
        "shadowed",
        "@ SELECT k, 0 AS zip $ ORDER BY t.zip",
        "@ SELECT k, 0 AS zip $ ORDER BY t.zip DESC",
    ),
];

fn write_step(lab: &Folder, name: &str, query: &str) {
    let query = query.replace('$', UNJUDGED).replace('@', BATCH);
    lab.write(
        format!("{name}.sql"),
        format!("CREATE TABLE t (k STRING, zip STRING) WITH ('connector' = 'kafka'); {query};"),
    );
}

fn pins_tell_every_change(engine: &str) {
    let lab = Folder::with_fixture("", "k,zip\n\"  a\",00501\nb,02134\n", "");
    lab.remove("q.sql");
    for (name, pinned, _) in CHANGES {
        write_step(&lab, name, pinned);
    }
    write_step(
        &lab,
        "double",
        "SELECT 0.1e0 + 0.2e0 AS v, CAST(0.3 AS DECIMAL(20, 17)) AS d $",
    );
    write_step(&lab, "none", "@ SELECT k $ WHERE k = 'z'");
    lab.write("double.expected.csv", "v,d\n0.3,0.3\n0.3,0.3\n")
        .write("none.expected.csv", "k\n");

    lab.results(&format!("run-all {engine}"))
        .gives("double", "pinned", "")
        .gives("none", "pinned", "no-rows");
    lab.run("bless").exits(0);
    lab.results("verify").exits(0).never_gives("ambiguous");
    assert_eq!(
        lab.read("spaces.expected.csv"),
        "k,k0\n\"  a\",\"  a\"\nb,b\n"
    );

    lab.edit("double.expected.csv", "0.3,0.3", "0.3,0.30000000000000001");
    lab.write("none.expected.csv", "another\n");
    lab.results("verify")
        .gives("double", "fail", "pin-differs")
        .gives("none", "fail", "pin-differs");

    for (name, _, changed) in CHANGES {
        write_step(&lab, name, changed);
    }
    let mut ran = lab.results(&format!("run-all {engine}")).exits(1);
    for (name, ..) in CHANGES {
        ran = ran.gives(name, "fail", "pin-differs");
    }
}

#[test]
fn on_the_embedded_engine() {
    pins_tell_every_change("--engine embedded");
}

#[test]
fn on_flink_1() {
    pins_tell_every_change("--flink-version 1.20.5");
}

#[test]
fn through_sql_client() {
    pins_tell_every_change(&format!("--flink-home {}", *HOME));
}

#[test]
fn in_docker_a_pin_holds_exact_cells_too() {
    let _turn = super::docker::turn();
    let lab = Folder::with_fixture(
        "k STRING",
        "k\n\"  a\"\n",
        &format!("SELECT k, '<NULL>' AS word {UNJUDGED};"),
    );

    lab.run(&format!("run-all --image {}", *IMAGE)).exits(3);
    lab.run("bless").exits(0);

    assert_eq!(lab.read("q.expected.csv"), "k,word\n\"  a\",\"<NULL>\"\n");
}

#[test]
fn an_output_with_exact_cells_suits_awk_and_passes_only_whole() {
    let lab = Folder::with_fixture(
        "k STRING, n INT",
        "k,n\n\" a\",1\nb,2\n",
        "SELECT n, k FROM t;",
    );
    lab.run("run-all").exits(0);
    let whole = lab.read("q.out");

    let awk = Ran::of(
        Command::new("awk")
            .args(["-F|", "{ sum += $3 } END { print sum }"])
            .arg(lab.path("q.out")),
    );
    assert_eq!(awk.stdout, "3\n");
    assert!(
        whole.ends_with(
            "Received a total of 2 rows\n-- table 1, row 1, column 2 is the text \" a\"\n"
        )
    );

    for (altered, code) in [
        (whole.replace("\" a\"", "\"  a\""), "wrong-rows"),
        (whole.replace("  a |", "  c |"), "truncated"),
        (
            whole[..whole.rfind("-- table").unwrap()].to_owned(),
            "truncated",
        ),
    ] {
        lab.write("q.out", altered)
            .results("verify")
            .gives("q", "fail", code);
    }
}

#[test]
fn a_released_lab_runs_again_and_meets_its_old_pins() {
    crate::released::run(&Folder::copy_of("tests/released/right"), "run-all").exits(0);
}
