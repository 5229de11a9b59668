//! Flink in one JVM of our own: a shared MiniCluster, or a client of the user's cluster.

mod download;
mod engine;
mod install;
mod jvm;
mod orders;
mod spool;

pub(super) use engine::Embedded;
