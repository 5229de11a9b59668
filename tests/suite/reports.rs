//! What we write never destroys a file, and never outlives its run.

use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::Command;

use crate::support::{Folder, ORDERS, ROWS, Ran, TUMBLE, eventually, spawn};

fn make_fifo(lab: &Folder, name: &str) {
    Ran::of(Command::new("mkfifo").arg(lab.path(name))).exits(0);
}

/// What `command`, which must exit with `status`, writes to the FIFO `name`.
fn through_fifo(lab: &Folder, name: &str, command: &str, status: i32) -> String {
    let run = spawn(&mut lab.command(command));
    let received = lab.read(name);
    Ran::after(run).exits(status);

    assert!(lab.path(name).metadata().unwrap().file_type().is_fifo());
    received
}

#[test]
fn reports_and_pins_go_through_links() {
    let lab = Folder::with_output(TUMBLE);
    lab.write("lab.toml", "[report]\nn = 'SELECT COUNT(*) FROM q'")
        .write("kept/junit.xml", "old");
    let links = ["junit.xml", "page.html", "report.json", "q.expected.csv"];
    for link in links {
        symlink(format!("kept/{link}"), lab.path(link)).unwrap();
    }

    lab.run("bless").exits(0);
    lab.write("kept/q.expected.csv", "another,header\n")
        .run("bless --force")
        .exits(0);
    lab.run("verify --junit junit.xml --html page.html")
        .exits(0);

    for link in links {
        assert!(lab.path(link).is_symlink() && lab.has(link), "{link}");
    }
    assert!(lab.read("kept/junit.xml").contains("<testsuites"));
    assert!(lab.read("kept/q.expected.csv").contains("north"));
}

#[test]
fn a_fifo_gets_one_report_however_the_run_ends() {
    let lab = Folder::with_output(TUMBLE);
    make_fifo(&lab, "pipe");

    let passed = through_fifo(&lab, "pipe", "verify --junit pipe", 0);
    assert_eq!(passed.matches("<testsuites").count(), 1);
    assert!(passed.contains("failures=\"0\""));

    assert!(through_fifo(&lab, "pipe", "verify --html pipe", 0).ends_with("</html>\n"));
    assert!(
        through_fifo(&lab, "pipe", "verify --junit pipe --only none", 2).contains("failures=\"1\"")
    );

    make_fifo(&lab, "q.expected.csv");
    assert!(through_fifo(&lab, "q.expected.csv", "bless --force", 0).contains("north"));
}

#[test]
fn no_report_takes_the_place_of_a_labs_own_file() {
    let lab = Folder::with_output(TUMBLE);
    lab.write(
        "lab.toml",
        "init = ['t.sql']\n[tables.t]\ndata = 't.csv'\n[report]\nn = 'SELECT 1'",
    );
    lab.write(
        "t.sql",
        "CREATE TABLE t (k INT) WITH ('connector' = 'kafka');",
    )
    .write("t.csv", "k\n1\n");
    lab.write(
        "other.sql",
        ORDERS.replace("orders.csv", "parts") + "SELECT FROM",
    )
    .write("parts/1.csv", "1,a,1,\n");
    lab.write("given.csv", "k\n2\n")
        .run("bless --only q")
        .exits(0);
    lab.run("verify --only q").exits(0);
    symlink("t.csv", lab.path("link.xml")).unwrap();

    for path in [
        "lab.toml",
        "q.sql",
        "t.sql",
        "other.sql",
        "orders.csv",
        "t.csv",
        "given.csv",
        "parts/1.csv",
        "q.out",
        "q.expected.csv",
        "report.json",
        "link.xml",
        "parts/../t.csv",
    ] {
        let before = lab.read(path);
        for command in [
            "run-all --only q --junit",
            "verify --only q --html",
            "check --junit",
            "bless --junit",
        ] {
            lab.run(&format!("{command} {path} --data t=given.csv"))
                .exits(2)
                .says("is not replaced");
            assert_eq!(lab.read(path), before, "{command} {path}");
        }
    }
    lab.run("verify --junit same --html same").exits(2);
}

#[test]
fn neither_a_pin_nor_a_class_table_takes_the_place_of_data() {
    let lab = Folder::with_output(TUMBLE);
    let orders = lab.read("orders.csv");
    lab.write("work/q.out", lab.read("q.out"));
    symlink("orders.csv", lab.path("q.expected.csv")).unwrap();

    lab.run("bless --force").exits(2).says("is not replaced");
    lab.run("grade work --lab . --csv orders.csv")
        .exits(2)
        .says("is not replaced");
    lab.write("lab.toml", "broken")
        .run("verify --junit orders.csv")
        .exits(2);

    assert_eq!(lab.read("orders.csv"), orders);
}

