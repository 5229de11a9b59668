use crate::support::{Folder, TUMBLE};

#[test]
fn it_is_silent_on_the_lab_and_has_no_false_error() {
    let folder = Folder::new();
    folder.run("init").exits(0);
    assert!(
        folder
            .results("check")
            .exits(0)
            .steps()
            .iter()
            .all(|step| step.2.is_empty())
    );
    Folder::copy_of("tests/conformance/agree")
        .run("check")
        .exits(0);
    folder
        .results("check --flink-version 1.20.5")
        .exits(1)
        .gives("hop", "fail", "version-syntax");
}

#[test]
fn it_finds_each_kind_of_mistake() {
    let over = |window: &str| {
        format!(
            "FROM {}",
            window
                .replace("(", "(TABLE orders, DESCRIPTOR(ts), ")
                .replace('[', "INTERVAL '")
                .replace(']', "' MINUTE")
        )
    };
    let by_window = "GROUP BY window_start, window_end";
    for (code, query) in [
        (
            "arguments-swapped",
            format!("SELECT * {}", over("HOP([10], [5])")),
        ),
        (
            "arguments-swapped",
            format!("SELECT * {}", over("CUMULATE([60], [10])")),
        ),
        (
            "group-by-lacks-window",
            format!(
                "SELECT COUNT(*) {} GROUP BY window_start",
                over("TUMBLE([10])")
            ),
        ),
        (
            "partition-lacks-window",
            format!(
                "SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_end ORDER BY amount) AS n {}) WHERE n <= 2",
                over("TUMBLE([10])")
            ),
        ),
        (
            "not-partitioned",
            format!("SELECT COUNT(*) {} {by_window}, shop", over("SESSION([5])")),
        ),
        (
            "plan-dependent",
            format!(
                "SELECT COUNT(*) {} WHERE amount > 7 {by_window}",
                over("SESSION([5])")
            ),
        ),
        (
            "overlapping-sum",
            format!(
                "SELECT SUM(n) FROM (SELECT window_start, window_end, COUNT(*) AS n {} {by_window})",
                over("HOP([5], [10])")
            ),
        ),
        (
            "offset-not-size",
            format!("SELECT * {}", over("TUMBLE([10], [5])")),
        ),
        (
            "overflow",
            "SELECT SUM(amount * 100000000) FROM orders".into(),
        ),
        (
            "engine-bug",
            TUMBLE
                .replace("MINUTE)", "MINUTE, INTERVAL '3' MINUTE)")
                .replace(';', ""),
        ),
    ] {
        let ran = Folder::with_query(&format!("{query};")).results("check --flink-version 2.2.1");
        assert!(
            ran.steps()[0].2.iter().any(|own| own == code),
            "{query}\n{}",
            ran.stdout
        );
    }
    let lab = Folder::with_query(TUMBLE);
    lab.edit(
        "q.sql",
        ", WATERMARK FOR ts AS ts - INTERVAL '1' SECOND",
        "",
    );
    lab.results("check")
        .exits(1)
        .gives("q", "fail", "no-watermark");
}
