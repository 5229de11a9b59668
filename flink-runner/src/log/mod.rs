//! Flink's own log. Each line passes through us, so that it is masked before it is kept.

mod file;
mod relay;
mod sink;

pub use relay::Relay;
pub(crate) use relay::{Entry, Follower};
pub(crate) use sink::{FlinkLog, next_line, sent_sql};
