//! The options that several commands share.

mod engine;
mod lab;
mod output;
pub mod reports;

pub use engine::{EngineOptions, VersionOption, parse_duration, parse_kind};
pub use lab::{DataOptions, LabOptions, OnlyOption, Opened, ScriptOptions};
pub use output::OutputOptions;
