//! How large an engine must be for the jobs that it is about to get.

use std::time::Duration;

use lab::job::Job;

use crate::settings::{Settings, settings};

/// From this much input on, Java's optimising compiler gains more time than it takes.
const LARGE_BYTES: u64 = 24 << 20;
/// The parallelism that every engine of ours is ready for.
pub(crate) const USUAL_WIDTH: usize = 8;
/// The greatest that one is made ready for.
pub const MAX_WIDTH: usize = 128;

#[derive(Debug, Clone, Copy, Default)]
pub struct Workload {
    /// How much the jobs read in all.
    pub input_bytes: u64,
    /// The greatest of any one job.
    pub parallelism: usize,
}

impl Workload {
    pub fn of(jobs: &[&Job]) -> Self {
        let inputs = jobs.iter().flat_map(|job| job.inputs());
        let files = inputs.flat_map(common::files::source_files).flatten();
        Self {
            input_bytes: files
                .flat_map(|file| common::files::regular_file_size(&file))
                .sum(),
            parallelism: jobs.iter().map(|job| job.parallelism).max().unwrap_or(1),
        }
    }

    /// How long each job may take, unless the user says otherwise.
    pub fn timeout(self) -> Duration {
        Duration::from_secs(300 + self.input_bytes / 1_000_000)
    }

    /// The jobs read enough to pay for a JVM that starts slowly and runs fast.
    pub(crate) fn is_large(self) -> bool {
        self.input_bytes >= LARGE_BYTES
    }

    /// The parallelism that the engine must be ready for.
    pub(crate) fn width(self) -> usize {
        self.parallelism.clamp(USUAL_WIDTH, MAX_WIDTH)
    }

    /// None if the usual memory will do.
    pub(crate) fn extra_memory(self) -> Option<Memory> {
        const SHUFFLES: usize = 8;

        let width = self.width();
        if width == USUAL_WIDTH {
            return None;
        }

        // Each sender of a shuffle needs a buffer for each receiver, so many need to be small.
        let buffer_kib = if width <= 32 { 32 } else { 8 };
        let network_mib = 64 + SHUFFLES * width * (width + 2) * buffer_kib / 1024;
        Some(Memory {
            buffer_kib,
            network_mib,
            managed_mib: 80 * width,
        })
    }
}

/// A TaskManager's memory for a high parallelism.
pub(crate) struct Memory {
    buffer_kib: usize,
    pub network_mib: usize,
    /// Taken only when an operator uses it.
    pub managed_mib: usize,
}

impl Memory {
    pub fn settings(&self) -> Settings {
        let network = format!("{}m", self.network_mib);
        let managed = format!("{}m", self.managed_mib);
        let buffer = format!("{}kb", self.buffer_kib);

        settings(&[
            ("taskmanager.memory.segment-size", &buffer),
            ("taskmanager.memory.network.min", &network),
            ("taskmanager.memory.network.max", &network),
            ("taskmanager.memory.managed.size", &managed),
            (
                "taskmanager.network.memory.read-buffer.required-per-gate.max",
                "1",
            ),
            ("taskmanager.network.sort-shuffle.min-buffers", "64"),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workload(input_bytes: u64, parallelism: usize) -> Workload {
        Workload {
            input_bytes,
            parallelism,
        }
    }

    #[test]
    fn only_a_wide_workload_gets_more_memory_and_only_up_to_a_limit() {
        let managed = |parallelism| Some(workload(0, parallelism).extra_memory()?.managed_mib);

        assert_eq!(managed(USUAL_WIDTH), None);
        assert_eq!(managed(16), Some(1280));
        assert_eq!(managed(10 * MAX_WIDTH), managed(MAX_WIDTH));
    }

    #[test]
    fn each_megabyte_adds_a_second_to_the_timeout() {
        assert_eq!(workload(7_500_000, 1).timeout(), Duration::from_secs(307));
    }
}
