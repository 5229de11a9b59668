//! Searches for a way to settle ties and tolerances that gives the rows that are left.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use oracle::{Tie, Value};

use super::clusters::{Clusters, PrintedRow, Row, key};
use super::difference::Difference;

/// The steps that a search may take beyond those of its first try.
const BUDGET: usize = 2_000_000;

/// What is left of expected and printed rows.
pub(super) struct Remainder {
    pub difference: Difference,
    /// Every search came to an end.
    pub is_sure: bool,
}

impl Remainder {
    pub fn is_none(&self) -> bool {
        self.is_sure && self.difference.size() == 0
    }
}

/// `extra` holds the printed rows that no sure row accounts for.
pub(super) fn resolve(ties: &[&Tie], extra: Vec<PrintedRow>) -> Remainder {
    if ties.is_empty() {
        return Remainder {
            difference: Difference {
                missing: Vec::new(),
                extra,
            },
            is_sure: true,
        };
    }

    let keys = ties
        .iter()
        .map(|tie| tie.possible_rows().map(key).collect());
    let Clusters { clusters, strays } = Clusters::of(keys, extra);
    let is_wrong_anyway = !strays.is_empty();
    let mut difference = Difference {
        missing: Vec::new(),
        extra: strays,
    };
    let mut is_sure = true;

    for cluster in clusters {
        let ties = cluster.members.iter().map(|tie| ties[*tie]).collect_vec();
        let is_settled = TieSearch::new(&ties, &cluster.rows).run();

        is_sure &= is_settled.is_some();
        if is_settled != Some(true) {
            show_failure(&ties, cluster.rows, &mut difference);
        }
    }
    Remainder {
        difference,
        is_sure: is_sure || is_wrong_anyway,
    }
}

fn admits(expected: &[Value], seen: &[Value]) -> bool {
    expected
        .iter()
        .zip(seen)
        .all(|(expected, seen)| expected.admits(seen))
}

/// Adds how the rows differ from one right resolution.
fn show_failure(ties: &[&Tie], mut rows: Vec<PrintedRow>, difference: &mut Difference) {
    for row in ties.iter().flat_map(|tie| tie.any_resolution()) {
        match rows.iter().position(|(_, seen)| admits(row, seen)) {
            Some(found) => drop(rows.remove(found)),
            None => difference.missing.push(row.to_vec()),
        }
    }
    difference.extra.append(&mut rows);
}

/// Ties that compete for the same printed rows.
struct TieSearch {
    /// Each set of equal printed rows: where its unused rows stand, the earliest last.
    unused: Vec<Vec<usize>>,
    places: Vec<TiedPlace>,
    /// By candidate of any tie.
    copies: Vec<usize>,
    budget: usize,
}

struct TiedPlace {
    takers: Vec<Taker>,
    /// It is no different from the place before, so their order need not be tried.
    is_like_last: bool,
}

#[derive(Clone, Copy)]
struct Taker {
    candidate: usize,
    /// The set of printed rows that it would give here, if it gives any.
    set: Option<usize>,
}

impl TieSearch {
    fn new(ties: &[&Tie], rows: &[PrintedRow]) -> Self {
        let mut sets: IndexMap<&Row, Vec<usize>> = IndexMap::new();
        for (index, row) in rows.iter().rev() {
            sets.entry(row).or_default().push(*index);
        }
        let by_key = sets
            .keys()
            .copied()
            .enumerate()
            .into_group_map_by(|(_, row)| key(row));

        let mut search = Self {
            unused: sets.into_values().collect(),
            places: Vec::new(),
            copies: Vec::new(),
            budget: BUDGET,
        };
        for tie in ties {
            search.add_tie(tie, &by_key);
        }
        search
    }

    /// `by_key` has the number and the row of each set.
    fn add_tie(&mut self, tie: &Tie, by_key: &HashMap<Row, Vec<(usize, &Row)>>) {
        let ignores_place = tie
            .candidates
            .iter()
            .all(|candidate| candidate.rows.len() == 1);

        for place in 0..tie.places {
            let mut takers = Vec::new();
            for (candidate, own) in (self.copies.len()..).zip(&tie.candidates) {
                let Some(row) = own.row_at(place) else {
                    takers.push(Taker {
                        candidate,
                        set: None,
                    });
                    continue;
                };
                for (set, seen) in by_key.get(&key(row)).into_iter().flatten() {
                    if admits(row, seen) {
                        takers.push(Taker {
                            candidate,
                            set: Some(*set),
                        });
                    }
                }
            }

            // Flink prints ties in about the order in which the oracle finds them.
            takers.sort_by_key(|taker| self.next_row(*taker));
            self.budget += takers.len() + 1;
            self.places.push(TiedPlace {
                takers,
                is_like_last: ignores_place && place > 0,
            });
        }
        self.copies
            .extend(tie.candidates.iter().map(|candidate| candidate.copies));
    }

    /// Where the printed row stands that it would use up. None if there is none left.
    fn next_row(&self, taker: Taker) -> Option<usize> {
        match taker.set {
            Some(set) => self.unused[set].last().copied(),
            None => Some(usize::MAX),
        }
    }

    /// None if the budget ran out.
    fn run(&mut self) -> Option<bool> {
        let rows: usize = self.unused.iter().map(Vec::len).sum();
        let takers = self.places.iter().flat_map(|place| &place.takers);
        let admitted_sets = takers.filter_map(|taker| taker.set).unique().count();

        let always_gives = |place: &&TiedPlace| place.takers.iter().all(|one| one.set.is_some());
        let fewest = self.places.iter().filter(always_gives).count();
        if admitted_sets < self.unused.len() || !(fewest..=self.places.len()).contains(&rows) {
            return Some(false);
        }
        self.fill(0, 0, rows)
    }

    fn fill(&mut self, place: usize, last_taker: usize, rows_left: usize) -> Option<bool> {
        if place == self.places.len() || rows_left > self.places.len() - place {
            return Some(rows_left == 0);
        }

        let TiedPlace {
            takers,
            is_like_last,
        } = &self.places[place];
        let first = if *is_like_last { last_taker } else { 0 };
        self.budget = self.budget.checked_sub(1 + takers.len() - first)?;

        let open = (first..takers.len())
            .filter(|number| self.copies[takers[*number].candidate] > 0)
            .filter_map(|number| Some((self.next_row(takers[number])?, number)));

        for (row, number) in open.sorted_unstable() {
            let Taker { candidate, set } = self.places[place].takers[number];
            self.copies[candidate] -= 1;
            if let Some(set) = set {
                self.unused[set].pop();
            }

            if self.fill(place + 1, number, rows_left - usize::from(set.is_some()))? {
                return Some(true);
            }

            self.copies[candidate] += 1;
            if let Some(set) = set {
                self.unused[set].push(row);
            }
        }
        Some(false)
    }
}
