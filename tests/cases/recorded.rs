//! What `flink-lab` must say about an output that real Flink printed.

use crate::case::Case;
use crate::support::{Folder, Ran, read_repository};

fn verify(case: &Case) -> Ran {
    Folder::copy_of(case.folder).results(&format!("verify --only {}", case.name))
}

pub fn gets_its_verdict(case: &Case) {
    let status = match case.verdict() {
        "pass" => 0,
        "fail" => 1,
        "unverified" => 3,
        other => panic!("{other} is no verdict"),
    };
    verify(case)
        .exits(status)
        .judges(&case.name, case.verdict());
}

pub fn is_put_down_to_a_bug(case: &Case) {
    let printed = verify(case).exits(1).judges(&case.name, "fail");
    assert_eq!(printed.step(&case.name).codes(), ["engine-bug"]);
}

/// The case `STEP--CODE` is handed in as `STEP`, first with its script and then without.
pub fn is_diagnosed(case: &Case) {
    let (step, code) = case.name.split_once("--").unwrap();
    let classroom = Folder::classroom();
    for extension in ["sql", "out"] {
        let content = read_repository(&format!("{}/{}.{extension}", case.folder, case.name));
        classroom.write(format!("work/{step}.{extension}"), content);
    }
    let grade = || {
        let printed = classroom.results("grade work --lab solved").exits(1);
        printed.gives(step, "fail", code)
    };

    for other in grade().results().steps {
        if other.name != step && other.name != "report" {
            assert_eq!(other.verdict, "pass", "{}", other.name);
        }
    }

    classroom.remove(&format!("work/{step}.sql"));
    grade();
}
