//! A step made ready: the job that Flink runs, and the results that it must print.
//!
//! Both come from one walk through the statements, so Flink and the oracle see the same tables,
//! files and settings.

mod catalog;
mod compile;
mod compiled;
mod ddl;
mod hints;
mod session;
mod settings;
mod sink;
mod unrepeatable;

pub use catalog::{Catalog, Namespace, Relation, Table, View};
pub use compiled::{Output, Program};
pub use settings::{LAB_DEFAULTS, Setting, Settings};
pub use sink::Sink;
pub use unrepeatable::Unrepeatable;

pub use crate::fixture::Feed;
