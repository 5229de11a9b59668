//! Top-N and deduplication: the best few rows of each group, with every row that ties.

use std::cmp::Ordering;
use std::sync::Arc;

use common::source::Span;
use itertools::Itertools;

use super::choices::Question;
use super::fold::Fold;
use super::{Output, Run};
use crate::answer::{Candidate, Tie};
use crate::batch::Batch;
use crate::column::Column;
use crate::expr::Expr;
use crate::plan::Direction;
use crate::problem::{Result, unsupported};
use crate::value::Value;

/// The most pairs of a row and a place in one tie.
const MAX_TIE: usize = 1_000_000;

pub(super) struct Ranking {
    pub keys: Vec<Expr>,
    /// One more than `keys` if the order of arrival settles ties.
    pub directions: Vec<Direction>,
    pub limit: usize,
    /// The input's columns that are read above.
    pub needed: Vec<bool>,
    pub shows_place: bool,
    /// Only filters and projections follow, so a tie can stay open until the comparison.
    pub keeps_ties: bool,
    pub span: Span,
}

/// The sort keys, then the row, then its origins.
type Entry = Arc<[Value]>;

#[derive(Clone, Default)]
pub(super) struct Best {
    entries: Vec<Entry>,
    /// A row that sorts after this one is out.
    last_kept: Option<Entry>,
    /// How many entries there were after the last pruning.
    pruned_to: usize,
}

impl Direction {
    #[inline]
    pub fn compare(self, a: &Value, b: &Value) -> Ordering {
        let is_reversed = if a.is_null() || b.is_null() {
            !self.nulls_first
        } else {
            self.descending
        };
        if is_reversed { b.cmp(a) } else { a.cmp(b) }
    }
}

/// Whether rounding could make two values equal or swap them.
fn may_swap(a: &Value, b: &Value) -> bool {
    (matches!(a, Value::Near(_)) || matches!(b, Value::Near(_)))
        && a.as_range()
            .zip(b.as_range())
            .is_some_and(|(a, b)| a.low <= b.high && b.low <= a.high)
}

impl Ranking {
    fn is_tie(&self, a: &Entry, b: &Entry) -> bool {
        let mut pairs = a.iter().zip(b.iter()).take(self.directions.len());
        pairs
            .find(|(a, b)| may_swap(a, b) || a.cmp(b).is_ne())
            .is_none_or(|(a, b)| may_swap(a, b))
    }

    fn prune(&self, best: &mut Best) {
        best.entries.sort_by(|a, b| {
            let keys = self.directions.iter().zip(a.iter().zip(b.iter()));
            keys.map(|(direction, (a, b))| direction.compare(a, b))
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal)
        });
        if best.entries.len() >= self.limit && self.limit > 0 {
            let tied = best.entries[self.limit - 1..]
                .windows(2)
                .take_while(|pair| self.is_tie(&pair[0], &pair[1]))
                .count();
            best.entries.truncate(self.limit + tied);
            best.last_kept = best.entries.last().cloned();
        }
        best.pruned_to = best.entries.len();
    }

    fn prune_if_large(&self, best: &mut Best) {
        if best.entries.len() > best.pruned_to.max(self.limit).saturating_mul(2) {
            self.prune(best);
        }
    }

    #[inline]
    fn is_out(&self, last: &Entry, prepared: &[Column], row: usize) -> bool {
        for ((column, direction), bar) in prepared.iter().zip(&self.directions).zip(last.iter()) {
            let order = match (column, bar) {
                (Column::Ints(values), Value::Int(bar)) if direction.descending => {
                    bar.cmp(&values[row])
                }
                (Column::Ints(values), Value::Int(bar)) => values[row].cmp(bar),
                _ if may_swap(&column.get(row), bar) => return false,
                _ => direction.compare(&column.get(row), bar),
            };
            if order.is_ne() {
                return order.is_gt();
            }
        }
        false
    }

    fn values<'a>(&self, entry: &'a Entry) -> &'a [Value] {
        &entry[self.directions.len()..entry.len() - 1]
    }

    fn row<'a>(
        &self,
        entry: &'a Entry,
        bounds: &'a [Value],
        place: usize,
    ) -> impl Iterator<Item = Value> + use<'a> {
        let place = if self.shows_place {
            Value::Int(place as i64 + 1)
        } else {
            Value::Null
        };
        self.values(entry)
            .iter()
            .chain(bounds)
            .cloned()
            .chain([place])
    }

    /// Gives the places from `first` on to rows that rank equal.
    fn settle(
        &self,
        tied: &[Entry],
        first: usize,
        bounds: &[Value],
        output: &mut Output,
        run: &mut Run,
    ) -> Result<()> {
        let places = tied.len().min(self.limit - first);
        let mut push = |entry: &Entry, place: usize| {
            output.push(
                self.row(entry, bounds, first + place),
                entry[entry.len() - 1].clone(),
            )
        };
        if (places == tied.len() && !self.shows_place)
            || tied.iter().map(|entry| self.values(entry)).all_equal()
        {
            tied.iter()
                .take(places)
                .enumerate()
                .for_each(|(place, entry)| push(entry, place));
            return Ok(());
        }
        let mut alike: indexmap::IndexMap<&[Value], (&Entry, usize)> = indexmap::IndexMap::new();
        tied.iter()
            .for_each(|entry| alike.entry(self.values(entry)).or_insert((entry, 0)).1 += 1);
        let mut candidates = alike.into_values().collect_vec();
        if !self.keeps_ties {
            for place in 0..places {
                let chosen = run
                    .choices
                    .choose(Question::Tie, candidates.len(), &self.span);
                push(candidates[chosen].0, place);
                candidates[chosen].1 -= 1;
                // Where places do not show, one order of each selection is enough.
                let skipped: usize = candidates[..chosen]
                    .iter()
                    .map(|candidate| candidate.1)
                    .sum();
                let left: usize = candidates.iter().map(|candidate| candidate.1).sum();
                if !self.shows_place && left - skipped >= places - place - 1 {
                    candidates.drain(..chosen);
                }
                candidates.retain(|candidate| candidate.1 > 0);
            }
            return Ok(());
        }
        let shown = if self.shows_place { places } else { 1 };
        if shown * candidates.len() > MAX_TIE {
            return Err(unsupported(
                format!("a tie of {} rows for {places} places", tied.len()),
                &self.span,
            ));
        }
        let candidate = |(entry, copies): (&Entry, usize)| Candidate {
            copies,
            rows: (first..first + shown)
                .map(|place| Some(self.row(entry, bounds, place).collect()))
                .collect(),
        };
        run.notes.tie = Some(self.span.clone());
        let origins = tied[0][tied[0].len() - 1].clone();
        run.ties.push((
            Tie {
                places,
                candidates: candidates.into_iter().map(candidate).collect(),
            },
            origins,
        ));
        Ok(())
    }
}

