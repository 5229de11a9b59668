//! Many jobs on one engine, which is replaced when it breaks.

mod flink;
mod round;
mod schedule;

pub use flink::Flink;
pub use round::{Event, Transcript};
