use std::net::TcpListener;

use crate::support::{Folder, ORDERS, TUMBLE};

#[test]
fn the_example_project_passes_and_fails_once_its_numbers_change() {
    let project = Folder::copy_of("examples/shop");
    project
        .run("run-all tests")
        .exits(0)
        .says("late-rows")
        .says("1 of 1 check");
    project.edit("sql/revenue.sql", "'15' MINUTE", "'30' MINUTE");
    project
        .results("run-all tests")
        .exits(1)
        .gives("revenue", "fail", "pin-differs");
}

#[test]
fn sinks_catalogs_and_settings_reach_nothing_real() {
    let lab = Folder::with_query(&format!(
        "CREATE TABLE copy WITH ('connector' = 'filesystem', 'path' = 'written', 'format' = 'csv') AS {TUMBLE} SELECT MAX(cnt) FROM copy;"
    ));
    let sink = |columns: &str| {
        format!("CREATE TABLE sink ({columns}) WITH ('connector' = 'kafka', 'format' = 'json');")
    };
    let catalog = "CREATE CATALOG lake WITH ('type' = 'hive'); CREATE TABLE lake.sales.kept WITH ('path' = 'written') LIKE orders;";
    lab.write("catalog.sql", format!("{ORDERS}{catalog} SET 'execution.target' = 'remote'; INSERT INTO lake.sales.kept SELECT * FROM orders;"));
    lab.write(
        "modes.sql",
        format!(
            "{ORDERS}{TUMBLE} SET 'execution.runtime-mode' = 'batch'; {TUMBLE} RESET; {TUMBLE}"
        ),
    );
    lab.write(
        "mistyped.sql",
        format!(
            "{ORDERS}{} INSERT INTO sink SELECT shop FROM orders;",
            sink("n INT")
        ),
    );
    lab.write(
        "updating.sql",
        format!(
            "{ORDERS}{} INSERT INTO sink SELECT COUNT(*) FROM orders;",
            sink("n BIGINT")
        ),
    );
    let ran = lab
        .results("run-all")
        .gives("q", "pass", "")
        .gives("catalog", "pass", "")
        .gives("modes", "pass", "");
    ran.gives("mistyped", "fail", "rejected")
        .gives("updating", "fail", "sink-refuses-updates");
    assert!(!lab.has("written"));
}

#[test]
fn no_spelling_of_a_setting_or_a_hint_reaches_outside_or_restarts_a_job() {
    // It stands for a real cluster and a real store.
    let outside = TcpListener::bind("127.0.0.1:0").unwrap();
    outside.set_nonblocking(true).unwrap();
    let port = outside.local_addr().unwrap().port();

    let lab = Folder::with_query(&format!(
        "SET ' execution.target' = 'remote'; SET E'\\trest.port' = '{port}'; SET U&'rest.\\0061ddress' = '127.0.0.1';
        SET 'pipeline.cached-files' = 'path:''http://127.0.0.1:{port}/a'',name:a';
        SET ' execution.runtime-mode ' = ' batch '; {TUMBLE}"
    ));
    lab.write("unknown.sql", "SET 'a.key.of.next.year' = 'x'; SELECT 1;");
    lab.write(
        "moved.sql",
        format!(r"{ORDERS} SELECT * FROM orders /*+ OPTIONS(E'p\x61th' = 'other.csv') */;"),
    );
    lab.write(
        "hinted.sql",
        format!(
            r"{ORDERS} SELECT shop FROM orders /*+ OPTIONS(E'csv.n\x75ll-literal' = 'south') */;"
        ),
    );
    lab.write(
        "restarts.sql",
        format!("{ORDERS} SET 'restart-strategy.type' = 'exponential-delay'; SET restart-strategy = fixed-delay; SELECT CAST(shop AS INT) FROM orders;"),
    );

    for engine in [
        "--engine embedded".to_owned(),
        format!("--flink-home {}", *super::HOME),
    ] {
        lab.results(&format!("run-all {engine}"))
            .gives("q", "pass", "")
            .gives("unknown", "unverified", "setting-not-sent")
            .gives("moved", "fail", "refused-statement")
            .gives("restarts", "fail", "rejected");
        assert!(
            lab.read("q.out").contains("rows in set") && lab.read("hinted.out").contains("<NULL>")
        );
    }
    assert_eq!(
        outside.accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[test]
fn a_change_to_how_a_fixture_is_read_makes_its_output_stale() {
    let lab = Folder::with_fixture(
        "d DATE, v DECIMAL(10, 3), note STRING",
        "d;v;note\n03/04/2026;1,234;a\n",
        "SELECT * FROM t;",
    );
    let manifest = "[tables.t]\ndata = 't.csv'\ndate_order = 'day-first'\ndecimal_mark = ','\n";
    lab.write("lab.toml", manifest).run("run-all").exits(0);

    for changed in [
        manifest.replace("day-first", "month-first"),
        manifest.replace("','", "'.'"),
        format!("{manifest}absent = ['note']"),
        format!("{manifest}header = true"),
    ] {
        lab.write("lab.toml", changed)
            .results("verify")
            .exits(3)
            .gives("q", "unverified", "stale");
    }
    lab.write(
        "lab.toml",
        format!("# A comment changes nothing.\n{manifest}"),
    )
    .run("verify")
    .exits(0);
}

#[test]
fn a_udf_and_a_temporal_join_run_on_their_fixtures_and_are_pinned() {
    let lab = Folder::with_query(TUMBLE);
    super::build_functions(&lab, &[("Twice", "return 2 * n;")]);
    let rates = "CREATE TABLE rates (shop STRING, rate INT, since TIMESTAMP(3), WATERMARK FOR since AS since, PRIMARY KEY (shop) NOT ENFORCED) WITH ('connector' = 'upsert-kafka');";
    let join = "SELECT order_id, twice(amount) * rate AS total FROM orders JOIN rates FOR SYSTEM_TIME AS OF orders.ts ON orders.shop = rates.shop WHERE order_id < 3;";
    lab.write(
        "q.sql",
        format!("{ORDERS}{rates} CREATE FUNCTION twice AS 'Twice'; {join}"),
    );
    lab.write(
        "rates.csv",
        "shop,rate,since\nnorth,1,2026-03-01 09:00\nnorth,100,2026-03-01 09:01:30\n",
    )
    .write(
        "lab.toml",
        "jars = ['udf.jar']\n[tables.rates]\ndata = 'rates.csv'",
    );
    lab.write("q.expected.csv", "order_id,total\n1,20\n2,4000\n")
        .results("run-all")
        .exits(0)
        .gives("q", "pinned", "");
    lab.results(&format!("run-all --flink-home {}", *super::HOME))
        .exits(0)
        .gives("q", "pinned", "");
}
