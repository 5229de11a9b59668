//! Names and places on this machine.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub(crate) fn cache() -> Result<PathBuf> {
    let named = std::env::var_os("FLINK_LAB_CACHE")
        .filter(|path| !path.is_empty())
        .and_then(|path| std::path::absolute(path).ok());
    let folder = named.or_else(|| Some(dirs::cache_dir()?.join("flink-lab")));
    folder.ok_or_else(|| {
        Error::new("this user has no cache folder").help("name one in FLINK_LAB_CACHE")
    })
}

/// A name that no other run has.
pub(crate) fn unique_name() -> String {
    format!("flink-lab-{:012x}", fastrand::u64(..1 << 48))
}

pub(crate) fn file_url(path: &Path) -> String {
    format!("file://{}", path.display())
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub(crate) fn user_id() -> u32 {
    rustix::process::getuid().as_raw()
}

pub(crate) fn hostname() -> String {
    let system = rustix::system::uname();
    system.nodename().to_string_lossy().into_owned()
}
