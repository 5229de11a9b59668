//! `-v` and `RUST_LOG`, without Flink.

use crate::support::{Folder, Printed, Ran, TUMBLE};

fn with_filter(lab: &Folder, filter: &str, arguments: &str) -> Printed {
    Ran::of(lab.command(arguments).env("RUST_LOG", filter)).exits(0)
}

#[test]
fn each_phase_is_logged_when_it_begins_and_ends_and_only_to_stderr() {
    let lab = Folder::with_fixture("n INT", "n\n1\n", "SELECT n FROM t;");
    lab.save_expected("q");

    let quiet = lab.run("verify --junit junit.xml").exits(0);
    let logged = lab.run("verify --junit junit.xml -v").exits(0);

    assert_eq!(quiet.stderr, "");
    assert_eq!(logged.stdout, quiet.stdout);
    for phase in [
        "loading the lab folder=./",
        "preparing a fixture file=t.csv",
        "running the oracle steps=1",
        "comparing step=q",
        "writing file=junit.xml",
    ] {
        let begin = logged.stderr.find(&format!("INFO  begin {phase}\n"));
        let end = logged.stderr.find(&format!("INFO  end   {phase} ("));
        assert!(
            begin.is_some() && begin < end,
            "{phase}:\n{}",
            logged.stderr
        );
    }
}

#[test]
fn rust_log_picks_levels_and_crates() {
    let lab = Folder::with_query(TUMBLE);

    with_filter(&lab, "info", "check").says("begin loading the lab");
    with_filter(&lab, "flink_lab_verifier=info", "check").says("begin loading the lab");
    with_filter(&lab, "off", "-v check").says("begin loading the lab");
    with_filter(&lab, "flink_lab_oracle=debug", "check").says("WindowAggregate");
    for silent in ["", "warn", "flink_lab_runner=trace", "another_program"] {
        assert_eq!(with_filter(&lab, silent, "check").stderr, "", "{silent}");
    }
}

#[test]
fn the_second_level_adds_the_plan() {
    let lab = Folder::with_query(TUMBLE);

    lab.run("check -v").exits(0).never_says("WindowAggregate");
    lab.run("check -vv")
        .exits(0)
        .says("WindowAggregate [COUNT(*), SUM(amount)]");
}

#[test]
fn a_malformed_rust_log_is_named_and_stops_nothing() {
    with_filter(&Folder::with_query(TUMBLE), "flink_lab=loud", "check")
        .says("RUST_LOG is ignored")
        .says("1 of 1 step passed");
}

#[test]
fn colours_follow_no_color() {
    let lab = Folder::with_query(TUMBLE);
    let mut command = lab.command("check -v");
    command.env("CLICOLOR_FORCE", "1");

    let plain = Ran::of(&mut command).exits(0).stderr;
    let coloured = Ran::of(command.env_remove("NO_COLOR")).exits(0).stderr;

    assert!(
        plain.contains("begin") && !plain.contains('\u{1b}'),
        "{plain}"
    );
    assert!(coloured.contains('\u{1b}'), "{coloured}");
}

#[test]
fn no_level_shows_a_secret() {
    let query = "SELECT n FROM t WHERE CAST(n AS STRING) NOT IN ('${TOKEN}', '${SIGNER}');";
    let lab = Folder::with_fixture("n INT", "n\n1\n", query);
    let manifest = "secrets = ['SIGNER']\nvars.SIGNER = 's3cr3t-name'\n";
    lab.write("lab.toml", format!("{manifest}{}", lab.read("lab.toml")));

    let mut command = lab.command("check -vvv");
    command
        .env("RUST_LOG", "trace")
        .env("TOKEN", "s3cr3t\\s3cr3t");

    Ran::of(&mut command)
        .exits(0)
        .says("running the oracle")
        .never_says("s3cr3t");
}

#[test]
fn a_run_that_needs_no_flink_keeps_no_log_of_it() {
    let lab = Folder::with_query(TUMBLE);
    let cache = Folder::new();

    Ran::of(
        lab.command("check -v")
            .env("FLINK_LAB_CACHE", cache.path("")),
    )
    .exits(0);

    assert!(cache.is_empty());
}
