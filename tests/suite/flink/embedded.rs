use super::{ENDLESS, eventually, signal, spawn};
use crate::support::{Folder, Ran, TUMBLE};

#[test]
fn one_command_makes_runs_and_verifies_the_lab_and_follows_changes_to_it() {
    let folder = Folder::new();
    folder
        .run("run-all")
        .exits(0)
        .says("./windows")
        .says("7 of 7");
    let report = folder.json("windows/report.json");
    assert_eq!(
        report["orders"],
        folder
            .read("windows/data/windows_orders.csv")
            .lines()
            .count()
    );
    folder.edit("windows/session.sql", "'5' MINUTE", "'2' MINUTE");
    folder.edit("windows/tumble.sql", "'10' MINUTE", "'7' MINUTE");
    folder
        .results("verify")
        .exits(3)
        .gives("session", "unverified", "stale")
        .gives("hop", "pass", "");
    folder
        .write(
            "windows/data/windows_orders.csv",
            lab::builtin::orders::generate(9),
        )
        .write("windows/hop.out", "by hand");
    folder.run("run-all").exits(0);
    assert_ne!(
        folder.json("windows/report.json")["sessions"],
        report["sessions"]
    );
    assert_eq!(folder.read("windows/hop.out.bak"), "by hand");
}

#[test]
fn two_first_runs_race_safely_after_one_that_was_killed_though_pip_requires_a_virtualenv() {
    let (folder, cache) = (Folder::new(), Folder::new());
    folder.run("init").exits(0);
    let start = |out: &str| {
        spawn(
            folder
                .command(&format!("run-all --flink-version 2.2.1 --out {out}"))
                .env("FLINK_LAB_CACHE", cache.path(""))
                .env("PIP_REQUIRE_VIRTUALENV", "true"),
        )
    };
    let mut killed = start("killed");
    eventually("the download began", || {
        cache
            .path("flink-2.2.1")
            .read_dir()
            .is_ok_and(|entries| entries.count() > 1)
    });
    killed.kill().and_then(|()| killed.wait()).unwrap();
    [start("a"), start("b")].into_iter().for_each(|run| {
        drop(
            Ran::from(run.wait_with_output().unwrap())
                .exits(0)
                .says("Flink 2.2.1"),
        )
    });
    assert_eq!(folder.read("a/report.json"), folder.read("b/report.json"));
    assert!(!folder.has("windows/hop.out"));
}

#[test]
fn flink_1_passes_once_the_windows_are_wrapped_and_says_so() {
    let lab = Folder::new();
    lab.run("init .").exits(0);
    lab.run("run-all --flink-version 1.20.5 --only hop")
        .exits(1)
        .says("FROM TABLE(HOP(…))");
    for file in lab::builtin::step_names().map(|step| format!("{step}.sql")) {
        let wrap = |line: &str| {
            if line.contains("DESCRIPTOR") {
                line.replace("FROM ", "FROM TABLE(") + ")\n"
            } else {
                format!("{line}\n")
            }
        };
        lab.write(&file, lab.read(&file).lines().map(wrap).collect::<String>());
    }
    lab.run("run-all --flink-version 1.20.5")
        .exits(0)
        .says("7 of 7");
}

#[test]
fn the_conformance_scripts_pass_on_a_live_flink() {
    Folder::copy_of("tests/conformance/agree")
        .run("run-all")
        .exits(0)
        .says("85 of 85");
}

#[test]
fn each_known_bug_has_a_witness_and_each_workaround_works() {
    for (version, fixed) in [
        ("1.20.5", "top-one--bug"),
        ("2.2.1", ""),
        ("2.3.0", "offset--bug"),
    ] {
        let ran = Folder::copy_of("tests/bugs")
            .results(&format!("run-all --flink-version {version}"))
            .exits(1);
        for (name, verdict, codes) in ran.steps() {
            let is_hit = name.ends_with("--bug") && name != fixed;
            assert_eq!(
                (verdict == "pass", codes.contains(&"engine-bug".to_owned())),
                (!is_hit, is_hit),
                "{name} on {version}: {}",
                ran.stdout
            );
        }
    }
}

#[test]
fn a_step_that_times_out_or_is_rejected_stops_no_other() {
    let lab = Folder::with_query(TUMBLE);
    lab.write("endless.sql", ENDLESS)
        .write("wrong.sql", "SELECT 1 +;");
    lab.write("lab.toml", "[steps.endless]\nerror = 'timed out'");
    let ran = lab.results("run-all --timeout 25s").exits(1);
    ran.gives("q", "pass", "late-rows")
        .gives("wrong", "fail", "rejected")
        .gives("endless", "fail", "timed-out")
        .says("timed out")
        .never_says("\\tat ");
}

#[test]
fn ctrl_c_and_a_dying_jvm_leave_nothing_behind() {
    for kills_jvm in [false, true] {
        let (lab, temporary) = (Folder::with_query(TUMBLE), Folder::new());
        let run = spawn(
            lab.write("z.sql", ENDLESS)
                .command("run-all")
                .env("TMPDIR", temporary.path("")),
        );
        eventually("a step ended", || lab.has("q.out"));
        let jvms = || {
            Ran::of(
                std::process::Command::new("pgrep")
                    .arg("-f")
                    .arg(format!("tmpdir={}", temporary.path("").display())),
            )
            .stdout
        };
        if kills_jvm {
            signal("KILL", jvms().trim())
        } else {
            signal("INT", run.id())
        }
        let ran = Ran::from(run.wait_with_output().unwrap());
        drop(if kills_jvm {
            ran.exits(4).says("JVM ended")
        } else {
            ran.exits(130)
        });
        assert_eq!(
            (jvms(), temporary.path("").read_dir().unwrap().count()),
            (String::new(), 0)
        );
    }
}
