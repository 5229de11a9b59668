use crate::support::{Folder, repository};

const GRADE: &str = "grade work --lab solved";

fn classroom() -> Folder {
    let folder = Folder::new();
    ["solved", "work"]
        .iter()
        .for_each(|name| folder.copy_in(&repository("tests/conformance/lab"), name));
    folder
}

#[test]
fn the_solved_lab_gets_full_marks_and_stays_as_it_was() {
    let folder = classroom();
    let snapshot = || {
        common::files::source_files(&folder.path("work"))
            .unwrap()
            .into_iter()
            .map(|file| (std::fs::read(&file).unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = snapshot();
    folder.run(GRADE).exits(0).says("8 of 8");
    folder
        .run(&format!("{GRADE} --csv work/marks.csv"))
        .exits(2);
    assert_eq!(snapshot(), before);
}

#[test]
fn each_mistake_is_named_from_the_sql_and_from_the_output_alone() {
    let mistakes = Folder::copy_of("tests/conformance/mistakes");
    let names: Vec<String> = lab::project::Lab::load(&mistakes.path(""))
        .unwrap()
        .steps
        .into_iter()
        .map(|step| step.name)
        .collect();
    assert_eq!(names.len(), 12);
    for name in names {
        let (folder, (step, code)) = (classroom(), name.split_once("--").unwrap());
        ["sql", "out"].iter().for_each(|end| {
            _ = folder.write(
                format!("work/{step}.{end}"),
                mistakes.read(&format!("{name}.{end}")),
            )
        });
        let ran = folder.results(GRADE).exits(1).gives(step, "fail", code);
        assert_eq!(
            ran.steps()
                .iter()
                .filter(|other| other.0 != "report" && other.1 == "pass")
                .count(),
            6
        );
        folder.remove(&format!("work/{step}.sql"));
        folder.results(GRADE).gives(step, "fail", code);
    }
}

#[test]
fn equivalent_sql_passes_and_a_right_output_beside_wrong_sql_does_not() {
    let folder = classroom();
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
    folder.results(GRADE).gives("hop", "fail", "wrong-value");
}

#[test]
fn the_report_is_marked_by_the_learners_own_outputs() {
    let folder = classroom();
    folder.edit("work/session.sql", "'5' MINUTE", "'9' MINUTE");
    folder.save_expected("work/session");
    folder
        .results(GRADE)
        .gives("report", "fail", "wrong-report")
        .says("`sessions` is 40")
        .says("SELECT COUNT(*)");
    folder.run("verify work").exits(0);
    folder
        .results(GRADE)
        .gives("report", "pass", "")
        .gives("session", "fail", "wrong-gap");
}

#[test]
fn output_from_other_data_is_called_that() {
    let folder = classroom();
    folder
        .write(
            "work/data/orders.csv",
            folder
                .read("work/data/orders.csv")
                .split_once('\n')
                .unwrap()
                .1,
        )
        .save_expected("work/tumble");
    folder.results(GRADE).gives("tumble", "fail", "other-data");
    folder
        .results(&format!("{GRADE} --data orders=work/data/orders.csv"))
        .gives("tumble", "pass", "");
}

#[test]
fn an_exercise_with_a_seed_is_marked_against_its_own_orders() {
    let folder = Folder::new();
    folder.run("init solved --seed 77").exits(0);
    folder.run("init work --exercise --seed 77").exits(0);
    assert!(
        folder.read("work/HANDOUT.zh-CN.md").contains("窗口")
            && !folder.read("work/hop.sql").contains("SELECT")
    );
    folder.run("verify work").exits(1).says("0 of 8");
    lab::builtin::step_names().for_each(|step| folder.save_expected(&format!("solved/{step}")));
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
    let folder = classroom();
    folder
        .write("=1+1/hop.out", b"\xff\x00")
        .write("=1+1/hop.sql", "SELECT '")
        .write("=1+1/report.json", "[");
    folder
        .run("grade =1+1 nowhere work --lab solved --csv class.csv")
        .exits(1);
    let csv = folder.read("class.csv");
    assert!(
        csv.contains("\n\"'=1+1\",0,8,") && csv.contains("\nwork,8,8,pass"),
        "{csv}"
    );
    assert_eq!(
        folder
            .results("grade =1+1 work --lab solved")
            .stdout
            .lines()
            .filter(|line| line.contains("\"submission\""))
            .count(),
        2
    );
}
