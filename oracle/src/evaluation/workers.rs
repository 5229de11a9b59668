//! The threads that the oracle works on.

use std::sync::LazyLock;

pub(super) const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on the shared worker threads, whose stacks fit the deepest SQL that is accepted.
pub fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static WORKERS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        let pool = rayon::ThreadPoolBuilder::new()
            .stack_size(STACK_BYTES)
            .build();
        pool.expect("the system can start a thread for each core")
    });
    WORKERS.install(work)
}
