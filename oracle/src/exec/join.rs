//! Joins. Either input may be the slower one, so the rows meet once both have ended.

use super::firing::{Arrival, Firing};
use super::fold::key_columns;
use super::groups::Groups;
use super::rows::count_made;
use super::{BATCH_ROWS, ENDED, Emit, Event, Operator, Output, Run};
use crate::batch::{Batch, NO_WATERMARK};
use crate::column::Column;
use crate::expr::Expr;
use crate::origin::Lineage;
use crate::plan::{self, JoinKind, WindowKeys};
use crate::problem::Result;
use crate::value::Value;

pub(super) struct Join {
    sides: [Side; 2],
    kind: JoinKind,
    residual: Option<Expr>,
    span: common::source::Span,
    has_ended: bool,
}

struct Side {
    input: Box<dyn Operator>,
    keys: Vec<Expr>,
    /// In a window join, a row is dropped if its window has fired.
    window: Option<WindowKeys>,
    firing: Firing,
    rows: Output,
}

impl Side {
    fn step(&mut self, event: &Event, run: &mut Run) -> Result<bool> {
        let Self {
            input,
            keys,
            window,
            firing,
            rows,
        } = self;
        let watermark = input.step(event, run, &mut |mut batch, run| {
            if let Some(WindowKeys { window, end, .. }) = window {
                batch.sure = Batch::NEVER_LATE;
                let keys = run.scalars.all(keys, &batch)?;
                let is_in_time = |row: &u32| {
                    let arrival = Arrival {
                        batch: &batch,
                        keys: &keys,
                        row: *row as usize,
                    };
                    let Some(end) = batch.columns[*end].int(arrival.row) else {
                        return true;
                    };
                    let is_late = firing.has_fired(window, end, arrival, run);
                    if is_late {
                        run.notes.late(window, arrival.origin());
                        if let Some(origin) = arrival.origin() {
                            run.observer.placed(
                                origin,
                                window,
                                (window.start_of(end), end),
                                true,
                                run.files,
                            );
                        }
                    }
                    !is_late
                };
                batch = batch.take(&(0..batch.len as u32).filter(is_in_time).collect::<Vec<_>>());
            }
            rows.rows.extend(&batch.columns, batch.len);
            rows.origins.extend(&batch.origins, batch.len);
            Ok(())
        })?;
        Ok(watermark == ENDED)
    }
}

impl Join {
    pub fn new(node: &plan::Join, [left, right]: [Box<dyn Operator>; 2]) -> Self {
        let (left_keys, right_keys) = node.keys.iter().cloned().unzip();
        let (left_window, right_window) = node.window_keys().unzip();
        let side = |input, keys, window, width| Side {
            input,
            keys,
            window,
            firing: Firing::default(),
            rows: Output::new(width),
        };
        Self {
            sides: [
                side(left, left_keys, left_window, node.left.width()),
                side(right, right_keys, right_window, node.right.width()),
            ],
            kind: node.kind,
            residual: node.residual.clone(),
            span: node.span.clone(),
            has_ended: false,
        }
    }

    fn meet(&mut self, run: &mut Run, emit: Emit) -> Result<()> {
        let [left, right] = self.sides.each_mut().map(|side| side.rows.take());
        let left_keys = key_columns(&self.sides[0].keys, &left, run)?;
        let right_keys = key_columns(&self.sides[1].keys, &right, run)?;
        let mut by_key: Groups<Vec<u32>> = Groups::default();
        for row in
            (0..right.len).filter(|row| right_keys.iter().all(|key| !key.get(*row).is_null()))
        {
            let slot = by_key.slot(&right_keys, row, Vec::new);
            by_key.states[slot].push(row as u32);
        }
        let partners = |row: usize| {
            by_key
                .find(&left_keys, row)
                .map_or(&[][..], |slot| &by_key.states[slot])
        };
        let gives_pairs = !matches!(self.kind, JoinKind::Semi | JoinKind::Anti);
        // Without a further condition, one partner settles a semi or anti join.
        let enough = if gives_pairs || self.residual.is_some() {
            usize::MAX
        } else {
            1
        };
        count_made(
            (0..left.len)
                .map(|row| partners(row).len().min(enough))
                .sum(),
            &self.span,
            run,
        )?;
        let mut is_matched = [vec![false; left.len], vec![false; right.len]];
        let (mut lefts, mut rights) = (Vec::new(), Vec::new());
        for row in 0..left.len {
            rights.extend(partners(row).iter().take(enough));
            lefts.resize(rights.len(), row as u32);
            if lefts.len() < BATCH_ROWS && row + 1 < left.len {
                continue;
            }
            let pairs = side_by_side(left.take(&lefts), right.take(&rights), run);
            let kept = match &self.residual {
                Some(residual) => run.scalars.matching(residual, &pairs)?,
                None => (0..pairs.len as u32).collect(),
            };
            for pair in &kept {
                is_matched[0][lefts[*pair as usize] as usize] = true;
                is_matched[1][rights[*pair as usize] as usize] = true;
            }
            if gives_pairs && !kept.is_empty() {
                emit(pairs.take(&kept), run)?;
            }
            lefts.clear();
            rights.clear();
        }
        let those = |side: usize, wanted: bool| {
            let rows = (0..)
                .zip(&is_matched[side])
                .filter(|(_, is_matched)| **is_matched == wanted);
            [&left, &right][side].take(&rows.map(|(row, _)| row).collect::<Vec<u32>>())
        };
        if !gives_pairs {
            return emit(those(0, self.kind == JoinKind::Semi), run);
        }
        let nulls = |like: &Batch, len| {
            Batch::new(vec![Column::NULL; like.columns.len()], len, Column::NULL)
        };
        if matches!(self.kind, JoinKind::Left | JoinKind::Full) {
            let alone = those(0, false);
            emit(
                side_by_side(alone.clone(), nulls(&right, alone.len), run),
                run,
            )?;
        }
        if matches!(self.kind, JoinKind::Right | JoinKind::Full) {
            let alone = those(1, false);
            emit(side_by_side(nulls(&left, alone.len), alone, run), run)?;
        }
        Ok(())
    }
}

fn side_by_side(left: Batch, right: Batch, run: &Run) -> Batch {
    let both = |row: usize| -> Value {
        let mut lineage = Lineage::default();
        [&left, &right]
            .iter()
            .for_each(|side| lineage.add(&side.origins.get(row)));
        lineage.to_value()
    };
    let origins = if run.observer.watch.lineage {
        (0..left.len).map(both).collect()
    } else {
        left.origins.clone()
    };
    Batch::new([left.columns, right.columns].concat(), left.len, origins)
}

impl Operator for Join {
    fn step(&mut self, event: &Event, run: &mut Run, emit: Emit) -> Result<i64> {
        let [left, right] = &mut self.sides;
        if left.step(event, run)? & right.step(event, run)?
            && !std::mem::replace(&mut self.has_ended, true)
        {
            self.meet(run, emit)?;
        }
        Ok(if self.has_ended { ENDED } else { NO_WATERMARK })
    }
}
