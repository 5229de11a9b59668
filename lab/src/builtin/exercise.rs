//! The lab with a task in place of each query.

use std::path::Path;

use common::files;
use common::finding::Finding;

use super::orders;
use super::solved::{DATA, FILES, NAME};
use crate::manifest::MANIFEST;

/// One paragraph for each step, in the order of the steps.
const TASKS: &str = include_str!("../../../labs/exercise/tasks.txt");
const HANDOUT: &str = include_str!("../../../labs/exercise/HANDOUT.md");
const HANDOUT_IN_CHINESE: &str = include_str!("../../../labs/exercise/HANDOUT.zh-CN.md");

pub fn write_exercise(folder: &Path, seed: Option<u64>) -> Result<(), Finding> {
    let write = |path: &str, text: &str| files::write_text(&folder.join(path), text);

    let mut manifest = format!("exercise = \"{NAME}\"\n");
    if let Some(seed) = seed {
        manifest += &format!("seed = {seed}\n");
    }
    write(MANIFEST, &manifest)?;

    let orders = orders::generate(seed.unwrap_or(orders::DEFAULT_SEED));
    write(DATA, &orders)?;

    let scripts = FILES.iter().filter(|(path, _)| path.ends_with(".sql"));
    for ((path, solved), task) in scripts.zip(TASKS.split("\n\n")) {
        write(path, &unsolved(solved, task))?;
    }

    write("HANDOUT.md", HANDOUT)?;
    write("HANDOUT.zh-CN.md", HANDOUT_IN_CHINESE)
}

/// Keeps the script's settings and table. Its query is its last paragraph.
fn unsolved(solved: &str, task: &str) -> String {
    let start = solved.find("SET").unwrap_or(0);
    let end = solved.rfind("\n\n").unwrap_or(0);
    let setup = &solved[start..end];

    let task: String = task.lines().map(|line| format!("-- {line}\n")).collect();
    format!("{setup}\n\n{task}-- Write your query below, and end it with a semicolon.\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::step_names;

    #[test]
    fn each_step_has_a_task() {
        assert_eq!(TASKS.split("\n\n").count(), step_names().count());
    }

    #[test]
    fn no_answer_is_left_in_an_exercise() {
        for (path, solved) in FILES.iter().filter(|(path, _)| path.ends_with(".sql")) {
            let exercise = unsolved(solved, "Count.");

            assert!(exercise.contains("CREATE TABLE"), "{path}");
            assert!(!exercise.contains("SELECT"), "{path}");
        }
    }
}
