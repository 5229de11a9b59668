//! The `windows` lab, embedded in the binary.

use std::path::Path;
use std::sync::Arc;

use crate::project::MANIFEST;
use common::finding::Finding;
use common::source::SourceFile;

pub const NAME: &str = "windows";
pub const DATA: &str = "data/windows_orders.csv";

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../labs/windows/", $path)))),*]
    };
}

/// Each file's path in the lab, and its content. The steps stand in the order they are taught.
pub const FILES: &[(&str, &str)] = embed![
    "lab.toml",
    "data/windows_orders.csv",
    "assign.sql",
    "tumble.sql",
    "hop.sql",
    "cumulate.sql",
    "session.sql",
    "top-shops.sql",
    "top-orders.sql",
];

pub fn step_names() -> impl Iterator<Item = &'static str> {
    FILES
        .iter()
        .filter_map(|(path, _)| path.strip_suffix(".sql"))
}

pub fn manifest() -> Arc<SourceFile> {
    SourceFile::new(format!("{NAME}/{MANIFEST}"), FILES[0].1)
}

/// Writes the solved lab, with the orders of `seed` in place of its own.
pub fn write(folder: &Path, seed: Option<u64>) -> Result<(), Finding> {
    FILES.iter().try_for_each(|(path, text)| {
        let orders = seed.filter(|_| *path == DATA).map(crate::orders::generate);
        common::files::write_text(&folder.join(path), orders.as_deref().unwrap_or(text))
    })
}

const HANDOUTS: [(&str, &str); 2] = [
    ("HANDOUT.md", include_str!("../../labs/exercise/HANDOUT.md")),
    (
        "HANDOUT.zh-CN.md",
        include_str!("../../labs/exercise/HANDOUT.zh-CN.md"),
    ),
];

/// Writes the lab as an exercise: each script keeps its table, and has its task in place of its query.
pub fn write_exercise(folder: &Path, seed: Option<u64>) -> Result<(), Finding> {
    let write = |path: &str, text: &str| common::files::write_text(&folder.join(path), text);
    let seed_line = seed
        .map(|seed| format!("seed = {seed}\n"))
        .unwrap_or_default();
    write(MANIFEST, &format!("exercise = \"{NAME}\"\n{seed_line}"))?;
    write(
        DATA,
        &crate::orders::generate(seed.unwrap_or(crate::orders::DEFAULT_SEED)),
    )?;
    let scripts = FILES.iter().filter(|(path, _)| path.ends_with(".sql"));
    for ((path, solved), task) in
        scripts.zip(include_str!("../../labs/exercise/tasks.txt").split("\n\n"))
    {
        let setup = &solved[solved.find("SET").unwrap_or(0)..solved.rfind("\n\n").unwrap_or(0)];
        let task: String = task.lines().map(|line| format!("-- {line}\n")).collect();
        write(
            path,
            &format!("{setup}\n\n{task}-- Write your query below, and end it with a semicolon.\n"),
        )?;
    }
    HANDOUTS
        .iter()
        .try_for_each(|(path, text)| write(path, text))
}
