//! The file that keeps one run's log of Flink.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::host::process::is_alive;
use crate::host::user_id;

/// How many runs have their logs kept, this one included.
const KEPT_RUNS: usize = 10;
/// A log that reaches this size becomes `NAME.log.1`, in place of the one before.
const MAX_BYTES: usize = 16 << 20;

pub(crate) struct LogFile {
    path: PathBuf,
    file: File,
    bytes: usize,
}

impl LogFile {
    /// A new `TIME-PID.log` in `folder`, from which the oldest logs go.
    pub fn create(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        remove_oldest(folder)?;

        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let name = format!("{}-{}.log", time.replace(':', ""), std::process::id());
        Self::at(folder.join(name))
    }

    fn at(path: PathBuf) -> io::Result<Self> {
        // Flink quotes rows of the data in its errors, so only the user may read it.
        let file = File::options()
            .append(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?;
        Ok(Self {
            path,
            file,
            bytes: 0,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Nothing is buffered, so the line can be read at once.
    pub fn write_line(&mut self, line: &str) -> io::Result<()> {
        if self.bytes >= MAX_BYTES {
            fs::rename(&self.path, older_part(&self.path))?;
            *self = Self::at(self.path.clone())?;
        }

        self.bytes += line.len() + 1;
        self.file.write_all(format!("{line}\n").as_bytes())
    }
}

fn older_part(log: &Path) -> PathBuf {
    log.with_added_extension("1")
}

/// The process that wrote a log of this user's. None for any other file.
fn writer(path: &Path) -> Option<u32> {
    if path.symlink_metadata().ok()?.uid() != user_id() {
        return None;
    }

    let name = path.file_name()?.to_str()?.strip_suffix(".log")?;
    name.rsplit_once("Z-")?.1.parse().ok()
}

/// Makes room for one more, but leaves the log of a run that goes on.
fn remove_oldest(folder: &Path) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut logs: Vec<PathBuf> = paths.filter(|path| writer(path).is_some()).collect();
    logs.sort();

    for log in logs.iter().rev().skip(KEPT_RUNS - 1) {
        if !writer(log).is_some_and(is_alive) {
            let _ = fs::remove_file(older_part(log));
            let _ = fs::remove_file(log);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_logs_go_unless_their_run_goes_on() {
        const NO_PROCESS: i32 = i32::MAX;
        let folder = tempfile::tempdir().unwrap();
        let touch = |name: String| {
            let path = folder.path().join(name);
            fs::write(&path, "").unwrap();
            path
        };
        let running = touch(format!("1999Z-{}.log", std::process::id()));
        let foreign = touch("notes.log".into());
        let oldest_part = touch(format!("2000Z-{NO_PROCESS}.log.1"));
        let ended: Vec<_> = (2000..2012)
            .map(|year| touch(format!("{year}Z-{NO_PROCESS}.log")))
            .collect();

        LogFile::create(folder.path()).unwrap();

        assert!(running.exists() && foreign.exists() && !oldest_part.exists());
        assert_eq!(ended.iter().position(|log| log.exists()), Some(3));
    }

    #[test]
    fn a_full_log_is_moved_aside_and_both_parts_are_private() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = LogFile::create(folder.path()).unwrap();

        log.write_line("first").unwrap();
        log.bytes = MAX_BYTES;
        log.write_line("second").unwrap();

        for (path, text) in [(older_part(&log.path), "first\n"), (log.path, "second\n")] {
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
            assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);
        }
    }
}
