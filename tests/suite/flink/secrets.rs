use std::process::Command;

use super::{HOME, JARS};
use crate::support::{Folder, ORDERS, Ran};

fn no_file_holds(lab: &Folder, secret: &str) {
    for file in common::files::source_files(&lab.path("")).unwrap() {
        let is_ours = file.extension().is_some_and(|end| end != "sql");
        assert!(
            !is_ours || !std::fs::read_to_string(&file).unwrap().contains(secret),
            "{file:?}"
        );
    }
}

#[test]
fn a_secret_stays_out_of_all_that_is_written_and_changes_no_verdict() {
    let lab = Folder::with_query(
        "SELECT CONCAT(' ', shop, '${TOKEN}', '${SIGNER}') AS tagged FROM orders;",
    );
    lab.write("broken.sql", "SELECT CAST('${TOKEN}' AS INT);");
    lab.write(
        "option.sql",
        ORDERS.replace("'csv')", "'csv', 'password' = 's3cr3t-literal')") + "SELECT * FROM orders;",
    );
    lab.write(
        "lab.toml",
        "secrets = ['SIGNER']\n[report]\nlast = 'SELECT MAX(tagged) FROM q'",
    );
    let run = |token: &str, arguments: &str| {
        let mut command = lab.command(&format!(
            "{arguments} --format json --junit junit.xml --html page.html"
        ));
        Ran::of(command.env("TOKEN", token).env("SIGNER", "s3cr3t-name")).never_says("s3cr3t")
    };

    for engine in [
        format!("--flink-home {}", *HOME),
        "--engine embedded".to_owned(),
    ] {
        run("s3cr3t-value", &format!("run-all {engine}"))
            .gives("q", "pass", "")
            .gives("broken", "fail", "rejected")
            .gives("option", "fail", "rejected");
        run("s3cr3t-value", "bless --only q").exits(0);
        run("s3cr3t-value", "verify --only q").exits(0);
        no_file_holds(&lab, "s3cr3t");
    }

    run("s3cr3t-other", "run-all --only q").gives("q", "fail", "pin-differs");
}

#[test]
fn other_values_from_the_environment_stay_as_they_are() {
    let query =
        "SELECT '${REGION}' AS region, v FROM t WHERE v >= ${MIN} AND v <> ${PIN_SECRET} - 1;";
    let lab = Folder::with_fixture("v BIGINT", "v\n110000\n10000\n", query);
    lab.write(
        "lab.toml",
        lab.read("lab.toml") + "[report]\nmost = 'SELECT MAX(v) FROM q'",
    );
    let run = |region: &str, arguments: &str| {
        Ran::of(
            lab.command(arguments)
                .env("REGION", region)
                .env("MIN", "10000")
                .env("PIN_SECRET", "10000"),
        )
    };

    run("eu", "run-all").exits(0);
    run("eu", "bless").exits(0);
    assert_eq!(
        lab.read("q.expected.csv"),
        "region,v\neu,10000\neu,110000\n"
    );
    assert_eq!(lab.json("report.json")["most"], 110_000);
    assert!(lab.read("q.out").contains("|     eu | 110000 |"));

    run("us", "run-all --format json").gives("q", "fail", "pin-differs");
}

#[test]
fn every_key_that_flink_calls_sensitive_is_a_secret() {
    let folder = Folder::new();
    folder.write(
        "Keys.java",
        r#"class Keys { public static void main(String[] none) throws Exception {
            var keys = org.apache.flink.configuration.GlobalConfiguration.class.getDeclaredField("SENSITIVE_KEYS");
            keys.setAccessible(true);
            System.out.print(String.join("\n", (String[]) keys.get(null)));
        } }"#,
    );

    let flinks = Ran::of(
        Command::new("java")
            .arg("-cp")
            .arg(&*JARS)
            .arg(folder.path("Keys.java")),
    )
    .exits(0)
    .says("password");

    assert!(
        flinks
            .stdout
            .lines()
            .all(|key| common::secrets::SENSITIVE_KEYS.contains(&key)),
        "{}",
        flinks.stdout
    );
}
