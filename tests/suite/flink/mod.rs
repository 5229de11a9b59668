//! Tests on real Flink and real Docker.

mod cluster;
mod docker;
mod embedded;
mod hunt;
mod pins;
mod production;
mod resilience;
mod resources;
mod secrets;
mod toolchain;
mod warm;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::support::{Folder, ORDERS, Ran, cache, eventually, repository, signal, spawn};

/// A job that runs for ever and prints next to nothing.
const ENDLESS: &str = "CREATE TABLE g (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1'); SELECT n FROM g;";

fn script(name: &str) -> String {
    Ran::of(Command::new(repository(name)).env("FLINK_LAB_CACHE", cache()))
        .exits(0)
        .stdout
        .trim()
        .to_owned()
}

static HOME: LazyLock<String> = LazyLock::new(|| script("scripts/flink-home"));
static IMAGE: LazyLock<String> = LazyLock::new(|| {
    LazyLock::force(&HOME);
    script("scripts/image")
});

fn docker(arguments: &str) -> String {
    Ran::of(Command::new("docker").args(arguments.split(' ')))
        .exits(0)
        .stdout
}

/// The class path of the Flink that the embedded engine has installed.
static JARS: LazyLock<PathBuf> = LazyLock::new(|| {
    Folder::with_query("SELECT 1;")
        .run("run-all --engine embedded")
        .exits(0);
    cache().join("flink-2.3.0/lib/*")
});

/// Writes `udf.jar`, with a scalar function of one INT for each name and body.
fn build_functions(lab: &Folder, functions: &[(&str, &str)]) {
    let mut javac = Command::new("javac");
    javac
        .args(["-proc:none", "-d", "classes", "-cp"])
        .arg(&*JARS)
        .current_dir(lab.path(""));
    for (name, body) in functions {
        let class =
            format!("public class {name} extends org.apache.flink.table.functions.ScalarFunction");
        lab.write(
            format!("{name}.java"),
            format!("{class} {{ public Integer eval(Integer n) {{ {body} }} }}"),
        );
        javac.arg(format!("{name}.java"));
    }

    Ran::of(&mut javac).exits(0);
    Ran::of(
        Command::new("jar")
            .args(["cf", "udf.jar", "-C", "classes", "."])
            .current_dir(lab.path("")),
    )
    .exits(0);
}

/// The built-in lab, and steps that sql-client would break if it were given them as they are.
fn full_lab() -> Folder {
    let lab = Folder::new();
    lab.run("init .").exits(0);
    let query = "SELECT\tshop, 'a\tb;\nc\\é中' AS t, REPEAT(shop, 20) AS wide FROM orders WHERE shop <> 'x\ty'; -- next\nSELECT 1 AS a; SELECT 2 AS b";
    lab.write("orders.csv", crate::support::ROWS)
        .write("awkward.sql", format!("\u{feff}{ORDERS}{query}"));
    lab.write("rejected.sql", "SELECT nothing FROM nowhere;")
        .write(
            "lab.toml",
            lab.read("lab.toml") + "[steps.rejected]\nerror = 'nowhere.*not found'\n",
        );
    lab
}

/// The report, and the cells of every row.
fn outcome(lab: &Folder) -> String {
    let rows = |step: &str| {
        lab.read(&format!("{step}.out"))
            .lines()
            .filter(|line| line.starts_with("| +I"))
            .map(|line| line.replace(' ', ""))
            .sorted()
            .join("\n")
    };
    lab.read("report.json")
        + &lab::builtin::step_names()
            .chain(["awkward"])
            .map(rows)
            .join("\n")
}

static EMBEDDED_OUTCOME: LazyLock<String> = LazyLock::new(|| {
    let lab = full_lab();
    lab.run("run-all --engine embedded").exits(0).says("9 of 9");
    outcome(&lab)
});

#[test]
fn the_real_sql_client_gives_the_same_rows_and_leaves_its_distribution_alone() {
    let lab = full_lab();
    let files = || {
        Ran::of(
            Command::new("find")
                .args([&*HOME, "-newer"])
                .arg(lab.path("lab.toml")),
        )
        .stdout
    };
    LazyLock::force(&HOME);
    lab.write("lab.toml", lab.read("lab.toml"))
        .run(&format!("run-all --flink-home {}", *HOME))
        .exits(0)
        .says("(sql-client");
    assert_eq!(
        (outcome(&lab), files()),
        (EMBEDDED_OUTCOME.clone(), String::new())
    );
    assert!(lab.read("hop.out").contains("Flink SQL>"));
}

#[test]
fn an_incomplete_distribution_is_told_which_jar_it_lacks() {
    let lab = Folder::with_query(crate::support::TUMBLE);
    for jar in common::files::source_files(HOME.as_ref())
        .unwrap()
        .iter()
        .filter(|file| !file.to_string_lossy().contains("gateway"))
    {
        lab.write(
            std::path::Path::new("home").join(jar.strip_prefix(&*HOME).unwrap()),
            "",
        );
    }
    lab.run("run-all --engine sql-client --flink-home home")
        .exits(4)
        .says("opt/flink-sql-gateway-2.3.0.jar");
}