impl Fold for Ranking {
    type State = Best;

    fn prepare(&self, batch: &Batch, run: &mut Run) -> Result<Vec<Column>> {
        let mut columns = run.scalars.all(&self.keys, batch)?;
        columns.resize(self.directions.len(), batch.origins.clone());
        Ok(columns)
    }

    fn start(&self) -> Best {
        Best::default()
    }

    #[inline]
    fn add(&self, best: &mut Best, prepared: &[Column], batch: &Batch, row: usize) {
        if self.limit == 0
            || best
                .last_kept
                .as_ref()
                .is_some_and(|last| self.is_out(last, prepared, row))
        {
            return;
        }
        let value = |(column, is_needed): (&Column, &bool)| {
            if *is_needed {
                column.value(row)
            } else {
                Value::Null
            }
        };
        let values = batch.columns.iter().zip(&self.needed).map(value);
        best.entries.push(
            prepared
                .iter()
                .map(|key| key.value(row))
                .chain(values)
                .chain([batch.origins.value(row)])
                .collect(),
        );
        self.prune_if_large(best);
    }

    /// Nearly every row loses on its first key, so whole numbers are sifted by that alone.
    fn add_all(
        &self,
        states: &mut [Best],
        slots: &[u32],
        first: usize,
        prepared: &[Column],
        batch: &Batch,
    ) {
        let bar = |best: &Best| best.last_kept.as_ref()?.first()?.as_int();
        let mut known = (u32::MAX, None);
        for (row, slot) in (first..).zip(slots) {
            if let (Some(Column::Ints(keys)), Some(bar)) =
                (prepared.first(), known.1.filter(|_| known.0 == *slot))
                && (if self.directions[0].descending {
                    keys[row] < bar
                } else {
                    keys[row] > bar
                })
            {
                continue;
            }
            let best = &mut states[*slot as usize];
            self.add(best, prepared, batch, row);
            known = (*slot, bar(best));
        }
    }

    fn merge(&self, best: &mut Best, other: &Best) {
        best.entries.extend_from_slice(&other.entries);
        self.prune_if_large(best);
    }

    fn finish(
        &self,
        best: &Best,
        _: &[Value],
        bounds: &[Value],
        output: &mut Output,
        run: &mut Run,
    ) -> Result<()> {
        let mut best = best.clone();
        self.prune(&mut best);
        let mut place = 0;
        for tied in best.entries.chunk_by(|a, b| self.is_tie(a, b)) {
            if place < self.limit {
                self.settle(tied, place, bounds, output, run)?;
            }
            place += tied.len();
        }
        Ok(())
    }
}
