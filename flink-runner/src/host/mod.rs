//! This machine: its cache folder, its JDK and its processes.

pub(crate) mod java;
mod machine;
pub(crate) mod process;

pub(crate) use machine::{cache, cores, file_url, hostname, unique_name, user_id};
