use std::process::Command;

use crate::support::{Folder, Ran, TUMBLE, repository};

fn failing_lab() -> Folder {
    let lab = Folder::with_query(TUMBLE);
    lab.write(
        "orders.csv",
        crate::support::ROWS.replace("south", "<script>\u{1b}[2J"),
    )
    .save_expected("q");
    lab.edit("q.out", " 5 |", " 6 |");
    lab
}

#[test]
fn ci_gets_junit_annotations_and_a_summary_in_which_text_stays_text() {
    let lab = failing_lab();
    let mut command = lab.command("verify --junit junit.xml --html page.html");
    let ran = Ran::of(
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_WORKSPACE", lab.path(""))
            .env("GITHUB_STEP_SUMMARY", lab.path("summary.md")),
    );
    ran.exits(1)
        .says("::error file=q.sql,line=3,col=1,title=wrong-rows::")
        .never_says("\u{1b}");
    assert!(
        lab.read("junit.xml").contains("failures=\"1\"")
            && lab.read("junit.xml").contains("&lt;script&gt;")
    );
    assert!(lab.read("summary.md").contains("| q | fail |"));
    assert!(
        lab.read("page.html").contains("&lt;script&gt;")
            && !lab.read("page.html").contains("<script>")
    );
}

#[test]
fn the_published_schemas_are_current() {
    for name in ["lab", "results"] {
        let published =
            std::fs::read_to_string(repository(&format!("schemas/{name}.json"))).unwrap();
        assert_eq!(
            Folder::new().run(&format!("schema {name}")).stdout,
            published,
            "run: flink-lab schema {name} > schemas/{name}.json"
        );
    }
    Folder::new()
        .run("completions bash")
        .exits(0)
        .says("--flink-version");
}

/// Runs in the page, after its own script, and writes what it sees into the title.
const PROBE: &str = r#"<script type="module">
const svg = document.querySelector("svg"), count = (selector) => svg.querySelectorAll(selector).length;
const point = (selector) => svg.querySelector(selector).dispatchEvent(new PointerEvent("pointerenter"));
const seen = [count(".row"), count(".row.late")];
point(".row"); seen.push(count(".window.lit"));
point(".window"); seen.push(count(".row.lit"), count(".row.missed"));
svg.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" })); seen.push(count(".row.lit"));
seen.push(document.documentElement.scrollWidth <= innerWidth);
document.title = "seen " + seen.join(" ");
</script>"#;

#[test]
fn in_a_browser_rows_and_windows_light_each_other_up() {
    let lab = failing_lab();
    lab.run("verify --html page.html").exits(1);
    lab.edit("page.html", "</body>", &format!("{PROBE}</body>"));
    let has = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    let browser = ["chromium", "google-chrome"]
        .into_iter()
        .find(has)
        .expect("this test needs chromium or google-chrome");
    let mut command = Command::new(browser);
    command.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=500,800",
        "--dump-dom",
    ]);
    command
        .arg(format!("--user-data-dir={}", lab.path("profile").display()))
        .arg(lab.path("page.html"));
    Ran::of(&mut command).says("<title>seen 4 1 1 2 1 1 true</title>");
}
