//! The oracle against what real Flink printed.

use common::tableau::{Entry, Layout, Op, Table, read_transcript};
use itertools::Itertools;
use lab::fixture::Fixtures;
use lab::project::Lab;
use oracle::{Conditions, Evaluation};
use verifier::{Case, Saved, Verdict};

use crate::support::{Folder, repository};

#[test]
fn every_step_on_which_flink_is_right_passes() {
    for (folder, least) in [
        ("tests/conformance/agree", 85),
        ("tests/functions", 3),
        ("tests/hunted", 10),
    ] {
        let steps = Folder::copy_of(folder).results("verify").exits(0).steps();
        assert!(steps.len() >= least && steps.iter().all(|step| step.1 == "pass"));
    }
}

#[test]
fn every_function_has_a_case_and_is_in_the_manual() {
    let cases = Folder::copy_of("tests/functions");
    let cases = ["numbers.sql", "text.sql", "times.sql"]
        .map(|file| cases.read(file))
        .concat();
    let manual = std::fs::read_to_string(repository("docs/sql.md")).unwrap();
    for name in oracle::function_names() {
        assert!(cases.contains(&format!(" {name}(")), "{name} has no case");
        assert!(
            manual
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .contains(&name),
            "{name} is not in docs/sql.md"
        );
    }
}

#[test]
fn lost_rows_are_put_down_to_flinks_bugs() {
    let ran = Folder::copy_of("tests/conformance/engine-bugs")
        .results("verify")
        .exits(1);
    assert_eq!(
        ran.steps()
            .iter()
            .filter(|step| step.1 == "fail" && step.2 == ["engine-bug"])
            .count(),
        3
    );
    ran.says("FLINK-38075")
        .says("FLINK-36664")
        .says("missing     2026-03-07 00:00:00.000");
}

#[test]
fn each_shape_of_transcript_gets_the_verdict_in_its_name() {
    let steps = Folder::copy_of("tests/conformance/formats")
        .results("verify")
        .exits(1)
        .steps();
    assert_eq!(steps.len(), 13);
    steps.iter().for_each(|(name, verdict, _)| {
        assert!(
            name.ends_with(&format!("--{verdict}")),
            "{name} is {verdict}"
        )
    });
}

#[test]
fn silent_surprises_are_warnings() {
    let ran = Folder::copy_of("tests/conformance/agree").results("verify");
    ran.gives("tumble-late", "pass", "late-rows")
        .gives("tumble-int-overflow", "pass", "overflow")
        .gives("tumble-top-ties", "pass", "tie");
}

type Cells = Vec<(Op, Vec<String>)>;

fn cells_of(table: &Table) -> Cells {
    let mut cells = Vec::new();
    let row = |row| {
        table.split(row, &mut cells);
        (
            row.op,
            cells.iter().map(|cell| (*cell).to_owned()).collect(),
        )
    };
    table.rows.iter().map(row).collect()
}

fn print(table: &Table, rows: &Cells, out: &mut Vec<u8>) {
    let mut layout = Layout::new(
        table.mode,
        table.names.iter().map(|name| (*name).to_owned()).collect(),
    );
    rows.iter().for_each(|row| layout.fit(&row.1));
    layout.write_header(out, rows.len() as u64).unwrap();
    rows.iter()
        .for_each(|row| layout.write_row(out, row.0, &row.1).unwrap());
    layout.write_trailer(out, rows.len() as u64).unwrap();
}

/// Another value of the same shape: the first digit of a number, or the last of a time's seconds.
fn changed(cell: &str) -> String {
    let at = if cell.len() >= 19 && cell.as_bytes()[4] == b'-' {
        Some(18)
    } else {
        cell.find(|c: char| c.is_ascii_digit())
    };
    match at.filter(|at| cell.as_bytes()[*at].is_ascii_digit()) {
        Some(at) => {
            format!(
                "{}{}{}",
                &cell[..at],
                (cell.as_bytes()[at] - b'0' + 1) % 10,
                &cell[at + 1..]
            )
        }
        None if cell == "TRUE" => "FALSE".into(),
        None => format!("{cell}x"),
    }
}

/// The trailer counts the changed rows, so that only the comparison can catch them.
#[test]
fn a_changed_dropped_or_repeated_row_is_caught() {
    let mut random = fastrand::Rng::with_seed(5);
    for folder in ["tests/conformance/agree", "tests/conformance/lab"] {
        let lab = Lab::load(&repository(folder)).unwrap();
        let mut cases = lab
            .steps
            .into_iter()
            .map(|step| Case::load(step, &mut Fixtures::default()))
            .collect_vec();
        verifier::predict(
            cases.iter_mut().map(|case| (case, Conditions::default())),
            &Evaluation::default(),
        );
        for case in &cases {
            let saved = Saved::read(verifier::output_path(&lab.folder, &case.step.name)).unwrap();
            let tables = read_transcript(&saved.text)
                .into_iter()
                .filter_map(|entry| {
                    if let Entry::Table(table) = entry {
                        Some(table)
                    } else {
                        None
                    }
                })
                .collect_vec();
            let is_tied = case.predictions[0]
                .known()
                .unwrap()
                .1
                .outcomes
                .iter()
                .any(|outcome| !outcome.ties.is_empty());
            for mutation in (0..25).filter(|_| !tables[0].rows.is_empty()) {
                let mut rows = cells_of(&tables[0]);
                let (row, column) = (
                    random.usize(..rows.len()),
                    random.usize(..tables[0].names.len()),
                );
                match mutation {
                    0 => {}
                    1..=4 => drop(rows.remove(row)),
                    5..=8 => rows.insert(row, rows[row].clone()),
                    // Another order's id may rightly win a tie.
                    _ if is_tied => rows[row].1[column] = "777777".into(),
                    _ => rows[row].1[column] = changed(&rows[row].1[column]),
                }
                let mut text = Vec::new();
                print(&tables[0], &rows, &mut text);
                tables[1..]
                    .iter()
                    .for_each(|table| print(table, &cells_of(table), &mut text));
                let mutant = Saved {
                    path: saved.path.clone(),
                    text: String::from_utf8(text).unwrap(),
                    ..Saved::default()
                };
                let verdict = verifier::judge(case, Ok(&mutant), None, None)
                    .result
                    .verdict;
                assert_eq!(
                    verdict,
                    if mutation == 0 {
                        Verdict::Pass
                    } else {
                        Verdict::Fail
                    },
                    "{}, row {row}:\n{}",
                    case.step.name,
                    mutant.text
                );
            }
        }
    }
}

#[test]
fn expect_prints_the_very_cells_that_flink_printed() {
    let lab = Folder::copy_of("tests/conformance/agree");
    for step in [
        "types-decimal",
        "types-rows",
        "types-nulls",
        "expression-times",
        "expression-strings",
        "hop-batch",
        "tumble-zone-dst",
    ] {
        let rows = |text: &str| match read_transcript(text).pop() {
            Some(Entry::Table(table)) => cells_of(&table)
                .into_iter()
                .map(|row| row.1)
                .sorted()
                .collect_vec(),
            other => panic!("{step}: {other:?}"),
        };
        assert_eq!(
            rows(&lab.run(&format!("expect {step}.sql")).exits(0).stdout),
            rows(&lab.read(&format!("{step}.out"))),
            "{step}"
        );
    }
}
