//! The real sql-client: on this machine, and for the Docker engine in a container.

mod distribution;
mod inspect;
mod local;
mod pool;
mod session;

pub(super) use local::LocalClient;
pub(super) use pool::{Client, Launcher, Pool};
pub(super) use session::Session;
