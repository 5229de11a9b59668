//! The lab with its queries written.

use std::path::Path;
use std::sync::Arc;

use common::files;
use common::finding::Finding;
use common::source::SourceFile;

use super::orders;
use crate::manifest::MANIFEST;

pub const NAME: &str = "windows";
pub const DATA: &str = "data/windows_orders.csv";

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../labs/windows/", $path)))),*]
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
    for (path, text) in FILES {
        let file = folder.join(path);
        match seed {
            Some(seed) if *path == DATA => files::write_text(&file, &orders::generate(seed))?,
            _ => files::write_text(&file, text)?,
        }
    }
    Ok(())
}
