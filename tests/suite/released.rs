//! `tests/released` holds labs, outputs and pins exactly as release 0.1.0 stored them.

use crate::support::{Folder, Ran};

/// In the environment that the files were made in.
pub fn run(lab: &Folder, arguments: &str) -> Ran {
    Ran::of(
        lab.command(&format!("{arguments} --format json"))
            .env("REGION", "eu")
            .env("BASE", "10000"),
    )
}

#[test]
fn what_was_right_still_passes_and_stays_as_it_is() {
    let lab = Folder::copy_of("tests/released/right");
    let files = || {
        let all = common::files::source_files(&lab.path("")).unwrap();
        all.into_iter()
            .map(|file| (std::fs::read(&file).unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = files();

    let ran = run(&lab, "verify")
        .exits(0)
        .gives("descending", "pinned", "pin-incomplete");
    assert_eq!(
        ran.gives("environment", "pass", "pin-incomplete")
            .steps()
            .len(),
        8
    );
    run(&lab, "bless").exits(0);
    assert_eq!(files(), before);
}

#[test]
fn bless_with_force_completes_an_old_pin() {
    let lab = Folder::copy_of("tests/released/right");

    run(&lab, "bless --force").exits(0);

    run(&lab, "verify").exits(0).never_gives("pin-incomplete");
    assert!(
        lab.read("environment.expected.csv")
            .contains("1,00501-eu,110000\n")
    );
    assert!(
        lab.read("descending.expected.csv")
            .starts_with("id,place,_order\n3,3,1\n")
    );
}

#[test]
fn what_passed_unchecked_no_longer_does() {
    run(&Folder::copy_of("tests/released/wrong"), "verify")
        .gives("endless", "fail", "timed-out")
        .gives("padded", "unverified", "ambiguous");
}
