//! Works out what Flink must print, from the SQL and the source rows alone.
//!
//! [`Query::bind`] parses and plans a query, and [`evaluate`] streams its sources through the
//! plan. The oracle never sees Flink's output.

mod aggregate;
mod answer;
mod batch;
mod bind;
mod bugs;
mod column;
mod conditions;
mod decimal;
mod exec;
mod expr;
mod functions;
mod lint;
mod origin;
pub mod outline;
mod plan;
mod problem;
mod query;
mod source;
mod trace;
mod types;
mod value;
mod window;

use std::sync::LazyLock;

pub use answer::{Answer, Candidate, Outcome, Rows, Tie};
pub use bugs::KnownBug;
pub use common::time;
pub use conditions::Conditions;
pub use exec::{Evaluation, evaluate};
pub use functions::function_names;
pub use origin::SourceLine;
pub use plan::Updates;
pub use problem::cannot_judge;
pub use query::{Query, Relation};
pub use trace::{Journey, Placement, Sources, Trace, Watch};
pub use value::{Near, Value};
pub use window::{Window, WindowKind};

/// Runs `work` on the shared worker threads, whose stacks fit the deepest SQL that is accepted.
pub fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static WORKERS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        let pool = rayon::ThreadPoolBuilder::new()
            .stack_size(256 << 20)
            .build();
        pool.expect("the system can start a thread for each core")
    });
    WORKERS.install(work)
}
