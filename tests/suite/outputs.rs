use crate::support::{Folder, ROWS, Ran, TUMBLE};

/// Its wrong row holds text that a page or a terminal could take for markup.
pub fn failing_lab() -> Folder {
    let lab = Folder::with_query(TUMBLE);
    lab.write("orders.csv", ROWS.replace("south", "<script>\u{1b}[2J"))
        .save_expected("q")
        .edit("q.out", " 5 |", " 6 |");
    lab
}

#[test]
fn ci_gets_junit_annotations_and_a_summary_in_which_text_stays_text() {
    let lab = failing_lab();
    let mut verify = lab.command("verify --junit junit.xml --html page.html");
    verify
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_WORKSPACE", lab.path(""))
        .env("GITHUB_STEP_SUMMARY", lab.path("summary.md"));

    Ran::of(&mut verify)
        .exits(1)
        .says("::error file=q.sql,line=3,col=1,title=wrong-rows::")
        .never_says("\u{1b}");

    assert!(lab.read("summary.md").contains("| q | fail |"));
    assert!(lab.read("junit.xml").contains("failures=\"1\""));
    for file in ["junit.xml", "page.html"] {
        assert!(lab.read(file).contains("&lt;script&gt;"), "{file}");
        assert!(!lab.read(file).contains("<script>"), "{file}");
    }
}

#[test]
fn completions_know_the_options() {
    Folder::new()
        .run("completions bash")
        .exits(0)
        .says("--flink-version");
}
