//! Child processes that do not outlive their handles.

use std::ffi::OsStr;
use std::process::Stdio;

use rustix::process::{Pid, Signal};
use tokio::process::{Child, Command};

use crate::error::{Cannot, Error, Result};

/// In a process group of its own, so that Ctrl-C reaches only us and we end it in good order.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .process_group(0)
        .kill_on_drop(true)
        .stdin(Stdio::null());
    command
}

/// Kills the child and all that it started when it is dropped.
pub(crate) struct Group(pub Child);

impl Group {
    pub async fn kill(&mut self) {
        self.signal();
        let _ = self.0.wait().await;
    }

    fn signal(&self) {
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = rustix::process::kill_process_group(leader, Signal::KILL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal();
    }
}

/// Runs a command to its end. `what` completes "cannot …".
pub(crate) async fn finish(command: &mut Command, what: &str) -> Result {
    let output = command.output().await.cannot(what)?;
    let log = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::new(format!("cannot {what}")).log(&log))
    }
}

pub(crate) fn is_alive(pid: u32) -> bool {
    let pid = Pid::from_raw(pid as i32);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}
