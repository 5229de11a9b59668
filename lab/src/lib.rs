//! A lab folder: its manifest and fixtures, and each step's statements turned into a job.
//!
//! Each module uses only those before it: `sheet`, `fixture`, `manifest`, `builtin`, `project`,
//! `job`, `program`, `provenance`.

pub mod builtin;
pub mod fixture;
pub mod job;
pub mod manifest;
pub mod program;
pub mod project;
pub mod provenance;
pub mod sheet;
