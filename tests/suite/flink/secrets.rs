use super::support::{flink_jars, jdk_tool};
use crate::support::{Folder, ORDERS, Ran};

fn run_with_token(lab: &Folder, token: &str, arguments: &str) -> Ran {
    let reports = "--format json --junit junit.xml --html page.html";
    let mut command = lab.command(&format!("{arguments} {reports}"));
    Ran::of(command.env("TOKEN", token).env("SIGNER", "s3cr3t-name"))
}

/// Gives the lab, whose step `q` is pinned.
pub fn stay_out_of_all_that_is_written(engine: &str) -> Folder {
    let tagged = "SELECT CONCAT(' ', shop, '${TOKEN}', '${SIGNER}') AS tagged FROM orders;";
    let with_password = ORDERS.replace("'csv')", "'csv', 'password' = 's3cr3t-literal')");
    let lab = Folder::with_query(tagged);
    lab.write("broken.sql", "SELECT CAST('${TOKEN}' AS INT);")
        .write("option.sql", with_password + "SELECT * FROM orders;")
        .write(
            "lab.toml",
            "secrets = ['SIGNER']\n[report]\nlast = 'SELECT MAX(tagged) FROM q'",
        );

    run_with_token(&lab, "s3cr3t-value", &format!("run-all {engine}"))
        .exits(1)
        .never_says("s3cr3t")
        .judges("q", "pass")
        .gives("broken", "fail", "rejected")
        .gives("option", "fail", "rejected");
    for command in ["bless --only q", "verify --only q"] {
        run_with_token(&lab, "s3cr3t-value", command)
            .exits(0)
            .never_says("s3cr3t");
    }

    for (path, content) in lab.contents() {
        if path.extension().is_none_or(|extension| extension != "sql") {
            assert!(
                !String::from_utf8_lossy(&content).contains("s3cr3t"),
                "{path:?}"
            );
        }
    }
    lab
}

#[test]
fn a_secret_stays_out_of_all_that_is_written_and_changes_no_verdict() {
    let lab = stay_out_of_all_that_is_written("--engine embedded");

    run_with_token(&lab, "s3cr3t-other", "run-all --only q")
        .exits(1)
        .never_says("s3cr3t")
        .gives("q", "fail", "pin-differs");
}

#[test]
fn other_values_from_the_environment_stay_as_they_are() {
    let query =
        "SELECT '${REGION}' AS region, v FROM t WHERE v >= ${MIN} AND v <> ${PIN_SECRET} - 1;";
    let lab = Folder::with_fixture("v BIGINT", "v\n110000\n10000\n", query);
    lab.append("lab.toml", "[report]\nmost = 'SELECT MAX(v) FROM q'");
    let run = |region: &str, arguments: &str| {
        let variables = [
            ("REGION", region),
            ("MIN", "10000"),
            ("PIN_SECRET", "10000"),
        ];
        Ran::of(lab.command(arguments).envs(variables))
    };

    run("eu", "run-all").exits(0);
    run("eu", "bless").exits(0);
    assert_eq!(
        lab.read("q.expected.csv"),
        "region,v\neu,10000\neu,110000\n"
    );
    assert_eq!(lab.json("report.json")["most"], 110_000);
    assert!(lab.read("q.out").contains("|     eu | 110000 |"));

    run("us", "run-all --format json")
        .exits(1)
        .gives("q", "fail", "pin-differs");
}

const PRINT_SENSITIVE_KEYS: &str = r#"
import org.apache.flink.configuration.GlobalConfiguration;

class Keys {
    public static void main(String[] none) throws Exception {
        var keys = GlobalConfiguration.class.getDeclaredField("SENSITIVE_KEYS");
        keys.setAccessible(true);
        System.out.print(String.join("\n", (String[]) keys.get(null)));
    }
}"#;

#[test]
fn every_key_that_flink_calls_sensitive_is_a_secret() {
    let folder = Folder::new();
    folder.write("Keys.java", PRINT_SENSITIVE_KEYS);
    let mut java = jdk_tool("java");
    java.arg("-cp")
        .arg(flink_jars().join("*"))
        .arg(folder.path("Keys.java"));

    let keys = Ran::of(&mut java).exits(0).says("password").stdout;

    for key in keys.lines() {
        assert!(common::secrets::SENSITIVE_KEYS.contains(&key), "{key}");
    }
}
