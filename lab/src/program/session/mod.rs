//! Walks a step's statements as a Flink session would, and keeps what is safe to send.

mod configuration;
mod declarations;
mod functions;
mod namespaces;
mod reading;
mod results;
mod run;
mod state;

pub(super) use run::run;
