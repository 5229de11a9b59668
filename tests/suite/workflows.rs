//! What GitHub runs cannot run here, so these hold its files to the order and the runners they need.

use crate::support::repository;

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

#[test]
fn the_action_saves_its_cache_before_the_lab_can_fail() {
    let action = read("action.yml");
    let place = |text: &str| action.find(text).unwrap_or_else(|| panic!("no {text}"));

    let steps = [
        "actions/cache/restore@",
        "cargo install",
        " up ",
        "actions/cache/save@",
        " run-all ",
    ];
    assert!(steps.map(place).is_sorted());
    assert!(!action.contains("actions/cache@"));
}

#[test]
fn no_workflow_needs_a_retired_runner() {
    for workflow in common::files::source_files(&repository(".github/workflows")).unwrap() {
        assert!(
            !std::fs::read_to_string(&workflow)
                .unwrap()
                .contains("ubuntu-22.04"),
            "{workflow:?}"
        );
    }
}
