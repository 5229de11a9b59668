//! CSV as Flink reads it.
//!
//! The `csv` crate cannot stand in here. It skips a blank line, accepts text after a closing quote
//! and ends an open quote at the end of the file. Flink's job fails on each of them.

mod options;
mod parse;
mod records;
mod sink;
mod words;

pub(super) use options::CsvOptions;
pub(super) use parse::parse;
