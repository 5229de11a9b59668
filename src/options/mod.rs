//! The options that several commands share.

mod engine;
mod lab;
mod output;

pub use engine::{EngineOptions, VersionOption, parse_duration, parse_kind};
pub use lab::{DataOptions, LabOptions, OnlyOption, ScriptOptions};
pub use output::{OutputOptions, reports_named_in};
