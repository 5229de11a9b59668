//! Searches for a way to settle ties and tolerances that gives the rows that are left.

use hashbrown::HashMap;
use itertools::Itertools;
use oracle::{Candidate, Tie, Value};

use super::Difference;

/// The steps that a search may take beyond those of its first try.
const BUDGET: usize = 2_000_000;

type Row = Vec<Value>;

/// Rows that could be taken for each other share this key.
fn key(row: &[Value]) -> Row {
    row.iter()
        .map(|value| {
            if value.as_range().is_some() {
                Value::Null
            } else {
                value.clone()
            }
        })
        .collect()
}

/// `extra` holds the printed rows that no sure row accounts for, with their indexes.
pub(super) fn resolve(
    ties: &[Tie],
    inexact: Vec<Row>,
    extra: Vec<(usize, Row)>,
) -> (Difference, bool) {
    let alone = |row: Row| Tie {
        places: 1,
        candidates: vec![Candidate {
            copies: 1,
            rows: vec![Some(row)],
        }],
    };
    let inexact: Vec<Tie> = inexact.into_iter().map(alone).collect();
    let ties: Vec<&Tie> = ties.iter().chain(&inexact).collect();
    if ties.is_empty() {
        return (
            Difference {
                missing: Vec::new(),
                extra,
            },
            true,
        );
    }
    let mut leaders: Vec<usize> = (0..ties.len()).collect();
    let mut owners: HashMap<Row, usize> = HashMap::new();
    for (index, tie) in ties.iter().enumerate() {
        for row in tie
            .candidates
            .iter()
            .flat_map(|candidate| candidate.rows.iter().flatten())
        {
            let other = leader(&mut leaders, *owners.entry(key(row)).or_insert(index));
            leaders[other] = index;
        }
    }
    let mut difference = Difference::default();
    let mut parts: Vec<Search> = ties.iter().map(|_| Search::default()).collect();
    ties.iter()
        .enumerate()
        .for_each(|(index, tie)| parts[leader(&mut leaders, index)].ties.push(tie));
    for (index, row) in extra {
        match owners.get(&key(&row)) {
            Some(owner) => parts[leader(&mut leaders, *owner)].rows.push((index, row)),
            None => difference.extra.push((index, row)),
        }
    }
    let mut is_sure = true;
    for mut part in parts.into_iter().filter(|part| !part.ties.is_empty()) {
        let is_settled = part.run();
        is_sure &= is_settled.is_some();
        if is_settled != Some(true) {
            part.add_to(&mut difference);
        }
    }
    let is_wrong_anyway = difference
        .extra
        .iter()
        .any(|(_, row)| !owners.contains_key(&key(row)));
    (difference, is_sure || is_wrong_anyway)
}

fn leader(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}

fn admits(expected: &[Value], seen: &[Value]) -> bool {
    expected
        .iter()
        .zip(seen)
        .all(|(expected, seen)| expected.admits(seen))
}

/// Ties that compete for the same printed rows.
#[derive(Default)]
struct Search<'a> {
    ties: Vec<&'a Tie>,
    rows: Vec<(usize, Row)>,
    /// Each set of equal printed rows: where its unused rows stand, the earliest last.
    unused: Vec<Vec<usize>>,
    places: Vec<Place>,
    /// By candidate of any tie.
    copies: Vec<usize>,
    budget: usize,
}

struct Place {
    /// A candidate, and the set of rows that it would give here, if it gives any.
    ways: Vec<(usize, Option<usize>)>,
    /// It is no different from the place before, so their order need not be tried.
    is_like_last: bool,
}

impl Search<'_> {
    /// None if the budget ran out.
    fn run(&mut self) -> Option<bool> {
        let sets: indexmap::IndexMap<&Row, Vec<usize>> =
            self.rows
                .iter()
                .rev()
                .fold(indexmap::IndexMap::new(), |mut sets, (index, row)| {
                    sets.entry(row).or_insert_with(Vec::new).push(*index);
                    sets
                });
        let by_key = sets
            .keys()
            .enumerate()
            .into_group_map_by(|(_, row)| key(row));
        let mut is_admitted = vec![false; sets.len()];
        for tie in &self.ties {
            let ignores_place = tie
                .candidates
                .iter()
                .all(|candidate| candidate.rows.len() == 1);
            for place in 0..tie.places {
                let mut ways = Vec::new();
                for (candidate, row) in
                    (self.copies.len()..).zip(tie.candidates.iter().map(|one| one.row_at(place)))
                {
                    let Some(row) = row else {
                        ways.push((candidate, None));
                        continue;
                    };
                    for (set, _) in by_key
                        .get(&key(row))
                        .into_iter()
                        .flatten()
                        .filter(|(_, seen)| admits(row, seen))
                    {
                        is_admitted[*set] = true;
                        ways.push((candidate, Some(*set)));
                    }
                }
                // Flink prints ties in about the order in which the oracle finds them.
                ways.sort_by_key(|(_, set)| {
                    set.and_then(|set| sets[set].last().copied())
                        .unwrap_or(usize::MAX)
                });
                self.places.push(Place {
                    ways,
                    is_like_last: ignores_place && place > 0,
                });
            }
            self.copies
                .extend(tie.candidates.iter().map(|candidate| candidate.copies));
        }
        self.unused = sets.into_values().collect();
        let must_give = self
            .places
            .iter()
            .filter(|place| place.ways.iter().all(|way| way.1.is_some()))
            .count();
        if is_admitted.contains(&false)
            || !(must_give..=self.places.len()).contains(&self.rows.len())
        {
            return Some(false);
        }
        self.budget = BUDGET
            + self
                .places
                .iter()
                .map(|place| place.ways.len() + 1)
                .sum::<usize>();
        self.fill(0, 0, self.rows.len())
    }

    fn fill(&mut self, place: usize, last_way: usize, rows_left: usize) -> Option<bool> {
        let Some(Place { ways, is_like_last }) = self
            .places
            .get(place)
            .filter(|_| rows_left <= self.places.len() - place)
        else {
            return Some(rows_left == 0);
        };
        let first = if *is_like_last { last_way } else { 0 };
        self.budget = self.budget.checked_sub(1 + ways.len() - first)?;
        let next_row = |set: Option<usize>| {
            set.map_or(Some(usize::MAX), |set| self.unused[set].last().copied())
        };
        let open = (first..ways.len())
            .filter(|way| self.copies[ways[*way].0] > 0)
            .filter_map(|way| Some((next_row(ways[way].1)?, way)));
        for (row, way) in open.sorted_unstable() {
            let (candidate, set) = self.places[place].ways[way];
            self.copies[candidate] -= 1;
            set.and_then(|set| self.unused[set].pop());
            if self.fill(place + 1, way, rows_left - usize::from(set.is_some()))? {
                return Some(true);
            }
            self.copies[candidate] += 1;
            set.into_iter().for_each(|set| self.unused[set].push(row));
        }
        Some(false)
    }

    /// Shows the failure against one right resolution.
    fn add_to(mut self, difference: &mut Difference) {
        for row in self.ties.iter().flat_map(|tie| tie.any_resolution()) {
            match self.rows.iter().position(|(_, seen)| admits(row, seen)) {
                Some(found) => drop(self.rows.remove(found)),
                None => difference.missing.push(row.to_vec()),
            }
        }
        difference.extra.append(&mut self.rows);
    }
}
