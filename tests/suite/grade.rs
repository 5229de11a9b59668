use crate::support::Folder;

const GRADE: &str = "grade work --lab solved";

#[test]
fn the_solved_lab_gets_full_marks_and_stays_as_it_was() {
    let folder = Folder::classroom();
    let before = folder.contents();

    folder.run(GRADE).exits(0).says("8 of 8");
    folder
        .run(&format!("{GRADE} --csv work/marks.csv"))
        .exits(2);

    assert_eq!(folder.contents(), before);
}

#[test]
fn equivalent_sql_passes_and_a_right_output_beside_wrong_sql_does_not() {
    let folder = Folder::classroom();
    folder.edit(
        "work/hop.sql",
        "window_start, window_end, COUNT(*) AS cnt",
        "SUM(1) AS CNT, window_end, window_start",
    );
    folder.edit("work/hop.sql", "'5' MINUTE", "'300' SECOND(3)");
    folder.edit(
        "work/hop.sql",
        "data/orders.csv",
        "/opt/lab/fixtures/data/windows_orders.csv",
    );
    folder.run(GRADE).exits(0);

    folder.edit("work/hop.sql", "SUM(1)", "SUM(2)");
    folder
        .results(GRADE)
        .exits(1)
        .gives("hop", "fail", "wrong-value");
}

#[test]
fn the_report_is_marked_by_the_learners_own_outputs() {
    let folder = Folder::classroom();
    folder.edit("work/session.sql", "'5' MINUTE", "'9' MINUTE");
    folder.save_expected("work/session");
    folder
        .results(GRADE)
        .exits(1)
        .gives("report", "fail", "wrong-report")
        .says("`sessions` is 40")
        .says("SELECT COUNT(*)");

    folder.run("verify work").exits(0);
    folder
        .results(GRADE)
        .exits(1)
        .judges("report", "pass")
        .gives("session", "fail", "wrong-gap");
}

#[test]
fn output_from_other_data_is_called_that() {
    let folder = Folder::classroom();
    let orders = folder.read("work/data/orders.csv");
    let (_, all_but_the_first) = orders.split_once('\n').unwrap();
    folder
        .write("work/data/orders.csv", all_but_the_first)
        .save_expected("work/tumble");

    folder
        .results(GRADE)
        .exits(1)
        .gives("tumble", "fail", "other-data");
    folder
        .results(&format!("{GRADE} --data orders=work/data/orders.csv"))
        .exits(1)
        .judges("tumble", "pass");
}

#[test]
fn an_exercise_with_a_seed_is_marked_against_its_own_orders() {
    let folder = Folder::new();
    folder.run("init solved --seed 77").exits(0);
    folder.run("init work --exercise --seed 77").exits(0);
    assert!(folder.read("work/HANDOUT.zh-CN.md").contains("窗口"));
    assert!(!folder.read("work/hop.sql").contains("SELECT"));
    folder.run("verify work").exits(1).says("0 of 8");

    for step in lab::builtin::step_names() {
        folder.save_expected(&format!("solved/{step}"));
    }
    folder.run("verify solved").exits(0);

    folder.remove("solved/lab.toml");
    folder.copy_in(&folder.path("solved"), "work");
    folder.run("verify work").exits(0).says("8 of 8");
    folder.run("grade work").exits(0);

    folder
        .write("work/report.json", "{}")
        .run("verify work")
        .exits(1)
        .says("7 of 8");
    assert_eq!(folder.read("work/report.json"), "{}");
}

#[test]
fn a_broken_submission_stops_no_other_and_names_stay_text() {
    let folder = Folder::classroom();
    folder
        .write("=1+1/hop.out", b"\xff\x00")
        .write("=1+1/hop.sql", "SELECT '")
        .write("=1+1/report.json", "[");

    folder
        .run("grade =1+1 nowhere work --lab solved --csv class.csv")
        .exits(1);
    let csv = folder.read("class.csv");
    assert!(csv.contains("\n\"'=1+1\",0,8,"), "{csv}");
    assert!(csv.contains("\nwork,8,8,pass"), "{csv}");

    let printed = folder.results("grade =1+1 work --lab solved").exits(1);
    assert_eq!(printed.stdout.matches("\"submission\"").count(), 2);
}
