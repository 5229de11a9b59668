//! An engine that stays up between runs, in a background process that only its owner can reach.

mod client;
mod manage;
mod record;
mod server;
mod wire;

pub(crate) use client::attach;
pub use manage::{DEFAULT_IDLE, State, Status, Stopped, down, shell, status, up};
pub use record::Record;
pub use server::serve;
pub use wire::SERVE;
