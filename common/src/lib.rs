//! What the runner and the oracle agree on: labs, scripts and the tableau format.

pub mod builtin;
pub mod files;
pub mod finding;
pub mod fingerprint;
pub mod fixture;
pub mod interrupt;
pub mod job;
pub mod lab;
pub mod orders;
pub mod program;
pub mod provenance;
pub mod scratch;
pub mod secrets;
pub mod sheet;
pub mod source;
pub mod sql;
pub mod tableau;
pub mod time;
