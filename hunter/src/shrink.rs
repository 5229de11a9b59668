//! Takes rows away for as long as a disagreement stays.

/// Returns rows of which none can go. `first_failing` gets smaller sets of rows, the most
/// promising first, and how many rows are left. It gives the index of the first set on which
/// the disagreement stays.
pub(crate) fn shrink<Row: Clone, E>(
    mut rows: Vec<Row>,
    mut first_failing: impl FnMut(&[Vec<Row>], usize) -> Result<Option<usize>, E>,
) -> Result<Vec<Row>, E> {
    let mut length = rows.len().div_ceil(2);
    while length > 0 {
        let mut candidates = candidates(&rows, length);
        match first_failing(&candidates, rows.len())? {
            Some(index) => {
                rows = candidates.swap_remove(index);
                length = length.min(rows.len().div_ceil(2));
            }
            None => length /= 2,
        }
    }
    Ok(rows)
}

/// Each run of `length` rows alone, and then all but each run.
fn candidates<Row: Clone>(rows: &[Row], length: usize) -> Vec<Vec<Row>> {
    let mut candidates = Vec::new();

    // Of two runs, each is also all but the other.
    if length * 2 < rows.len() {
        candidates.extend(rows.chunks(length).map(<[Row]>::to_vec));
    }
    for start in (0..rows.len()).step_by(length) {
        let end = rows.len().min(start + length);
        candidates.push([&rows[..start], &rows[end..]].concat());
    }
    candidates
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrunk(count: u32, needed: &[u32]) -> Vec<u32> {
        let fails = |rows: &Vec<u32>| needed.iter().all(|row| rows.contains(row));
        let first_failing = |all: &[Vec<u32>], _| Ok::<_, ()>(all.iter().position(fails));
        shrink((0..count).collect(), first_failing).unwrap()
    }

    #[test]
    fn only_the_rows_that_are_needed_stay_and_they_keep_their_order() {
        assert_eq!(shrunk(27, &[25, 3, 14]), [3, 14, 25]);
        assert_eq!(shrunk(2, &[0, 1]), [0, 1]);
        assert!(shrunk(9, &[]).is_empty());
    }
}
