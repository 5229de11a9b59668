//! Runs scripts on real Flink: a job goes in, and a transcript comes out.

mod capacity;
mod client;
mod docker;
mod embedded;
mod engine;
mod error;
mod flink;
mod process;
mod rest;
mod round;
mod schedule;
mod spec;
pub mod warm;

pub use capacity::{MAX_WIDTH, Workload};
pub use engine::{Info, Progress};
pub use error::Error;
pub use flink::Flink;
pub use round::{Event, Transcript};
pub use spec::{DEFAULT_VERSION, Kind, Spec, versions};