#[test]
fn a_report_json_of_another_tool_is_never_lost() {
    const FOREIGN: &str = r#"{"other":"tool"}"#;
    let lab = Folder::with_output(TUMBLE);
    lab.write("lab.toml", "[report]\nn = 'SELECT COUNT(*) FROM q'")
        .write("ci/report.json", FOREIGN);

    lab.run("verify --out ci").exits(1);
    assert_eq!(lab.read("ci/report.json"), FOREIGN);

    lab.write("ci/q.out", lab.read("q.out"))
        .run("verify --out ci")
        .exits(0)
        .says("report.json.bak");
    assert_eq!(lab.read("ci/report.json.bak"), FOREIGN);
    assert_eq!(lab.json("ci/report.json")["n"], 2);

    lab.remove("ci/q.out");
    lab.run("verify --out ci").exits(1);
    assert!(!lab.has("ci/report.json"));
    assert!(!lab.has("ci/report.json.bak.2"));
}

#[test]
fn a_run_that_aborts_leaves_no_green_report() {
    const REPORTS: &str = "--junit junit.xml --html page.html";
    let lab = Folder::with_output(TUMBLE);
    let is_green = || {
        lab.read("junit.xml").contains("failures=\"0\"")
            || lab.read("page.html").contains("badge pass\"")
    };
    let pass = || {
        lab.write("lab.toml", "")
            .run(&format!("verify {REPORTS}"))
            .exits(0);
        assert!(is_green());
    };

    pass();
    lab.write("lab.toml", "nonsense")
        .run(&format!("run-all {REPORTS}"))
        .exits(2);
    assert!(!is_green());
    assert!(lab.read("junit.xml").contains("lab.toml"));
    assert!(lab.read("page.html").contains("lab.toml"));

    pass();
    lab.run_without_java(&format!("run-all --engine embedded {REPORTS}"))
        .exits(4);
    assert!(!is_green());
    assert!(lab.read("junit.xml").contains("no JDK"));

    // This cluster never answers, so the run is still waiting when it is killed.
    pass();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let mut run = spawn(&mut lab.command(&format!("run-all --cluster {address} {REPORTS}")));
    eventually("the reports were withdrawn", || !is_green());
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(lab.read("junit.xml").contains("has not come to its end"));
}

#[test]
fn a_grading_that_aborts_leaves_no_marks() {
    let lab = Folder::with_output(TUMBLE);
    lab.write("work/q.out", lab.read("q.out"))
        .run("grade work --lab . --csv marks.csv")
        .exits(0);

    lab.write("lab.toml", "nonsense")
        .run("grade work --lab . --csv marks.csv")
        .exits(2);

    assert_eq!(lab.read("marks.csv"), "submission,passed,steps\n");
}

#[track_caller]
fn assert_password_is_hidden(script: &str, status: i32) {
    let lab = Folder::with_query(TUMBLE);
    lab.write("q.sql", script);
    let mut check = lab.command("check --junit junit.xml --html page.html");
    check
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", lab.path("summary.md"));

    Ran::of(&mut check)
        .exits(status)
        .says("******")
        .never_says("hunter2");

    for file in ["junit.xml", "page.html", "summary.md"] {
        assert!(!lab.read(file).contains("hunter2"), "{file}");
    }
}

#[test]
fn a_password_in_the_sql_reaches_no_report() {
    let table = "CREATE TABLE t (k STRING) WITH ('connector'='kafka','password'='hunter2');";
    assert_password_is_hidden(&format!("{table} SELECT * FROM t;"), 2);
    assert_password_is_hidden(&table.replace("','password'=", "','password' "), 1);
    assert_password_is_hidden(&table.replace("2');", "2);"), 1);

    let set = "SET 's3.secret-key' = 'hunter2';";
    let alter = "ALTER TABLE t SET ('Properties.SASL.jaas.config' = 'hunter2');";
    assert_password_is_hidden(&format!("{set} {alter}"), 1);

    let hinted = "SELECT * FROM orders /*+ OPTIONS('csv.token' = 'hunter2') */;";
    assert_password_is_hidden(&format!("{ORDERS}{hinted}"), 3);
}

#[test]
fn a_wrong_command_line_leaves_no_green_report() {
    let lab = Folder::with_output(TUMBLE);
    lab.run("verify --junit junit.xml --html page.html")
        .exits(0);

    lab.run("verify --help --junit junit.xml").exits(0);
    assert!(lab.read("junit.xml").contains("failures=\"0\""));

    lab.run("run-all --timeout soon --junit junit.xml --html=page.html --csv orders.csv")
        .exits(2);
    for file in ["junit.xml", "page.html"] {
        assert!(lab.read(file).contains("nothing has run"), "{file}");
    }
    assert_eq!(lab.read("orders.csv"), ROWS);
}
