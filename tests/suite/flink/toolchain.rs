//! Finding the JDK and pip.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use super::JARS;
use crate::support::{Folder, Ran, TUMBLE, cache};

fn write_javac(folder: &Folder, script: &str) {
    folder.write("bin/javac", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(folder.path("bin/javac"), PermissionsExt::from_mode(0o755)).unwrap();
}

/// With nothing on the path but what `tools` has in `bin`, and with `tools` as the cache.
fn run_with(lab: &Folder, tools: &Folder, arguments: &str) -> Ran {
    let mut command = lab.command(arguments);
    Ran::of(
        command
            .env("PATH", tools.path("bin"))
            .env("FLINK_LAB_CACHE", tools.path(""))
            .env_remove("JAVA_HOME"),
    )
}

fn real_jdk() -> String {
    let settings =
        Ran::of(Command::new("java").args(["-XshowSettings:properties", "-version"])).stderr;
    settings
        .lines()
        .find_map(|line| line.trim().strip_prefix("java.home = "))
        .unwrap()
        .to_owned()
}

#[test]
fn a_missing_jdk_or_pip_gets_one_line_on_what_to_install() {
    let (lab, tools) = (Folder::with_query(TUMBLE), Folder::new());

    let neither = run_with(&lab, &tools, "run-all --engine embedded")
        .exits(4)
        .says("install Java")
        .says("python3-pip");
    assert_eq!(neither.stderr.lines().count(), 1);

    write_javac(&tools, &format!("exec {}/bin/javac \"$@\"", real_jdk()));
    run_with(&lab, &tools, "run-all --engine embedded")
        .exits(4)
        .says("python3-pip")
        .never_says("install Java");
}

#[test]
fn a_javac_stub_is_no_jdk_so_docker_is_used() {
    let (lab, tools) = (Folder::with_query(TUMBLE), Folder::new());
    write_javac(
        &tools,
        "echo 'Unable to locate a Java Runtime.' >&2; exit 1",
    );

    run_with(&lab, &tools, "run-all --flink-version 2.2.1")
        .says("no JDK here, so Flink runs in Docker");
}

#[test]
fn a_switch_of_jdk_behind_a_shim_gets_a_driver_of_its_own() {
    let (lab, tools, jdk) = (Folder::with_query(TUMBLE), Folder::new(), real_jdk());
    std::sync::LazyLock::force(&JARS);
    std::fs::create_dir(tools.path("flink-2.3.0")).unwrap();
    symlink(
        cache().join("flink-2.3.0/lib"),
        tools.path("flink-2.3.0/lib"),
    )
    .unwrap();

    // A JDK knows its home by where its programs lie, so those are copied. Debian's has dead links.
    let other = tools.path("other-jdk");
    Ran::of(
        Command::new("cp")
            .arg("-RL")
            .args([Path::new(&jdk), &other]),
    );
    write_javac(
        &tools,
        &format!(
            "read -r home <{}; exec \"$home/bin/javac\" \"$@\"",
            tools.path("chosen").display()
        ),
    );

    for home in [jdk, other.display().to_string()] {
        tools.write("chosen", home + "\n");
        run_with(&lab, &tools, "run-all")
            .exits(0)
            .says("Preparing Java");
    }
    run_with(&lab, &tools, "run-all")
        .exits(0)
        .never_says("Preparing Java");
}
