//! What every other crate shares: places in files, findings, time and the tableau format.

mod code;
pub mod files;
pub mod finding;
pub mod interrupt;
pub mod log;
pub mod scratch;
pub mod secrets;
pub mod source;
pub mod tableau;
pub mod time;
