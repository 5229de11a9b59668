//! Pinned rows: what a person has agreed that a result should be.

mod check;
mod files;
mod read;
mod subject;
mod write;

pub(crate) use check::{Agreement, check};
pub(crate) use files::{orphans, pin_path, pin_paths};
pub(crate) use subject::Subject;
pub(crate) use write::write;
