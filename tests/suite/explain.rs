use crate::support::{Folder, TUMBLE};

#[test]
fn a_late_line_names_its_window_its_watermark_and_the_row_that_made_it_late() {
    let lab = Folder::with_query(TUMBLE);

    lab.run("explain q.sql --line 4")
        .exits(0)
        .says("missed 1")
        .says("2026-03-01 09:10:59")
        .says("orders.csv:3  3,south");
    lab.run("explain q.sql --line 2")
        .exits(0)
        .says("entered 1 window and missed 0")
        .says("2026-03-01 09:00:00 to 2026-03-01 09:10:00");
    lab.run("explain q.sql --line 9").exits(2);
}

#[test]
fn a_number_names_the_lines_behind_it() {
    let lab = Folder::with_query(TUMBLE);

    for question in ["--value 30", "--value revenue=30", "--row 1"] {
        lab.run(&format!("explain q.sql {question}"))
            .exits(0)
            .says("2 source rows")
            .says("orders.csv:1")
            .says("orders.csv:2")
            .never_says("orders.csv:4");
    }
    lab.run("explain q.sql --value 31").exits(2);
}

#[test]
fn the_tables_come_in_the_order_of_the_query() {
    let lab = Folder::copy_of("tests/relational");

    let printed = lab
        .run("explain filter-above-left-on-kept-side.sql --line 3")
        .exits(0);

    let place = |table| printed.stdout.find(table).unwrap();
    assert!(place("orders") < place("pays"), "{}", printed.stdout);
}
