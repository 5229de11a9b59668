//! Compares printed rows with each outcome in turn.

use oracle::{Answer, Outcome, Rows};

use super::difference::Difference;
use super::forks::nearest_way;
use super::shown::shown_value;
use super::subtract::subtract;
use super::ties::Remainder;
use crate::seen::{Fidelity, Seen};

pub(crate) enum Comparison {
    Same,
    /// From the nearest outcome.
    Differs(Difference),
    /// It may be an outcome that was not listed or not tried.
    Undecided(Difference),
}

/// Texts are compared exactly, or else as far as the table shows them.
pub(crate) fn compare(answer: &Answer, seen: &Seen) -> Comparison {
    if seen.fidelity != Fidelity::Exact && answer.hides_text() {
        let shown = answer.map_rows(|row| row.into_iter().map(shown_value).collect());
        return compare_rows(&shown, &seen.rows);
    }
    compare_rows(answer, &seen.rows)
}

fn compare_rows(answer: &Answer, seen: &Rows) -> Comparison {
    let mut is_decided = answer.is_complete;
    let mut differences = Vec::new();

    for outcome in &answer.outcomes {
        let remainder = compare_outcome(outcome, seen);
        if remainder.is_none() {
            return Comparison::Same;
        }
        is_decided &= remainder.is_sure;
        differences.push(remainder.difference);
    }

    let nearest = differences
        .into_iter()
        .min_by_key(Difference::size)
        .unwrap_or_default();
    if is_decided {
        Comparison::Differs(nearest)
    } else {
        Comparison::Undecided(nearest)
    }
}

fn compare_outcome(outcome: &Outcome, seen: &Rows) -> Remainder {
    let usual = subtract(&outcome.rows, &outcome.ties, seen);
    if usual.is_none() || outcome.forks.is_empty() {
        return usual;
    }

    // The search only proposes a way. Whether the rows agree is decided as for any other.
    let nearest = nearest_way(outcome, seen);
    let mut remainder = subtract(&nearest.way.rows, &nearest.way.ties, seen);
    if !remainder.is_none() {
        remainder.is_sure &= nearest.is_sure;
    }
    remainder
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use oracle::{Candidate, Fork, Near, Tie, Value, Way};

    use super::*;

    fn rows(numbers: &[i64]) -> Rows {
        rows_of(numbers.iter().copied().map(Value::Int))
    }

    fn rows_of(values: impl IntoIterator<Item = Value>) -> Rows {
        let mut rows = Rows::new(1);
        for value in values {
            rows.push([value]);
        }
        rows
    }

    /// One place for any of these numbers.
    fn tie(numbers: &[i64]) -> Tie {
        let candidate = |number: &i64| Candidate {
            copies: 1,
            rows: vec![Some(vec![Value::Int(*number)])],
        };
        Tie {
            places: 1,
            candidates: numbers.iter().map(candidate).collect(),
        }
    }

    /// Each fork is a list of ways, of which the first is the usual one.
    fn outcome(certain: &[i64], forks: &[Vec<Vec<i64>>]) -> Outcome {
        let mut outcome = Outcome {
            rows: rows(certain),
            ties: Vec::new(),
            forks: Vec::new(),
        };
        for ways in forks {
            let first = outcome.rows.len();
            outcome.rows.append(rows(&ways[0]));

            let others = ways[1..].iter().map(|way| Way {
                rows: rows(way),
                ties: Vec::new(),
            });
            outcome.forks.push(Fork {
                rows: (first..outcome.rows.len()).collect(),
                ties: Vec::new(),
                others: others.collect(),
            });
        }
        outcome
    }

    fn verdict(outcome: &Outcome, seen: &Rows) -> &'static str {
        match compare_rows(&Answer::new(vec![outcome.clone()], true), seen) {
            Comparison::Same => "same",
            Comparison::Differs(_) => "differs",
            Comparison::Undecided(_) => "undecided",
        }
    }

    #[test]
    fn forks_accept_just_what_their_product_holds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut numbers = |most: usize| {
            (0..random.usize(0..=most))
                .map(|_| random.i64(0..4))
                .collect_vec()
        };

        for _ in 0..500 {
            let certain = numbers(2);
            let forks = [(); 3].map(|()| vec![numbers(2), numbers(2), numbers(1)]);
            let seen = numbers(6).into_iter().sorted().collect_vec();

            let mut results = forks.iter().multi_cartesian_product().map(|ways| {
                ways.into_iter()
                    .flatten()
                    .chain(&certain)
                    .copied()
                    .sorted()
                    .collect_vec()
            });
            let expected = if results.contains(&seen) {
                "same"
            } else {
                "differs"
            };
            assert_eq!(
                verdict(&outcome(&certain, &forks), &rows(&seen)),
                expected,
                "{forks:?} {seen:?}"
            );
        }
    }

    #[test]
    fn many_forks_with_the_same_rows_are_still_decided() {
        let counts = outcome(&[], &vec![vec![vec![1], vec![2]]; 200]);
        let mixed = [[1; 120].to_vec(), [2; 80].to_vec()].concat();

        assert_eq!(verdict(&counts, &rows(&mixed)), "same");
        assert_eq!(verdict(&counts, &rows(&mixed[1..])), "differs");
    }

    #[test]
    fn a_way_may_hold_a_tie_that_competes_with_another() {
        let mut outcome = outcome(&[], &[vec![vec![9], vec![]]]);
        outcome.ties.push(tie(&[1, 2]));
        outcome.forks[0].others[0].ties.push(tie(&[2, 3]));

        for (seen, expected) in [
            ([9, 1], "same"),
            ([2, 2], "same"),
            ([1, 3], "same"),
            ([9, 3], "differs"),
            ([1, 1], "differs"),
        ] {
            assert_eq!(verdict(&outcome, &rows(&seen)), expected, "{seen:?}");
        }
    }

    #[test]
    fn a_way_may_hold_a_rounded_number() {
        let near = |value: f64| {
            Value::Near(Near {
                value,
                low: value - 0.1,
                high: value + 0.1,
            })
        };
        let mut outcome = outcome(&[], &[vec![vec![], vec![]]]);
        outcome.forks[0].others[0].rows = rows_of([near(5.0)]);

        assert_eq!(verdict(&outcome, &rows_of([Value::Double(5.05)])), "same");
        assert_eq!(verdict(&outcome, &rows_of([Value::Double(5.2)])), "differs");
    }

    #[test]
    fn a_difference_is_shown_against_the_nearest_ways() {
        let answer = Answer::new(vec![outcome(&[7], &[vec![vec![1], vec![2]]])], true);
        let Comparison::Differs(difference) = compare_rows(&answer, &rows(&[2, 8])) else {
            panic!("8 is in no result");
        };

        assert_eq!(difference.missing, [[Value::Int(7)]]);
        assert_eq!(difference.extra, [(1, vec![Value::Int(8)])]);
    }

    #[test]
    fn other_rows_than_an_incomplete_answer_lists_are_not_called_wrong() {
        let answer = Answer::new(vec![outcome(&[7], &[])], false);
        assert!(matches!(
            compare_rows(&answer, &rows(&[8])),
            Comparison::Undecided(_)
        ));
    }
}
