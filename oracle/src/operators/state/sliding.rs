//! Puts windows together from the pieces that they share, at a cost that does not grow with the
//! number of pieces in a window.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::groups::Groups;

/// A queue made of two stacks.
pub(crate) struct Sliding<S> {
    /// The newer pieces, if some of them outlast others.
    pieces: Vec<Staying<S>>,
    /// Older pieces, each merged with all that outlast it. The first to leave is on top.
    front: Vec<Staying<S>>,
    /// The newer pieces, merged.
    back: Option<Staying<S>>,
}

#[derive(Clone)]
struct Staying<S> {
    groups: Groups<S>,
    /// The end of the last window that holds all of it.
    until: i64,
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

    pub fn all_groups(&self) -> impl Iterator<Item = &Groups<S>> {
        let all = self.pieces.iter().chain(&self.front).chain(&self.back);
        all.map(|staying| &staying.groups)
    }

    /// Adds a piece whose last window ends at `until`.
    pub fn enter(&mut self, until: i64, groups: Groups<S>, merge: &impl Fn(&mut S, &S)) {
        let Some(back) = &mut self.back else {
            self.back = Some(Staying { groups, until });
            return;
        };

        // Until pieces differ in when they leave, as in a CUMULATE, their sum is all it takes.
        if back.until == until && self.pieces.is_empty() {
            back.groups.merge(&groups, merge);
            return;
        }

        if self.pieces.is_empty() {
            self.pieces.push(back.clone());
        }
        back.groups.merge(&groups, merge);
        back.until = back.until.min(until);
        self.pieces.push(Staying { groups, until });
    }

    /// How many partial totals [`Sliding::leave`] would make.
    pub fn copies_made_by_leaving(&self, end: i64) -> usize {
        match &self.back {
            Some(back) if back.until <= end => self.pieces.len(),
            _ => 0,
        }
    }

    /// Lets go of the pieces that are in no window after the one that ends at `end`.
    pub fn leave(&mut self, end: i64, merge: &impl Fn(&mut S, &S)) {
        while self.front.pop_if(|staying| staying.until <= end).is_some() {}
        if self.back.take_if(|back| back.until <= end).is_none() {
            return;
        }

        let mut newer = std::mem::take(&mut self.pieces);
        newer.retain(|piece| piece.until > end);
        newer.sort_by_key(|piece| Reverse(piece.until));
        for index in 1..newer.len() {
            let (before, rest) = newer.split_at_mut(index);
            rest[0].groups.merge(&before[index - 1].groups, merge);
        }

        self.front = if self.front.is_empty() {
            newer
        } else {
            interleave([&self.front, &newer], merge)
        };
    }

    /// The window that ends next.
    pub fn total(&self, merge: &impl Fn(&mut S, &S)) -> Cow<'_, Groups<S>> {
        match (self.front.last(), &self.back) {
            (Some(front), Some(back)) => {
                let mut total = front.groups.clone();
                total.merge(&back.groups, merge);
                Cow::Owned(total)
            }
            (Some(only), None) | (None, Some(only)) => Cow::Borrowed(&only.groups),
            (None, None) => Cow::default(),
        }
    }
}

/// Makes one stack of two. It takes a late piece, which leaves before older ones, to need this.
fn interleave<S: Clone>(
    stacks: [&[Staying<S>]; 2],
    merge: &impl Fn(&mut S, &S),
) -> Vec<Staying<S>> {
    let mut times: Vec<i64> = stacks
        .iter()
        .copied()
        .flatten()
        .map(|one| one.until)
        .collect();
    times.sort_by_key(|until| Reverse(*until));
    times.dedup();

    let mut merged = Vec::new();
    for until in times {
        let mut groups = Groups::default();
        for stack in stacks {
            let staying = stack.partition_point(|one| one.until >= until);
            if let Some(sum) = stack[..staying].last() {
                groups.merge(&sum.groups, merge);
            }
        }
        merged.push(Staying { groups, until });
    }
    merged
}
