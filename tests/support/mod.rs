//! What the two test programs, `cases` and `suite`, share.

mod folder;
mod paths;
mod printed_table;
mod process;
mod ran;
mod results;
mod samples;

pub use folder::Folder;
pub use paths::{cache, read_repository, repository};
pub use printed_table::PrintedTable;
pub use process::{eventually, signal, spawn};
pub use ran::{Printed, Ran};
pub use results::{Finding, Results, Step};
pub use rustix::process::Signal;
pub use samples::{BATCH, ORDERS, ROWS, TUMBLE};
