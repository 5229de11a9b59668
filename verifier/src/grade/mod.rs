//! Marks saved work against a lab. Nothing here runs Flink or writes to a submission.

mod diagnose;
mod marker;
mod origin;
mod reference;
mod report;
mod shape;
mod submission;
mod transcript;

pub(crate) use reference::Reference;
pub(crate) use submission::grade;
