//! Finding the JDK and pip.

use std::os::unix::fs::symlink;
use std::process::Command;

use super::support::{JDK, flink_jars, write_javac};
use crate::support::{Folder, Ran, TUMBLE};

/// With nothing on the path but what `tools` has in `bin`, and with `tools` as the cache.
fn run_with(lab: &Folder, tools: &Folder, arguments: &str) -> Ran {
    let mut command = lab.command(arguments);
    command
        .env("PATH", tools.path("bin"))
        .env("FLINK_LAB_CACHE", tools.path(""))
        .env_remove("JAVA_HOME");
    Ran::of(&mut command)
}

#[test]
fn a_missing_jdk_or_pip_gets_one_line_on_what_to_install() {
    let lab = Folder::with_query(TUMBLE);
    let tools = Folder::new();

    let neither = run_with(&lab, &tools, "run-all --engine embedded")
        .exits(4)
        .says("install Java")
        .says("python3-pip");
    assert_eq!(neither.stderr.lines().count(), 1);

    write_javac(&tools, &format!("exec {}/bin/javac \"$@\"", JDK.display()));
    run_with(&lab, &tools, "run-all --engine embedded")
        .exits(4)
        .says("python3-pip")
        .never_says("install Java");
}

#[test]
fn a_switch_of_jdk_behind_a_shim_gets_a_driver_of_its_own() {
    let lab = Folder::with_query(TUMBLE);
    let tools = Folder::new();
    std::fs::create_dir(tools.path("flink-2.3.0")).unwrap();
    symlink(flink_jars(), tools.path("flink-2.3.0/lib")).unwrap();

    // A JDK knows its home by where its programs lie, so those are copied. Debian's has dead links,
    // for which `cp` fails once it has copied the rest.
    let other = tools.path("other-jdk");
    let _ = Ran::of(Command::new("cp").arg("-RL").args([&*JDK, &other]));

    let chosen = tools.path("chosen");
    let shim = format!(
        "read -r home <{}; exec \"$home/bin/javac\" \"$@\"",
        chosen.display()
    );
    write_javac(&tools, &shim);

    for home in [&*JDK, &other] {
        tools.write("chosen", format!("{}\n", home.display()));
        run_with(&lab, &tools, "run-all")
            .exits(0)
            .says("Preparing Java");
    }
    run_with(&lab, &tools, "run-all")
        .exits(0)
        .never_says("Preparing Java");
}
