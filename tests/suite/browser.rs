//! The HTML page in a real browser.

use std::process::Command;

use crate::outputs::failing_lab;
use crate::support::Ran;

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

fn browser() -> Command {
    let is_installed = |name: &&str| {
        let version = Command::new(name).arg("--version").output();
        version.is_ok_and(|version| version.status.success())
    };
    let name = ["chromium", "google-chrome"].into_iter().find(is_installed);

    let missing = "this test needs chromium or google-chrome; scripts/test leaves it out otherwise";
    Command::new(name.expect(missing))
}

#[test]
fn rows_and_windows_light_each_other_up() {
    let lab = failing_lab();
    lab.run("verify --html page.html").exits(1);
    lab.edit("page.html", "</body>", &format!("{PROBE}</body>"));

    let mut browser = browser();
    browser
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
        ])
        .args(["--window-size=500,800", "--dump-dom"])
        .arg(format!("--user-data-dir={}", lab.path("profile").display()))
        .arg(lab.path("page.html"));

    Ran::of(&mut browser)
        .exits(0)
        .says("<title>seen 4 1 1 2 1 1 true</title>");
}
