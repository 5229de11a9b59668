//! Temporary files and folders, which go when they are dropped or when a signal ends the program.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::finding::Finding;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
}

impl Scratch {
    /// A folder that only its owner can enter.
    pub fn private_folder() -> Result<Self, Finding> {
        let mut builder = tempfile::Builder::new();
        builder
            .prefix("flink-lab-")
            .permissions(fs::Permissions::from_mode(0o700));
        Self::folder(&builder, &std::env::temp_dir())
    }

    /// A hidden folder in `parent`, as readable as the user's other folders.
    pub fn folder_in(parent: &Path) -> Result<Self, Finding> {
        Self::folder(tempfile::Builder::new().prefix(".flink-lab-"), parent)
    }

    fn folder(builder: &tempfile::Builder, parent: &Path) -> Result<Self, Finding> {
        let mut live = live();
        let folder = builder
            .tempdir_in(parent)
            .map_err(|error| Finding::unwritable(parent, &error))?;

        let path = folder.keep();
        live.push(path.clone());
        Ok(Self { path })
    }

    /// A hidden file in `parent`, as readable as the user's other files.
    pub fn file_in(parent: &Path) -> io::Result<(Self, File)> {
        let mut live = live();
        let file = tempfile::Builder::new().make_in(parent, |path| File::create_new(path))?;

        let (file, path) = file.keep()?;
        live.push(path.clone());
        Ok((Self { path }, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = live();
        remove(&self.path);
        live.retain(|path| *path != self.path);
    }
}

/// Removes all of them, and lets no thread make another. The program must then end.
pub(crate) fn remove_all_for_good() {
    let live = live();
    for path in live.iter() {
        remove(path);
    }
    std::mem::forget(live);
}

fn remove(path: &Path) {
    // After a signal, another thread may still be adding files to the folder.
    const TRIES: usize = 10;

    let _ = fs::remove_file(path);
    for _ in 0..TRIES {
        if !path.exists() || fs::remove_dir_all(path).is_ok() {
            return;
        }
    }
}
