//! What a fold is.

use crate::operators::context::Run;
use crate::operators::state::Gatherer;
use crate::physical::KeyPart;
use crate::values::{Batch, Column, Result, Value};

/// What tells a group from the others.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Group<'a> {
    pub key: &'a [Value],
    /// The three window columns, unless the rows brought their own.
    pub bounds: &'a [Value],
}

impl Group<'_> {
    #[inline]
    pub fn value(self, part: KeyPart) -> Value {
        match part {
            KeyPart::Key(index) => self.key[index].clone(),
            KeyPart::Bound(index) => self.bounds[index].clone(),
        }
    }
}

pub(crate) trait Fold: Send {
    type State: Clone + Send;

    /// What `add` needs of a batch.
    fn prepare(&self, batch: &Batch, run: &mut Run) -> Result<Vec<Column>>;

    fn start(&self) -> Self::State;

    fn add(&self, state: &mut Self::State, prepared: &[Column], batch: &Batch, row: usize);

    /// Adds the rows from `first` on, each to the state of its slot.
    fn add_all(
        &self,
        states: &mut [Self::State],
        slots: &[u32],
        first: usize,
        prepared: &[Column],
        batch: &Batch,
    ) {
        for (row, slot) in (first..).zip(slots) {
            self.add(&mut states[*slot as usize], prepared, batch, row);
        }
    }

    fn merge(&self, state: &mut Self::State, other: &Self::State);

    fn finish(
        &self,
        state: &Self::State,
        group: Group,
        output: &mut Gatherer,
        run: &mut Run,
    ) -> Result<()>;

    /// About how much memory a state points to.
    fn bytes(&self, state: &Self::State) -> usize;
}
