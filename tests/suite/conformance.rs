//! More about the recorded cases. `tests/cases` verifies each of them.

use itertools::Itertools;

use crate::support::{Folder, PrintedTable};

#[test]
fn a_known_bug_is_named_with_the_rows_that_it_lost() {
    Folder::copy_of("tests/conformance/engine-bugs")
        .run("verify")
        .exits(1)
        .says("FLINK-38075")
        .says("FLINK-36664")
        .says("missing     2026-03-07 00:00:00.000");
}

#[test]
fn expect_prints_the_very_cells_that_flink_printed() {
    let lab = Folder::copy_of("tests/conformance/agree");
    let sorted_rows = |transcript: &str| {
        let table = PrintedTable::all_in(transcript).pop().unwrap();
        table
            .rows
            .into_iter()
            .map(|row| row.cells)
            .sorted()
            .collect_vec()
    };

    for step in [
        "types-decimal",
        "types-rows",
        "types-nulls",
        "expression-times",
        "expression-strings",
        "hop-batch",
        "tumble-zone-dst",
    ] {
        let expected = lab.run(&format!("expect {step}.sql")).exits(0).stdout;
        let recorded = lab.read(&format!("{step}.out"));
        assert_eq!(sorted_rows(&expected), sorted_rows(&recorded), "{step}");
    }
}
