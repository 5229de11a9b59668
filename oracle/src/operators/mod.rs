//! The evaluator. Batches flow through a tree of operators in the order of their arrival.
//!
//! Each operator is one file. `build` chooses them, `driver` runs them, `state` has what several
//! of them keep rows in, and `context` what they share during one run.

mod build;
mod constants;
mod context;
mod driver;
mod filter;
mod final_state;
mod flow;
mod folds;
mod grouped;
mod in_time;
mod join;
mod label;
mod meter;
mod operator;
mod pipeline;
mod project;
mod read;
mod result;
mod session;
mod state;
mod union;
mod window_table;

pub(crate) use build::{Demand, build};
pub(crate) use context::{
    Asked, Budget, Choices, MAX_MADE_ROWS, PartId, Question, Race, Run, Share, too_many_rows,
};
pub(crate) use pipeline::Pipeline;
pub(crate) use result::Collected;
