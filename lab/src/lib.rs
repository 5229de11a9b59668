//! A lab folder: its manifest and fixtures, and each step's statements turned into a job.

pub mod builtin;
pub mod fingerprint;
pub mod fixture;
pub mod job;
pub mod orders;
pub mod program;
pub mod project;
pub mod provenance;
pub mod sheet;
