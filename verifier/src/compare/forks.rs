//! Searches for a way at each fork, such that together they give the printed rows.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use oracle::{Fork, Outcome, Rows, Tie, Way};

use super::clusters::{Cluster, Clusters, Row, key};
use super::subtract::{Leftovers, subtract};

/// The steps that the search of one cluster may take beyond a look at each way.
const BUDGET: usize = 2_000_000;

pub(super) struct Nearest {
    /// A whole result.
    pub way: Way,
    /// No way that was not tried can be right.
    pub is_sure: bool,
}

pub(super) fn nearest_way(outcome: &Outcome, seen: &Rows) -> Nearest {
    let mut way = outcome.without_forks();
    let Leftovers {
        missing,
        inexact,
        extra,
    } = Leftovers::of(&way.rows, seen);

    // A tie outside the forks takes part as a fork with one way.
    let all_ways = |fork: &Fork| [vec![outcome.usual_way(fork)], fork.others.clone()].concat();
    let only_way = |tie: &Tie| {
        vec![Way {
            rows: Rows::new(seen.width()),
            ties: vec![tie.clone()],
        }]
    };
    let mut forks = outcome.forks.iter().map(all_ways).collect_vec();
    forks.extend(way.ties.iter().chain(&inexact).map(only_way));

    let Clusters { clusters, strays } = Clusters::of(forks.iter().map(|ways| keys_of(ways)), extra);
    let is_wrong_anyway = !missing.is_empty() || !strays.is_empty();
    let is_fork = |member: usize| member < outcome.forks.len();
    let mut is_sure = true;

    for cluster in clusters
        .iter()
        .filter(|cluster| is_fork(cluster.members[0]))
    {
        let mut search = WaySearch::new(cluster, &forks, seen.width());
        let is_found = search.choose_from(0, 0);
        is_sure &= is_found.is_some();

        let chosen = if is_found == Some(true) {
            search.chosen
        } else {
            search.nearest_each()
        };
        for (member, own) in cluster.members.iter().zip(chosen) {
            if is_fork(*member) {
                way.rows.append(own.rows.clone());
                way.ties.extend_from_slice(&own.ties);
            }
        }
    }
    Nearest {
        way,
        is_sure: is_sure || is_wrong_anyway,
    }
}

fn keys_of(ways: &[Way]) -> Vec<Row> {
    let rows = ways
        .iter()
        .flat_map(|way| way.rows.iter())
        .map(|row| key(&row));
    let tied = ways
        .iter()
        .flat_map(|way| &way.ties)
        .flat_map(Tie::possible_rows)
        .map(key);
    rows.chain(tied).collect()
}

/// Forks that compete for the same printed rows.
struct WaySearch<'a> {
    forks: Vec<Vec<CountedWay<'a>>>,
    printed: Rows,
    /// For each key, how many printed rows have it.
    all_counts: Vec<isize>,
    /// And how many of those the ways so far leave.
    counts: Vec<isize>,
    chosen: Vec<&'a Way>,
    /// A fork, with the digest of the ways before it, from which there is no way on.
    dead_ends: HashSet<(usize, u64)>,
    budget: usize,
}

struct CountedWay<'a> {
    way: &'a Way,
    /// The number of each row's key. Its ties are only looked at in the end.
    keys: Vec<usize>,
    digest: u64,
}

impl<'a> WaySearch<'a> {
    fn new(cluster: &Cluster, forks: &'a [Vec<Way>], width: usize) -> Self {
        let mut numbers: HashMap<Row, usize> = HashMap::new();
        let mut number_of = |row: &Row| {
            let next = numbers.len();
            *numbers.entry(key(row)).or_insert(next)
        };

        let mut counted = |way: &'a Way| CountedWay {
            way,
            keys: way.rows.iter().map(|row| number_of(&row)).collect(),
            digest: way.digest(),
        };
        let own = cluster.members.iter().map(|member| &forks[*member]);
        let forks = own
            .map(|ways| ways.iter().map(&mut counted).collect_vec())
            .collect_vec();

        // Each printed row has the key of some row of a way or of a tie.
        let printed_keys = cluster
            .rows
            .iter()
            .map(|(_, row)| number_of(row))
            .collect_vec();
        let mut counts = vec![0; numbers.len()];
        for key in printed_keys {
            counts[key] += 1;
        }
        let mut printed = Rows::new(width);
        for (_, row) in &cluster.rows {
            printed.push(row.iter().cloned());
        }

        let one_look: usize = forks.iter().flatten().map(|way| 1 + way.keys.len()).sum();
        Self {
            forks,
            printed,
            all_counts: counts.clone(),
            counts,
            chosen: Vec::new(),
            dead_ends: HashSet::new(),
            budget: BUDGET + 2 * one_look + cluster.rows.len(),
        }
    }

    /// `digest` is that of the ways before `fork`. None if the budget ran out.
    fn choose_from(&mut self, fork: usize, digest: u64) -> Option<bool> {
        if !self.dead_ends.insert((fork, digest)) {
            return Some(false);
        }
        if fork == self.forks.len() {
            return self.gives_printed_rows();
        }

        for number in 0..self.forks[fork].len() {
            let CountedWay {
                way,
                digest: own,
                ref keys,
            } = self.forks[fork][number];
            self.budget = self.budget.checked_sub(1 + keys.len())?;

            self.chosen.push(way);
            let fits = self.count(fork, number, -1) == 0;
            if fits && self.choose_from(fork + 1, digest.wrapping_add(own))? {
                return Some(true);
            }
            self.count(fork, number, 1);
            self.chosen.pop();
        }
        Some(false)
    }

    /// Adds `step` for each row of a way. Returns for how many of them that leaves less than none.
    fn count(&mut self, fork: usize, way: usize, step: isize) -> usize {
        let mut lacking = 0;
        for key in &self.forks[fork][way].keys {
            self.counts[*key] += step;
            lacking += usize::from(self.counts[*key] < 0);
        }
        lacking
    }

    fn gives_printed_rows(&mut self) -> Option<bool> {
        self.budget = self.budget.checked_sub(self.printed.len())?;

        let mut rows = Rows::new(self.printed.width());
        let mut ties = Vec::new();
        for way in &self.chosen {
            rows.append(way.rows.clone());
            ties.extend_from_slice(&way.ties);
        }

        let remainder = subtract(&rows, &ties, &self.printed);
        remainder.is_sure.then_some(remainder.is_none())
    }

    /// For showing a failure: at each fork in turn, the way with the most rows that were printed.
    fn nearest_each(mut self) -> Vec<&'a Way> {
        self.counts = self.all_counts.clone();

        let mut chosen = Vec::new();
        for fork in 0..self.forks.len() {
            let ways = 0..self.forks[fork].len();
            let distance = |way: &usize| {
                let lacking = self.count(fork, *way, -1);
                self.count(fork, *way, 1);
                2 * lacking as isize - self.forks[fork][*way].keys.len() as isize
            };
            let nearest = ways.min_by_key(distance).unwrap_or(0);

            self.count(fork, nearest, -1);
            chosen.push(self.forks[fork][nearest].way);
        }
        chosen
    }
}
