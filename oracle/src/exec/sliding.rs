//! Puts windows together from the pieces that they share, at a cost that does not grow with the
//! number of pieces in a window.

use std::borrow::Cow;

use super::fold::Fold;
use super::groups::Groups;

/// A queue made of two stacks. Each piece comes with the end of the last window that it is in.
pub(super) struct Sliding<S> {
    /// The pieces that may outlast some of the others.
    pieces: Vec<(i64, Groups<S>)>,
    /// Older pieces, each merged with all that outlast it. The first to leave is on top.
    front: Vec<(i64, Groups<S>)>,
    /// Newer pieces, merged, and the last window that holds them all.
    back: Option<(i64, Groups<S>)>,
}

impl<S: Clone> Sliding<S> {
    pub fn new() -> Self {
        Self {
            pieces: Vec::new(),
            front: Vec::new(),
            back: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.front.is_empty() && self.back.is_none()
    }

    pub fn enter(&mut self, last: i64, piece: Groups<S>, fold: &impl Fold<State = S>) {
        let merge = |a: &mut S, b: &S| fold.merge(a, b);
        match &mut self.back {
            None => self.back = Some((last, piece)),
            // Until pieces differ in when they leave, as in a CUMULATE, their sum is all it takes.
            Some((until, all)) if *until == last && self.pieces.is_empty() => {
                all.merge(&piece, merge)
            }
            Some((until, all)) => {
                if self.pieces.is_empty() {
                    self.pieces.push((*until, all.clone()));
                }
                all.merge(&piece, merge);
                *until = last.min(*until);
                self.pieces.push((last, piece));
            }
        }
    }

    /// Lets go of the pieces that are in no window after the one that ends at `end`.
    pub fn leave(&mut self, end: i64, fold: &impl Fold<State = S>) {
        while self.front.pop_if(|(last, _)| *last <= end).is_some() {}
        if self.back.take_if(|(until, _)| *until <= end).is_none() {
            return;
        }
        self.pieces.retain(|(last, _)| *last > end);
        self.pieces
            .sort_by_key(|(last, _)| std::cmp::Reverse(*last));
        let merge = |a: &mut S, b: &S| fold.merge(a, b);
        let mut newer = std::mem::take(&mut self.pieces);
        for index in 1..newer.len() {
            let (before, rest) = newer.split_at_mut(index);
            rest[0].1.merge(&before[index - 1].1, merge);
        }
        // A late piece may leave before older ones, and then the two stacks interleave.
        let older = std::mem::take(&mut self.front);
        if older.is_empty() {
            self.front = newer;
            return;
        }
        let mut lasts: Vec<i64> = older.iter().chain(&newer).map(|entry| entry.0).collect();
        lasts.sort_by_key(|last| std::cmp::Reverse(*last));
        lasts.dedup();
        for last in lasts {
            let mut all = Groups::default();
            for stack in [&older, &newer] {
                let staying = stack.partition_point(|entry| entry.0 >= last);
                stack[..staying]
                    .last()
                    .into_iter()
                    .for_each(|entry| all.merge(&entry.1, merge));
            }
            self.front.push((last, all));
        }
    }

    pub fn total(&self, fold: &impl Fold<State = S>) -> Cow<'_, Groups<S>> {
        let mut parts = self
            .front
            .last()
            .into_iter()
            .chain(&self.back)
            .map(|entry| &entry.1);
        let mut total = parts.next().map_or_else(Cow::default, Cow::Borrowed);
        parts.for_each(|part| total.to_mut().merge(part, |a, b| fold.merge(a, b)));
        total
    }
}
