//! Takes rows away for as long as a disagreement stays.

use common::finding::Finding;
use itertools::Itertools;

use crate::data::Dataset;
use crate::subject::Subject;
use crate::trial::{Bench, Trial};

/// Returns rows of which none can go, and their trial. `on_progress` hears how many are left.
pub fn shrink<E: From<Finding> + From<flink_runner::Error>>(
    bench: &Bench,
    subject: &Subject,
    mut data: Dataset,
    mut trial: Trial,
    on_progress: impl Fn(usize),
) -> Result<(Dataset, Trial), E> {
    let mut length = data.rows.len().div_ceil(2);
    'smaller: while length > 0 && !data.rows.is_empty() {
        on_progress(data.rows.len());
        let starts = || (0..data.rows.len()).step_by(length);
        let pick = |start: usize, keeps: bool| Dataset {
            rows: data
                .rows
                .iter()
                .enumerate()
                .filter(|(index, _)| (start..start + length).contains(index) == keeps)
                .map(|(_, row)| row.clone())
                .collect(),
        };
        let parts = starts()
            .filter(|_| length * 2 < data.rows.len())
            .map(|start| pick(start, true));
        let candidates = parts
            .chain(starts().map(|start| pick(start, false)))
            .collect_vec();
        for batch in candidates.chunks(bench.flink.info().concurrency.min(4)) {
            let trials = bench.run::<E>(
                &batch
                    .iter()
                    .map(|candidate| (subject, candidate))
                    .collect_vec(),
            )?;
            if let Some((smaller, same)) = batch
                .iter()
                .zip(trials)
                .find(|(_, other)| other.agreement == trial.agreement)
            {
                (data, trial) = (smaller.clone(), same);
                length = length.min(data.rows.len().div_ceil(2));
                continue 'smaller;
            }
        }
        length /= 2;
    }
    Ok((data, trial))
}
