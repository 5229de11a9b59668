//! What GitHub runs cannot run here, so these hold its files to the order and the runners they
//! need.

use crate::support::{Folder, read_repository};

#[test]
fn the_action_saves_its_cache_before_the_lab_can_fail() {
    let action = read_repository("action.yml");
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
    for (path, content) in Folder::copy_of(".github/workflows").contents() {
        let workflow = String::from_utf8(content).unwrap();
        assert!(!workflow.contains("ubuntu-22.04"), "{path:?}");
    }
}
