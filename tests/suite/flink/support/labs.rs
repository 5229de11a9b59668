//! Labs that every engine must run alike.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::support::{Folder, ORDERS, ROWS};

/// A job that runs for ever and prints next to nothing.
pub const ENDLESS: &str = "\
CREATE TABLE g (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1');
SELECT n FROM g;";

/// sql-client would break it if it were given it as it is.
const AWKWARD: &str = "\
SELECT\tshop, 'a\tb;\nc\\é中' AS t, REPEAT(shop, 20) AS wide
FROM orders WHERE shop <> 'x\ty'; -- next
SELECT 1 AS a; SELECT 2 AS b";

/// The built-in lab, an awkward step, and one that Flink must reject.
pub fn full_lab() -> Folder {
    let lab = Folder::new();
    lab.run("init .").exits(0);
    lab.write("orders.csv", ROWS)
        .write("awkward.sql", format!("\u{feff}{ORDERS}{AWKWARD}"))
        .write("rejected.sql", "SELECT nothing FROM nowhere;")
        .append(
            "lab.toml",
            "[steps.rejected]\nerror = 'nowhere.*not found'\n",
        );
    lab
}

/// The report of a [`full_lab`] that has run, and the cells of every row.
pub fn outcome(lab: &Folder) -> String {
    let rows = |step: &str| {
        lab.read(&format!("{step}.out"))
            .lines()
            .filter(|line| line.starts_with("| +I"))
            .map(|line| line.replace(' ', ""))
            .sorted()
            .join("\n")
    };

    let steps = lab::builtin::step_names().chain(["awkward"]);
    lab.read("report.json") + &steps.map(rows).join("\n")
}

pub static EMBEDDED_OUTCOME: LazyLock<String> = LazyLock::new(|| {
    let lab = full_lab();
    lab.run("run-all --engine embedded").exits(0).says("9 of 9");
    outcome(&lab)
});
