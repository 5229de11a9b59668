use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::flink::support::script;
use crate::support::Ran;

pub static IMAGE: LazyLock<String> = LazyLock::new(|| script("image", &["--no-sudo"]));

/// Two clusters at once would crowd a small machine.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What `docker` prints for these arguments, which are split at spaces.
#[track_caller]
pub fn docker(arguments: &str) -> String {
    let printed = Ran::of(Command::new("docker").args(arguments.split(' '))).exits(0);
    printed.stdout.trim().to_owned()
}

/// The state of each job on the cluster at `address`, if it answers.
pub fn job_states(address: &str) -> Option<Vec<String>> {
    let request = minreq::get(format!("http://{address}/jobs")).with_timeout(10);
    let answer: Value = serde_json::from_slice(request.send().ok()?.as_bytes()).ok()?;

    let jobs = answer["jobs"].as_array()?.iter();
    jobs.map(|job| job["status"].as_str().map(str::to_owned))
        .collect()
}
