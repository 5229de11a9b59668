//! Compares Flink's output with the oracle's answer, finds causes, and writes reports.

mod case;
mod check;
mod compare;
mod explain;
mod grade;
mod judge;
mod pin;
pub mod render;
mod report;
mod saved;
mod seen;
mod verdict;
mod verify;

pub use case::{Case, Prediction, predict};
pub use check::check;
pub use explain::{explain_line, explain_rows};
pub use grade::{Reference, grade};
pub use judge::{Judged, judge, no_query};
pub use pin::Blessing;
pub use report::{REPORT, store_report};
pub use saved::{Saved, output_path, retire, save};
pub use verdict::{Results, StepResult, Verdict};
pub use verify::{judge_saved, verify, with_stored_files};
