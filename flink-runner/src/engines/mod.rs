//! The ways to run Flink, and the choice between them.

mod client;
mod cluster;
pub(crate) mod docker;
mod embedded;
mod factory;
mod practice;
mod rest;

pub(crate) use factory::{choose, start};
pub(crate) use practice::practice_jobs;
