use std::process::Command;
use std::sync::{Mutex, PoisonError};

use crate::support::{Ran, cache, repository};

/// Runs one of `scripts/` that fetches something, and gives the name that it prints.
pub fn script(name: &str, arguments: &[&str]) -> String {
    // They fetch the same files, so they take turns.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);

    let mut command = Command::new(repository("scripts").join(name));
    command.args(arguments).env("FLINK_LAB_CACHE", cache());
    Ran::of(&mut command).exits(0).stdout.trim().to_owned()
}
